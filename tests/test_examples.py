"""Every example runs against its real library, on a tiny budget."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from gym_gcp.agents.torch_runtime import one_thread

EXAMPLES = Path(__file__).parents[1] / "examples"
MASKED = ["maskable_ppo", "cleanrl_ppo"]
OTHER_LIBRARIES = ["tianshou_dqn", "torchrl_ppo", "rllib_ppo"]
OWN_TRAINING = {
    "imitation": ["--graphs", "20", "--updates", "10"],
    "optuna_sweep": ["--graphs", "50", "--trials", "2", "--steps", "1200"],
    "reinforce": ["--updates", "2", "--count", "4"],
}


@pytest.fixture
def run(tmp_path):
    def run(name, *arguments):
        command = [sys.executable, EXAMPLES / f"{name}.py", *arguments]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


def test_none_is_left_out():
    others = ["exam_timetable", "own_network", "repair_ppo", "sb3_stock", "sparse_jacobian", "train_lomac"]
    assert {path.stem for path in EXAMPLES.glob("*.py")} == {*MASKED, *OTHER_LIBRARIES, *OWN_TRAINING, *others}


@pytest.mark.parametrize("name", MASKED + OTHER_LIBRARIES)
def test_a_masked_example_plays_no_invalid_action(name, run, request):
    if name in OTHER_LIBRARIES and not request.config.getoption("--all-examples"):
        pytest.skip("needs --all-examples")
    output = run(name, "--steps", "1000", "--count", "3")
    assert "invalid actions: 0\n" in output
    assert "dsatur" in output and "untrained network" in output
    assert "no reductions" in output
    assert "failed" not in output


@pytest.mark.parametrize("name", OWN_TRAINING)
def test_a_training_example_ends_with_its_controls(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [name, *OWN_TRAINING[name]])
    with one_thread():  # in this process, since importing torch again would take longer than the example
        runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    colors = {line.split()[0]: float(line.split()[1]) for line in capsys.readouterr().out.splitlines()[-3:]}
    assert list(colors) == ["DSATUR", "untrained", "trained"] and all(3 <= mean <= 9 for mean in colors.values())


def test_stock_algorithms(run):
    assert run("sb3_stock", "--steps", "200").count("of 100 episodes") == 2


def test_a_jacobian_is_recovered(run):
    count, *_, error = run("sparse_jacobian").split()
    assert int(count) <= 7 and float(error) < 1e-12


def test_repair_ppo(run):
    assert [line.split()[0] for line in run("repair_ppo", "--steps", "2000", "--count", "3").splitlines()] == [
        "untrained",
        "trained",
    ]


def test_own_network(run):
    assert [line.split()[0] for line in run("own_network", "1100").splitlines()] == ["DSATUR", "untrained", "trained"]


def test_train_lomac(run, tmp_path):
    assert run("train_lomac", "--steps", "1100").count(" colors\n") == 2
    assert (tmp_path / "model.zip").exists()


def test_exam_timetable(run, tmp_path):
    assert "slots: the fewest possible" in run("exam_timetable")
    assert (tmp_path / "timetable.png").exists()
    table = "\ufeffStudent;Exam\r\n1;Art\r\n1;Économie\r\n;\r\n2;Économie \r\n2;NA\r\n3;Art\r\n3;NA\r\n4;Solo\r\n"
    (tmp_path / "table.csv").write_bytes(table.encode())
    output = run("exam_timetable", "table.csv")
    assert "3 slots: the fewest possible" in output
    assert [output.count(exam) for exam in ("Art", "Économie", "NA", "Solo")] == [1] * 4


@pytest.mark.parametrize(("table", "message"), [("", "no rows"), ("student,exam\n1,Art\n2\n", "line 3 needs")])
def test_the_exam_timetable_refuses_a_broken_table(tmp_path, table, message):
    (tmp_path / "table.csv").write_text(table)
    command = [sys.executable, EXAMPLES / "exam_timetable.py", "table.csv"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, message in result.stderr, "Traceback" in result.stderr) == (2, True, False)
