"""Every command that reads graph files takes the reader's options."""

import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from gym_gcp import GraphSet, generate
from gym_gcp.agents import LOMAC
from gym_gcp.benchmarks import benchmark
from gym_gcp.benchmarks.reporting.tables import record_table
from gym_gcp.cli import app
from gym_gcp.graphs.seen import count_seen

DSATUR = {"methods": ["dsatur"], "workers": 0}


@pytest.fixture(autouse=True)
def folder(bare_benchmarks):
    Path("mine").mkdir()
    for index, graph in enumerate(generate("gnm:n=20,m=100", 4)):
        rows = "".join(f"p{u},p{v}\n" for u, v in graph.edges)
        Path(f"mine/{index}.csv").write_text(f"person,friend\n{rows}")


def run(command):
    assert CliRunner().invoke(app, shlex.split(command), catch_exceptions=False).exit_code == 0


@pytest.mark.parametrize(
    "command",
    [
        "bench {} --method dsatur --workers 0",
        "tune {} --time-limit 0",
        "train --graphs {} --steps 16",
        "train --graphs {} --steps 1 --method gnn_gcp",
        "train --graphs {} --steps 1 --method learned_search --colors 5 --set effort=10",
    ],
)
def test_the_advice_can_be_followed_and_needs_a_file(command):
    with pytest.raises(ValueError, match=r"20 vertices, 100 edges\), use --header"):
        run(command.format("mine"))
    with pytest.raises(ValueError, match="header says how to read your own graph files"):
        run(command.format("er:n=9,p=0.5 --header"))
    run(command.format("mine --header"))
    if command.startswith("train"):
        run(command.format("mine --resume"))
        with pytest.raises(ValueError, match="resuming cannot change"):
            run(command.format("mine --resume --no-header"))


def test_a_resumed_run_drops_the_options_with_their_files():
    run("train --graphs mine --steps 16 --columns person,friend")
    run("train --graphs er:n=9,p=0.5 --steps 32 --resume")
    assert count_seen(LOMAC.load("model").notes, GraphSet("mine", header=True), ["train"]) == 2


def test_the_options_in_python():
    assert [graph.num_edges for graph in GraphSet(["mine"], columns=("person", "friend"))] == [100] * 4
    results = benchmark(["mine/0.csv"], "mine/1.csv", header=True, columns=(0, 1), **DSATUR)
    assert results.runs["num_edges"].tolist() == [100, 100]
    assert ["columns", "0, 1"] in record_table(results.record).rows
    assert benchmark("mine/0.csv", problem="edges", header=True, **DSATUR).runs["num_vertices"].item() == 100
    Path("two.g6").write_text("Bw\nC~\n")
    assert [graph.num_vertices for graph in GraphSet("two.g6", index=1)] == [4]
    with pytest.raises(ValueError, match="none is given"):
        GraphSet(GraphSet("two.g6"), encoding="utf-8")
    with pytest.raises(ValueError, match="reader option"):
        GraphSet("mine", headers=True)
