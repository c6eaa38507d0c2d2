import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gym_gcp

HEADER = "from gym_gcp._numba.kernels import kernel\n"
CALL = "from gym_gcp.caller import outer; print(outer(), len(outer.stats.cache_hits))"


@pytest.fixture
def package(tmp_path):
    """A package with only the kernel decorator in it, and two modules of kernels."""
    folder = tmp_path / "gym_gcp"
    for part in ("_numba", "_utils"):
        shutil.copytree(Path(gym_gcp.__file__).with_name(part), folder / part)
    (folder / "__init__.py").touch()
    (folder / "room").mkdir()
    (folder / "room/__init__.py").touch()
    write_caller(folder, "from gym_gcp.room.callee import inner", "inner()")
    write_callee(folder, 1)
    return folder


def write_caller(package, statement, call):
    (package / "caller.py").write_text(f"{HEADER}{statement}\n@kernel\ndef outer():\n    return {call}\n")


def write_callee(package, value):
    (package / "room/callee.py").write_text(f"{HEADER}@kernel\ndef inner():\n    return {value}\n")


def start(package, code, **variables):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(package.parent / "cache")} | variables
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-Bc", code], cwd=package.parent, env=environment, **pipes)


def run(package, code=CALL, **variables):
    output, errors = start(package, code, **variables).communicate()
    assert not errors
    return output.strip()


@pytest.mark.parametrize(
    ("statement", "call"),
    [
        ("from gym_gcp.room.callee import inner", "inner()"),
        ("from gym_gcp.room import (\n    callee as other,\n)", "other.inner()"),
        ("import gym_gcp.room.callee as other", "other.inner()"),
    ],
)
def test_changing_a_callee_in_another_file_recompiles_its_caller(package, statement, call):
    write_caller(package, statement, call)
    assert run(package) == "1 0"
    write_callee(package, 2)
    assert run(package) == "2 0"


def test_a_callee_gets_machine_code_of_its_own_only_when_python_calls_it(package):
    code = "from gym_gcp.caller import *; print(outer(), len(inner.signatures), inner(), len(inner.signatures))"
    assert run(package, code) == "1 0 1 1"
    without_linking = "import gym_gcp._numba.internals as i; i._PARTS_FOR_LINKING += ('gone',); "
    assert run(package, without_linking + code, NUMBA_CACHE_DIR=str(package / "other")) == "1 1 1 1"


def test_a_damaged_file_is_compiled_again_and_replaced(package):
    assert run(package, CALL + "; from gym_gcp.caller import inner; inner()") == "1 0"
    truncated, flipped = sorted(package.parent.glob("cache/*/*.kernel"), reverse=True)
    truncated.write_bytes(truncated.read_bytes()[:500])
    content = bytearray(flipped.read_bytes())
    content[len(content) // 2] ^= 1
    flipped.write_bytes(content)
    both = CALL + "; from gym_gcp.caller import inner; print(inner(), len(inner.stats.cache_hits))"
    assert [run(package, both), run(package, both)] == ["1 0\n1 0", "1 1\n1 1"]


def test_processes_that_compile_at_once_keep_every_version_apart(package):
    (package / "twice.py").write_text(f"{HEADER}@kernel\ndef twice(x):\n    return x + x\n")
    code = "from gym_gcp.twice import twice; print(*map(twice, [{}]), len(twice.stats.cache_hits))"
    for process in [start(package, code.format(value)) for value in ("1", "1.5", "2j")]:
        process.communicate()
    assert run(package, code.format("1, 1.5, 2j")) == "2 3.0 4j 3"


def test_a_kernel_is_compiled_by_one_process_while_the_others_wait(package):
    slowly = "import time, gym_gcp._numba.internals as i; i.listen('numba:compile', lambda _: time.sleep(1)); "
    processes = [start(package, slowly + CALL) for _ in range(2)]
    assert sorted(process.communicate()[0] for process in processes) == ["1 0\n", "1 1\n"]


def test_another_processor_gets_files_of_its_own(package):
    assert [run(package), run(package, NUMBA_CPU_NAME="generic"), run(package)] == ["1 0", "1 0", "1 1"]


def test_it_runs_without_numba_s_private_parts(package):
    (package / "room/callee.py").write_text(f"{HEADER}def inner():\n    return 1\ninner = kernel(inner, _gone=True)\n")
    removal = "import numba.core.compiler as c; del c.CompileResult._reduce, c.CompileResult._rebuild; "
    assert [run(package), run(package, removal + CALL)] == ["1 0", "1 0"]


def test_garbage_collection_pauses_for_our_kernels_only(package):
    code = """
import gc, numba
from numba.core import event
from gym_gcp.caller import outer
class Watch(event.Listener):
    def on_start(self, compilation): print(compilation.data["dispatcher"].__name__, gc.isenabled())
    def on_end(self, _): pass
event.register("numba:compile", Watch())
outer()
@numba.njit
def theirs(): return 1
theirs()
"""
    assert run(package, code).splitlines() == ["outer False", "inner False", "theirs True"]


def test_it_runs_where_no_cache_can_be_written(package):
    (package / "file").touch()
    output, errors = start(package, CALL, NUMBA_CACHE_DIR=str(package / "file/cache")).communicate()
    assert output == "1 0\n"
    assert errors.count("set NUMBA_CACHE_DIR") == 1


def test_it_runs_where_the_cache_s_disk_is_full(package):
    assert run(package, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)); " + CALL) == "1 0"
