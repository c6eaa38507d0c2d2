"""The command line, in real processes where its exit code or signals matter."""

import csv
import json
import re
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import networkx as nx
import pytest
from typer.testing import CliRunner

from gym_gcp import Interrupted, color
from gym_gcp.agents import LOMAC
from gym_gcp.agents.model_files import PRETRAINED
from gym_gcp.benchmarks.running.suites import COMPOSITES
from gym_gcp.cli import app
from gym_gcp.registry import LANGUAGE_METHODS, METHODS

COMMAND = [sys.executable, "-m", "gym_gcp"]
SMALL_SOURCES = [{"er:n=20,p=0.15": 2, "er:n=200,p=0.01": 1, "myciel3": 1}, {"myciel3": 1, "queen6_6": 1}]
TINY = ["--graphs", "er:n=10,p=0.3", "--envs", "2", "--set", "learning_starts=20", "--set", "policy_kwargs.hops=1"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "odd.csv").write_text("source,target\nAda,Zoë\nZoë,Bo\nBo,Ada\nBo,Cy\n", encoding="utf-8")
    (tmp_path / "bad.zip").write_text("not a model")
    return tmp_path


def run(*arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_color():
    answer = json.loads(run("color", "odd.csv", "--json"))
    colors, _ = answer.pop("colors"), answer.pop("input")
    assert answer == {"num_colors": 3, "lower_bound": 3, "optimal": True, "num_vertices": 4, "num_edges": 4}
    assert {colors["Ada"], colors["Zoë"], colors["Bo"]} == {0, 1, 2}
    summary, *lines = run("color", "odd.csv").splitlines()
    assert "3 colors (optimal)" in summary
    assert lines == [f"{label}\t{color}" for label, color in colors.items()]


def test_color_says_how_it_read_the_file(folder, caplog):
    (folder / "g.csv").write_text("Clashes\n# draft\nid;from;to\n1;a;b\n2;b;b\n")
    assert json.loads(run("color", "g.csv", "--json"))["input"] == {
        "format": "edges",
        "columns": ["from", "to"],
        "separator": ";",
        "skipped_rows": [1, 3],
        "comment_rows": 1,
        "dropped_loops": 1,
    }
    assert re.search("format edges; columns 'from' and 'to'.*line 1.*line 3.*dropped loops: 1", caplog.text)


def test_accents_survive_fix_and_excel(folder):
    run("color", "odd.csv", "--fix", "Zoe\u0308=7", "--output", "c.csv")
    content = (folder / "c.csv").read_bytes()
    assert content.startswith(b"\xef\xbb\xbfvertex")
    assert "Zoë,7".encode() in content


def test_reductions_can_be_turned_off(monkeypatch):
    results = []
    monkeypatch.setattr(
        "gym_gcp.cli.color.color", lambda *args, **more: results.append(color(*args, **more)) or results[-1]
    )
    for flag in ("--reductions", "--no-reductions"):
        run("color", "odd.csv", "--method", "lomac", flag)
    assert [result.facts["reductions"] for result in results] == [True, False]


def test_a_model_with_its_own_encoder():
    encoder, size = ("--encoder", "torch_geometric.nn:GIN"), "{hidden_channels=4, num_layers=1}"
    run("train", *TINY[:4], "--steps", "16", *encoder, "--set", f"policy_kwargs.encoder_kwargs={size}")
    assert json.loads(run("color", "odd.csv", "--model", "model.zip", *encoder, "--json"))["num_colors"] == 3
    with pytest.raises(ValueError, match="--encoder"):
        run("color", "odd.csv", "--model", "model.zip")
    with pytest.raises(ValueError, match="encoder"):
        run("color", "odd.csv", "--method", "dsatur", *encoder)


def test_ctrl_c_still_prints_and_saves_the_best_so_far(folder, monkeypatch):
    def interrupted(graph, *_, **__):
        raise Interrupted(replace(color(graph, "dsatur"), interrupted=True))

    monkeypatch.setattr("gym_gcp.cli.color.color", interrupted)
    result = CliRunner().invoke(app, ["color", "odd.csv", "--output", "c.csv"])
    assert (result.exit_code, "3 colors" in result.stdout, len(rows(folder / "c.csv"))) == (130, True, 4)


def test_train_resume_and_use(folder):
    run("train", *TINY, "--steps", "96", "--out", "m")
    assert "after 160 steps" in run("train", "--resume", "--steps", "160", "--out", "m")
    model = LOMAC.load("m")
    assert (model.notes["recipe"]["graphs"], model.policy_kwargs["hops"]) == (["er:n=10,p=0.3"], 1)
    assert model.replay_buffer.size() > 0
    assert json.loads(run("color", "odd.csv", "--model", "m", "--json"))["num_colors"] == 3
    run("train", *TINY, "--steps", "16", "--out", "m")
    assert LOMAC.load("m.1.zip").num_timesteps == 160


@pytest.mark.parametrize("name", ["pretrained", "paper"])
def test_the_shipped_recipe_builds_the_shipped_architecture(name, monkeypatch):
    second_stages = []
    monkeypatch.setattr("gym_gcp.agents.lomac.training.train_compact", lambda *given: second_stages.append(given))
    monkeypatch.setattr("gym_gcp.agents.validation.held_out._MOST_DRAWN", 2)
    run("train", "--recipe", name, "--steps", "1")
    assert len(second_stages) == (name == "pretrained")
    assert LOMAC.load("model").policy_kwargs == LOMAC.load(PRETRAINED.with_stem(name)).policy_kwargs


def test_ctrl_c_saves_the_training(folder):
    arguments = ["train", *TINY, "--steps", "100000000", "--checkpoint-seconds", "0"]
    process = subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    while process.poll() is None and not ((folder / "model.zip").exists() and LOMAC.load("model").num_timesteps):
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    output, errors = process.communicate()
    assert process.returncode == 130, errors
    assert f"after {LOMAC.load('model').num_timesteps:,} steps" in output


def test_the_quick_benchmark_needs_no_files(folder, monkeypatch):
    monkeypatch.delenv("GYM_GCP_DATA", raising=False)
    table = run("bench", "quick", "--train", "64", "--count", "2", "--max-checks", "10000", "--out", "out")
    results = rows(folder / "out/results.csv")
    assert len(results) == (5 * 2 + 5) * 8
    assert {row["valid"] for row in results} == {"True"}
    assert all(int(row["num_colors"]) >= int(row["optimum"] or 0) for row in results)
    assert all(word in table for word in ("trained", "lomac", "dsatur", "match ratio", "karate"))


def test_the_paper_s_real_graphs(folder, data):
    run("bench", "color02", "cora", "--max-checks", "100000", "--workers", "0")
    results = [row for row in rows(*folder.glob("results/*/results.csv")) if row["method"] == "lomac"]
    assert len(results) == 14
    assert {row["valid"] for row in results} == {"True"}


def test_the_controls_run(folder):
    run(
        "bench",
        "er:n=30,p=0.3",
        "--count",
        "3",
        "--method",
        "untrained,plain_rule,no_merging,no_peeling,no_components,one_per_pass",
    )
    assert all(0 < float(row["network_share"]) <= 1 for row in rows(*folder.glob("results/*/results.csv")))


def test_the_paper_s_suite_has_every_method_and_table(folder, monkeypatch):
    monkeypatch.delenv("GYM_GCP_DATA", raising=False)
    monkeypatch.setitem(
        COMPOSITES,
        "paper",
        [replace(suite, sources=SMALL_SOURCES[index]) for index, suite in enumerate(COMPOSITES["paper"])],
    )
    run("bench", "paper", "--quick", "--seeds", "1", "--ablation-steps", "128", "--out", "out", "--workers", "0")
    results = rows(folder / "out/results.csv")
    assert {row["method"] for row in results} == set(METHODS) - {*LANGUAGE_METHODS, "lomac_anytime"}
    assert {row["status"] for row in results} == {"ok"}
    assert len(rows(folder / "out/curves.csv")) == 10 * 5
    titles = re.findall("<h2.*?>(.*?)<", (folder / "out/report.html").read_text())
    assert titles[2:] == [
        "Means",
        "The paper&#39;s real graphs",
        "Single graphs",
        "Ablations",
        "Beside the paper",
        "Significance",
        "This run",
    ]


def test_speed_rewrites_the_tables_of_the_performance_page(folder, monkeypatch):
    monkeypatch.delenv("GYM_GCP_DATA", raising=False)
    before = (Path(__file__).parents[1] / "docs/performance.md").read_text(encoding="utf-8")
    (folder / "page.md").write_text(before, encoding="utf-8")
    tables = run("speed", "--scale", "0.002", "--page", "page.md")
    assert (tables.count("\n| ---"), tables.count("Not measured")) == (15, 3)
    measured = re.compile(r"<!-- (\w+) -->\n\n(.*?)\n\n<!-- /\1 -->", re.DOTALL)
    after = (folder / "page.md").read_text(encoding="utf-8")
    assert sorted("".join(f"{text}\n\n" for _, text in measured.findall(after))) == sorted(tables)
    assert measured.sub("", after) == measured.sub("", before)


def test_the_speed_of_the_learned_search(folder):
    for name in ("fms3", "fms5"):
        (folder / name).write_text("#!/bin/sh\necho 0 0 0 1 0 0 0 0.001\n")  # one conflict is left
        (folder / name).chmod(0o755)
    tables = run("speed", "sparse", "dense", "--scale", "0.002", "--fms-folder", ".").split("\n\n")
    assert [len(table.splitlines()) for table in tables[:2]] == [10, 7]
    assert all("unsolved" in row or "over" in row.split("|")[-2] for row in tables[0].splitlines()[2:])


def test_the_speed_of_real_problems(monkeypatch):
    monkeypatch.delenv("GYM_GCP_DATA", raising=False)
    tables = run("speed", "problems", "--scale", "0.002")
    assert (tables.count("\n| ---"), tables.count("stencil"), tables.count("apart") >= 2) == (4, 4, True)


def test_the_speed_of_the_searches(data):
    assert run("speed", "tabucol", "head", "--scale", "0.001").count("DSJC") == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["color", "absent.col"], "no such graph file"),
        (["color", "."], "directory"),
        (["speed", "env", "--page", "odd.csv"], "has no <!-- env -->"),
        (["color", "odd.csv", "--method", "best"], "unknown method"),
        (["color", "odd.csv", "--model", "bad.zip"], "bad.zip is corrupt"),
        (["color", "odd.csv", "--output", "odd.csv"], "it is the input file"),
        (["color", "odd.csv", "--output", "x.txt"], "choose from .csv, .json"),
        (["color", "odd.csv", "--fix", "Ada=1", "--fix", "Bo=1"], "both fixed to color 1"),
        (["train", "--graphs", "er:n=x,p=1"], "bad graph spec"),
        (["bench", "nothing"], "unknown suite"),
        (["bench", "unclear.csv"], "use --header"),
        (["bench", "karate", "--model", "bad.zip"], "bad.zip is corrupt"),
    ],
)
def test_errors_are_one_line_and_a_failure(arguments, message):
    Path("unclear.csv").write_text("person,friend\nAda,Bo\nBo,Cy\n")
    result = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr


