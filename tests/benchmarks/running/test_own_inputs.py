"""The user's own graphs as suites, and their models as methods."""

from pathlib import Path

import cloudpickle
import networkx as nx
import pytest
from stable_baselines3 import PPO
from typer.testing import CliRunner

import gym_gcp
from gym_gcp.agents import LOMAC
from gym_gcp.benchmarks import benchmark, read_results
from gym_gcp.benchmarks.reporting.tables import record_table, significance_table
from gym_gcp.benchmarks.running.entrants import file_labels
from gym_gcp.benchmarks.running.model_objects import method_of_object
from gym_gcp.cli import app
from gym_gcp.wrappers import make_sb3_vec

DSATUR = {"methods": ["dsatur"], "workers": 0}
GRAPHS = [nx.gnp_random_graph(20 + index, 0.5, seed=index) for index in range(6)]


@pytest.fixture(autouse=True)
def folder(bare_benchmarks):
    Path("quick").mkdir()
    for index, graph in enumerate(GRAPHS):
        nx.write_graphml(graph, f"quick/g{index}.graphml")


@pytest.fixture(scope="module")
def models():
    return [LOMAC("PseudonodePolicy", make_sb3_vec(num_envs=1, graphs="er:n=9,p=0.3"), seed=seed) for seed in (0, 1)]


def bench(*arguments):
    CliRunner().invoke(app, ["bench", *arguments, "--workers=0", "--out=out", "--restart"], catch_exceptions=False)
    return read_results("out")


def test_every_kind_of_graph_is_a_suite_and_no_two_share_a_row():
    suites = Path("quick"), "quick/g[01].*", Path("quick/g0.graphml"), GRAPHS, GRAPHS[:2], GRAPHS[0], GRAPHS[1]
    results = benchmark(*suites, gym_gcp.load_dataset("myciel3"), "myciel3", **DSATUR)
    assert dict(results.summary[["group", "graphs"]].to_numpy()) == {
        **{"quick": 6, "quick/g[01].*": 2, "quick/g0.graphml": 1, "graphs": 6, "graphs (2)": 2},
        **{"graph": 1, "graph (2)": 1, "myciel3 (2)": 1, "myciel3": 1},
    }
    assert results.runs["graph"][:2].tolist() == ["quick#g0", "quick#g1"]
    assert results.summary["interval"][0] == results.summary["interval"][3] > 0


def test_a_split_is_the_data_sets_own():
    runs = bench("./quick", "--method=dsatur", "--split=test", "--test=0.5", "--split-seed=3").runs
    part = gym_gcp.GraphSet("quick").part("test", test=0.5, seed=3)
    assert runs["graph"].tolist() == [f"quick (test)#{graph.name}" for graph in part]


def test_files_can_state_a_problem():
    runs = bench("./quick", "--method=dsatur", "--problem=edges").runs
    assert runs["num_vertices"].tolist() == [graph.number_of_edges() for graph in GRAPHS]


@pytest.mark.parametrize(
    ("suite", "options", "message"),
    [
        ("quick/g0.graphml", {"split": "test"}, "split applies to a data set"),
        ("./quick", {"split": "dev"}, "split"),
        ("./quick", {"split_seed": 1}, "split_seed applies only with split"),
        ("myciel3", {"problem": "edges"}, "problem applies to your own files"),
        ("./quick", {"distance": 2}, "distance applies only with problem"),
        ("quack", {}, "unknown suite"),
        (["myciel3", "myciel4"], {}, "give each suite as an argument"),
        ([], {}, "at least one graph"),
        ("myciel3", {"model": {"a": []}}, "each row needs"),
    ],
)
def test_what_cannot_be_honored_is_refused(suite, options, message):
    with pytest.raises(ValueError, match=message):
        benchmark(suite, **DSATUR | options)


def test_a_model_plays_as_its_file_does_and_seeds_are_pooled(models):
    for seed, model in enumerate(models):
        model.save(f"runs/lr=1,s{seed}/model.zip")
    results = benchmark(GRAPHS, methods={"objects": models, "files": "runs/*/model.zip"}, reference="files")
    colors = results.runs.groupby("method")["num_colors"].agg(list)
    assert colors["objects:0"] == colors["files:lr=1,s0"] != colors["objects:1"] == colors["files:lr=1,s1"]
    assert results.summary[["method", "difference"]].to_numpy().tolist() == [["objects", 0], ["files", 0]]

    first, second = sorted(map(str, Path().glob("runs/*/model.zip")))
    for given, rows in (
        ([first, second], ["trained:lr=1,s0", "trained:lr=1,s1"]),
        ([f"A={first}", second], ["A", "trained"]),
        ([f"A={first}", f"A={second}"], ["A"]),
    ):
        summary = bench("myciel3", "--method=rlf", *(f"--model={entry}" for entry in given)).summary
        assert summary["method"].tolist() == ["rlf", *rows]
    with pytest.raises(ValueError, match="two rows would have the name rlf"):
        bench("myciel3", "--method=rlf", f"--model=rlf={first}")


