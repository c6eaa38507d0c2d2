import os
import shutil
import subprocess
import sys
from pathlib import Path

from gym_gcp import compiled

HEADER = "from gym_gcp.compiled import kernel\n"


def test_changing_a_callee_in_another_file_recompiles_its_caller(tmp_path):
    package = tmp_path / "gym_gcp"
    package.mkdir()
    shutil.copy(compiled.__file__, package)
    (package / "__init__.py").touch()
    caller = "from gym_gcp.callee import inner\n@kernel\ndef outer():\n    return inner()\n"
    (package / "caller.py").write_text(HEADER + caller)

    def run(value):
        (package / "callee.py").write_text(f"{HEADER}@kernel\ndef inner():\n    return {value}\n")
        code = "from gym_gcp.caller import outer; print(outer(), len(outer.stats.cache_hits))"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, "-Bc", code], cwd=tmp_path, env=environment, text=True).split()

    assert [run(1), run(1), run(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]


def test_modules_with_kernels_import_in_the_form_that_the_cache_key_follows():
    package = Path(compiled.__file__).parent
    sources = [path.read_text() for pattern in ("*.py", "*/*.py") for path in package.glob(pattern)]
    with_kernels = [source for source in sources if "\n@kernel" in source]
    assert len(with_kernels) > 10
    assert not [source for source in with_kernels if "\nimport gym_gcp" in source or "\nfrom ." in source]


def test_it_runs_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    code = "from gym_gcp.graphs.graph import *; print(Graph.from_edges(2, [(0, 1)]).num_edges, compress.stats[0])"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "file/cache")}
    process = subprocess.run([sys.executable, "-c", code], env=environment, text=True, capture_output=True, check=True)
    assert process.stdout.split() == ["1", "None"]
    assert process.stderr.count("set NUMBA_CACHE_DIR") == 1


def test_it_runs_where_the_cache_s_disk_is_full(tmp_path):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    code = f"{full}; import gym_gcp; print(gym_gcp.Graph.from_edges(2, [(0, 1)]).num_edges)"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-Bc", code], env=environment, text=True) == "1\n"
