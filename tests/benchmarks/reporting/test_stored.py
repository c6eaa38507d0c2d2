"""``gym-gcp report`` on any folder. Those in ``format_1`` were written by version 0.1.0 at commit 15c7a65."""

import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from gym_gcp.benchmarks import benchmark, read_results
from gym_gcp.benchmarks.cliques import forests
from gym_gcp.cli import app

FORMAT_1 = Path(__file__).with_name("format_1")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with tarfile.open(FORMAT_1 / "folders.tar.xz") as archive:
        archive.extractall(filter="data")


def report(folder):
    result = CliRunner().invoke(app, ["report", folder], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


def remove(pattern):
    for path in list(Path().glob(pattern)):
        path.unlink()


def test_an_old_folder_keeps_its_figures_and_gains_its_terms():
    runs, summary = Path("finished/results.csv").read_bytes(), pd.read_csv("finished/summary.csv")
    remove("finished/report.*")
    text = report("finished")
    assert Path("finished/results.csv").read_bytes() == runs
    pd.testing.assert_frame_equal(pd.read_csv("finished/summary.csv")[summary.columns], summary)
    assert "With reductions and 1 sample: lomac, trained." in text
    assert "With no reductions and 1 sample: lomac_paper, eco_dqn." in text
    assert "as_method got no reductions and 1 sample): mine:policy." in text
    assert text.strip() in Path("finished/report.md").read_text(encoding="utf-8")
    assert "not finished" not in Path("finished/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("name", "interrupted"), [("finished", False), ("interrupted", True)])
def test_an_old_journal_is_enough(name, interrupted):
    columns = ["graph", "group", "method", "seed", "num_colors", "seconds", "optimum", "best_known", "status"]
    whole = read_results(name)
    remove(f"{name}/re*")
    assert read_results(name).runs[columns].equals(whole.runs[columns])
    assert read_results(name).interrupted == whole.interrupted == interrupted
    assert len(whole.runs) == (5 if interrupted else 30)


def test_an_old_study_gets_its_report_again(monkeypatch):
    monkeypatch.setattr(forests, "TREES", 5)  # as when the folder was made
    before = {name: pd.read_csv(f"cliques/{name}.csv") for name in ("scores", "selection")}
    remove("cliques/**/report.*"), remove("cliques/*.csv")
    assert "With reductions and 1 sample: lomac." in report("cliques")
    pd.testing.assert_frame_equal(pd.read_csv("cliques/selection.csv"), before["selection"])
    assert pd.read_csv("cliques/scores.csv").iloc[:, :4].equals(before["scores"].iloc[:, :4])
    scores = pd.read_csv("cliques/scores.csv")
    assert (scores["both low"] <= scores["both high"]).all() and (scores["both low"] < scores["both"]).any()
    assert len(list(Path("cliques").glob("report_*.p[dn][fg]"))) == 6
    assert Path("cliques/report.html").read_text(encoding="utf-8").count("<img") == 3


def test_an_old_run_is_neither_replayed_nor_resumed():
    shutil.copytree(FORMAT_1, "out")
    benchmark("karate", methods=["dsatur"], out="out", workers=0)
    assert Path("out/earlier-1/journal.jsonl").read_bytes() == (FORMAT_1 / "journal.jsonl").read_bytes()
    with pytest.raises(ValueError, match=r"cannot resume .*gym-gcp's code"):
        benchmark(
            "er:n=12,p=0.3", "karate", methods={"dsatur": "dsatur", "mine:stops": "rlf"}, count=3, out="interrupted"
        )


def test_a_new_folder_and_a_saved_one_give_the_same_report():
    results = benchmark("er:n=12,p=0.3", methods={"=a": "dsatur", "NA": "lomac"}, count=2, out="out", workers=0)
    written = {path: path.read_bytes() for path in Path("out").iterdir()}
    remove("out/re*")
    assert report("out") == f"{results}\n"
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == written
    Path("saved").mkdir(), shutil.copy("out/results.csv", "saved")
    assert read_results("saved").summary.equals(results.summary)


@pytest.mark.parametrize(
    ("name", "text"),
    [("notes.txt", ""), ("results.csv", "a,b\n1,2\n"), ("run.json", "{"), ("run.json", '{"format_version": 99}')],
)
def test_other_folders_are_refused_and_left_as_they_are(name, text):
    Path("other").mkdir(), Path("other", name).write_text(text)
    with pytest.raises(ValueError, match=r"holds no benchmark|cannot read the benchmark"):
        report("other")
    assert list(Path("other").iterdir()) == [Path("other", name)]
