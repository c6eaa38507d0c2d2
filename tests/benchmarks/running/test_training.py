"""A benchmark that trains its own model."""

from pathlib import Path

import networkx as nx
import pytest

from gym_gcp import GraphSet, Interrupted
from gym_gcp.agents import LOMAC
from gym_gcp.benchmarks import benchmark, read_results
from gym_gcp.benchmarks.running.jobs import Run
from gym_gcp.graphs.seen import SIDES, graph_digests

OPTIONS = {"methods": ["dsatur"], "workers": 0, "train": 16, "out": "out"}
GRAPHS = [nx.gnp_random_graph(12, 0.5, seed) for seed in range(10)]


@pytest.fixture(autouse=True)
def folder(bare_benchmarks):
    Path("mine").mkdir()
    for index, graph in enumerate(GRAPHS):
        nx.write_gml(graph, f"mine/{index}.gml")
    Path("all.g6").write_bytes(b"".join(nx.to_graph6_bytes(graph, header=False) for graph in GRAPHS))


def seen(file):
    return [set(LOMAC.load(file).notes["seen"][side]) for side in SIDES]


def test_it_trains_chooses_and_scores_on_separate_parts(monkeypatch):
    played, play = set(), Run.__call__
    monkeypatch.setattr(Run, "__call__", lambda run, context: played.add(run.arguments["model"]) or play(run, context))
    train, validation, test = GraphSet("mine").split(test=0.3, seed=2)
    also_scored = f"mine/{train[0].name}.gml"
    runs = benchmark("mine", also_scored, test=0.3, split_seed=2, **OPTIONS).runs
    for method in ("dsatur", "trained"):
        scored = runs["graph"][(runs["method"] == method) & (runs["status"] == "ok")]
        assert scored.tolist() == [*(f"mine (test)#{graph.name}" for graph in test), also_scored]
    assert played == {None, str(Path("out/model.best.zip").resolve())}
    assert seen("out/model.best.zip") == [graph_digests(train[1:]), graph_digests(validation)]
    assert "only the test part of mine. The row trained learned from the 5 graphs" in str(read_results("out"))
    benchmark(GRAPHS, restart=True, **OPTIONS)
    assert seen("out/earlier-1/model.best.zip")[0] == graph_digests(train[1:])
    assert seen("out/model.best.zip")[0] == graph_digests(GraphSet(GRAPHS).part("train"))


def test_a_single_file_is_split_only_on_request():
    assert benchmark("all.g6", **OPTIONS).runs["graph"].nunique() == 10
    assert "seen" not in LOMAC.load("out/model.zip").notes and not Path("out/model.best.zip").exists()
    assert benchmark("all.g6", split="test", restart=True, **OPTIONS).runs["graph"].nunique() == 1


def test_it_resumes_only_on_the_same_training_graphs(monkeypatch):
    def stop(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(Interrupted):
        patch.setattr(LOMAC, "learn", stop)
        benchmark("mine", **OPTIONS)
    file = Path(f"mine/{GraphSet('mine').part('train')[0].name}.gml")
    file.rename("away.gml")
    with pytest.raises(ValueError, match="since it began: the graphs to train on"):
        benchmark("mine", **OPTIONS)
    Path("away.gml").rename(file)
    assert benchmark("mine", **OPTIONS).runs["status"].tolist() == ["ok", "ok"]


@pytest.mark.parametrize(
    ("suites", "options", "message"),
    [
        (["mine/[01].gml"], {}, "too few different graphs"),
        ([GRAPHS[:1]], {}, "too few different graphs"),
        (["mine"], {"split": "train"}, "graphs that it has seen"),
        (["mine"], {"split": "validation"}, "graphs that it has seen"),
        (["mine"], {"test": 0}, "test part of mine would be empty"),
        (["mine", "all.g6"], {}, "also scored by another suite"),
        ([GraphSet(GRAPHS).part("train")], {}, "already a part"),
        (["myciel3"], {"test": 0.2}, "split applies to a data set"),
    ],
)
def test_what_cannot_be_done_is_refused(suites, options, message):
    with pytest.raises(ValueError, match=message):
        benchmark(*suites, **OPTIONS | options)
    assert not Path("out").exists()