def test_a_trained_model_can_be_sent_to_a_worker(models):
    method = method_of_object(models[0].learn(16))
    sent = cloudpickle.loads(cloudpickle.dumps(method))
    assert gym_gcp.color(GRAPHS[0], sent).colors == models[0].color(GRAPHS[0]).colors


def test_a_stock_model_gets_the_capacity_that_it_was_built_for():
    model = PPO("MultiInputPolicy", make_sb3_vec(num_envs=1, graphs="er:n=30,p=0.5"), n_steps=64, device="cpu")
    runs = benchmark("myciel4", methods=[model], reductions=False).runs
    assert runs["method"].item() == "PPO"
    assert runs["status"].item() == "ok" or "invalid actions" in runs["error"].item()
    model.save("ppo.zip")
    with pytest.raises(ValueError, match="load it yourself"):
        benchmark("myciel3", methods=[Path("ppo.zip")])


def test_resuming_notices_other_graphs_names_and_models(models, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    def run(graphs=GRAPHS, model=models[0]):
        benchmark(graphs, "./quick", methods={"ours": model}, out="out")

    monkeypatch.setattr("gym_gcp.benchmarks.running.runner._work_through", stop)
    for _ in range(2):
        with pytest.raises(gym_gcp.Interrupted):
            run()
    with pytest.raises(ValueError, match="since it began: the graphs"):
        run(graphs=GRAPHS[::-1])
    with pytest.raises(ValueError, match="since it began: the method ours or its weights"):
        run(model=models[1])
    Path("quick/g5.graphml").rename("quick/g6.graphml")
    with pytest.raises(ValueError, match="since it began: the names of the graphs"):
        run()


def test_files_are_named_by_what_tells_them_apart():
    assert file_labels(["x/a.zip", "y/b.zip"]) == ["a", "b"]
    assert file_labels(["r/gin/0/m.zip", "r/gat/0/m.zip", "r/gat/1/m.zip"]) == ["gin/0", "gat/0", "gat/1"]
    assert file_labels(["m.zip", "old/m.zip"]) == ["m.zip", "old/m.zip"]


def test_two_files_of_one_run_are_not_two_seeds(models):
    for name in ("model.zip", "model.best.zip"):
        models[0].save(f"runs/0/{name}")
    with pytest.raises(ValueError, match="one training run"):
        bench("./quick", "--model=ours=runs/*/*.zip")
    with pytest.raises(ValueError, match="in quotes"):
        bench("./quick", "--model", "runs/0/model.best.zip", "runs/0/model.zip")


def test_counts_need_a_spec():
    for option in ("--count=2", "--large-count=2"):
        with pytest.raises(ValueError, match="no spec"):
            bench("./quick", option)
    assert bench("./quick", "--quick", "--method=dsatur").runs["graph"].nunique() == 6


def test_a_part_is_colored_as_a_list_and_not_split_again(models):
    part = gym_gcp.GraphSet("quick").part("train")
    assert len(models[0].color(part)) == len(part)
    with pytest.raises(ValueError, match="already a part"):
        benchmark(part, split="test", **DSATUR)


def test_the_report_names_the_split_and_the_rival_and_keeps_one_sign():
    results = benchmark("./quick", methods=["rlf", "greedy"], split="train", workers=0)
    assert "vs RLF (95%)" in str(results)
    assert {("test", "0.1"), ("split_seed", "0")} <= set(map(tuple, record_table(results.record).rows))
    results = results.compared(reference="rlf")
    ((_, cell),) = significance_table(results.tests, "rlf", results._terms).rows
    assert cell.startswith(f"{results.summary['difference'][1]:+.2f}")


def test_documents_are_no_graphs_and_notices_name_their_file(caplog):
    Path("text").mkdir()
    for name in ("README.txt", "license", "Changelog.MD"):
        Path("text", name).write_text("my graphs\n")
    Path("text/a.txt").write_text("source target\n0 1\n1 2\n")
    assert [graph.name for graph in gym_gcp.GraphSet("text")] == ["a"]
    Path("quick/notes.txt").write_text("my graphs\n")
    with pytest.raises(ValueError, match=r"'quick/\*\.graphml'"):
        gym_gcp.GraphSet("quick")
    assert "a.txt: skipped line 1" in caplog.text
