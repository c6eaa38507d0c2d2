import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("OMP_NUM_THREADS", "1")  # on a busy machine, torch's threads slow small networks tenfold

signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore it, and tests send it

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--all-examples", action="store_true", help='also run the examples that need the extra "examples"')
    parser.addoption("--thorough", action="store_true", help="run the fault and fuzz tests at full length")


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("no CUDA")


@pytest.fixture(scope="session")
def thorough(request):
    return request.config.getoption("--thorough")


@pytest.fixture(scope="session")
def data():
    """The folder of published graph files."""
    folder = os.environ.get("GYM_GCP_DATA")
    if not folder:
        pytest.skip("GYM_GCP_DATA is not set")
    return Path(folder)


@pytest.fixture
def bare_benchmarks(tmp_path, monkeypatch):
    """Work in an empty folder, with benchmarks that skip their slow parts: the report and the proofs of optima."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gym_gcp.benchmarks.Results._write_report", lambda *_: None)
    monkeypatch.setattr("gym_gcp.benchmarks.running.jobs.EXACT_VERTICES", 0)