def test_output_plot_and_fixed_colors(folder):
    (folder / "g.csv").write_text("from;to\n=1+1;Zoë\nZoë;$x^$\n", encoding="utf-8")
    assert run("color", "g.csv", "--fix", "Zoë=5", "--output", "out/c.csv", "--plot", "c.png").count("\n") == 1
    expected = [("'=1+1", "0"), ("Zoë", "5"), ("$x^$", "0")]
    assert [(row["vertex"], row["color"]) for row in rows(folder / "out/c.csv")] == expected
    assert (folder / "c.png").read_bytes().startswith(b"\x89PNG")
    assert run("color", "g.csv", "--json", "--output", "c.json") == (folder / "c.json").read_text()


def test_a_missed_target_and_progress_go_to_stderr(folder):
    nx.write_edgelist(nx.gnp_random_graph(200, 0.5, seed=0), "g.txt", data=False)
    arguments = ["color", "g.txt", "--target", "3", "--time-limit", "1.3", "--json"]
    result = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, check=True)
    assert json.loads(result.stdout)["num_colors"] > 3
    assert "the target of 3 colors was not reached" in result.stderr
    assert "still searching" in result.stderr


def test_an_easy_graph_loads_no_heavy_library(folder):
    code = "import gym_gcp, sys; print(gym_gcp.color(gym_gcp.load_dataset('queen6_6')).optimal, *sys.modules)"
    optimal, *modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert optimal == "True"
    assert not {"torch", "pandas", "ortools"} & set(modules)
