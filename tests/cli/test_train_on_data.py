"""``gym-gcp train`` on folders, patterns and files."""

import shutil
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from typer.testing import CliRunner

from gym_gcp import GraphSet, color
from gym_gcp.agents import LOMAC, pretrained, tune
from gym_gcp.benchmarks import benchmark
from gym_gcp.cli import app
from gym_gcp.envs.source import GraphSource
from gym_gcp.registry import LEARNED_BASELINES


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine").mkdir()
    for seed in range(10):
        nx.write_gml(nx.gnp_random_graph(25, 0.5, seed), f"mine/{seed}.gml")


@pytest.fixture
def played(monkeypatch):
    """The names of all the graphs that any training could draw."""
    names, begin = set(), GraphSource.__init__

    def recording(source, *arguments, **keywords):
        begin(source, *arguments, **keywords)
        names.update(item.name for item in source.items if getattr(item, "num_vertices", 0) == 25)

    monkeypatch.setattr(GraphSource, "__init__", recording)
    return names


def train(*arguments):
    result = CliRunner().invoke(app, ["train", *arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def names(graphs):
    return {graph.name for graph in graphs}


@pytest.mark.parametrize("graphs", ["mine", "mine/*.gml"])
def test_the_parts_are_those_of_the_graph_set_and_survive_resuming(graphs, played):
    split = GraphSet("mine").split(validation=0.2, seed=4)
    train("--graphs", graphs, "--steps", "32", "--validation", "0.2", "--split-seed", "4")
    output = train("--steps", "64", "--resume")
    best = np.mean([own.num_colors for own in LOMAC.load("model.best.zip").color(list(split.validation))])
    assert f"model.best.zip: {best:.3f} colors on 2 validation graphs" in output
    assert played == names(split.train) and LOMAC.load("model").num_timesteps == 64
    assert sorted(path.name for path in Path().glob("*.zip")) == ["model.best.zip", "model.zip"]


def test_resuming_keeps_a_better_model_from_before():
    train("--graphs", "er:n=40,p=0.5", "--steps", "16", "--set", "policy_kwargs={hops=4, compact=true}")
    LOMAC.pretrained().save("model.best.zip")
    before = Path("model.best.zip").read_bytes()
    train("--steps", "32", "--resume")
    assert Path("model.best.zip").read_bytes() == before


def test_resuming_refuses_another_split_and_notices_other_files(caplog):
    train("--graphs", "mine", "--steps", "16")
    before = Path("model.zip").read_bytes()
    with pytest.raises(ValueError, match="cannot change the split"):
        train("--steps", "32", "--resume", "--split-seed", "1")
    assert Path("model.zip").read_bytes() == before
    train("--steps", "32", "--resume", "--split-seed", "0")
    assert "have changed" not in caplog.text
    Path(f"mine/{GraphSet('mine').part('test')[0].name}.gml").unlink()
    train("--steps", "48", "--resume")
    assert "the graph files have changed" in caplog.text


def test_files_that_are_named_one_by_one_are_all_trained_on(played, caplog):
    train("--graphs", "mine/0.gml", "--graphs", "mine/1.gml", "--steps", "16", "--out", "weights.safetensors")
    assert played == {"0", "1"} and "the training graphs choose" in caplog.text
    assert Path("weights.best.safetensors").is_file()


@pytest.mark.parametrize("method", ["learned_search", "gnn_gcp"])
def test_the_other_methods_hold_back_the_same_graphs(method, played):
    train("--method", method, "--graphs", "mine", "--steps", "1", "--test", "0.3")
    train("--method", method, "--steps", "2", "--resume")
    assert played == names(GraphSet("mine").part("train", test=0.3))
    with pytest.raises(ValueError, match="split"):
        train("--method", method, "--steps", "3", "--resume", "--test", "0.1")


def test_a_run_without_an_update_says_so(caplog):
    train("--graphs", "mine", "--steps", "16")
    assert "no update" in caplog.text and "learning_starts is 1000" in caplog.text


def test_a_benchmark_knows_the_graphs_that_a_model_has_seen(bare_benchmarks):
    train("--graphs", "mine", "--steps", "16", "--test", "0.2")
    options = {"methods": ["dsatur"], "workers": 0}
    tune("mine", "tuned.safetensors", model="model.best.zip", time_limit=0, split={"test": 0.5})
    for file in ("model.best.zip", "tuned.safetensors"):
        with pytest.raises(ValueError, match=r"--validation 0\.1 --test 0\.2 --split-seed 0"):
            benchmark("mine", model=file, split="test", test=0.5, **options)
    with pytest.raises(ValueError, match="on 3 of the 5 graphs"):
        benchmark(GraphSet("mine").part("test", test=0.5), methods=[LOMAC.load("tuned.safetensors")])
    assert "validated on" not in str(benchmark("mine", model="model.zip", split="test", test=0.2, **options))
    assert "trained or validated on 8 of these graphs" in str(benchmark("mine", model="model.zip", **options))


def test_a_benchmark_knows_the_graphs_that_a_rule_has_seen(bare_benchmarks):
    options = {"model": "rule.json", "methods": ["dsatur"], "workers": 0, "max_checks": 1000}
    train("--out", "rule.json", "--graphs", "mine", "--steps", "1", "--test", "0.2")
    assert "validated on" not in str(benchmark("mine", split="test", test=0.2, **options))
    with pytest.raises(ValueError, match=r"rule\.json was trained .* --test 0\.2 --split-seed 0"):
        benchmark("mine", split="test", test=0.8, **options)

    Path("mine").rename("earlier")
    Path("mine").mkdir()
    for seed in range(10, 20):
        nx.write_gml(nx.gnp_random_graph(25, 0.5, seed), f"mine/{seed}.gml")
    train("--out", "rule.json", "--steps", "2", "--resume")
    for folder in ("earlier", "mine"):
        assert "trained or validated on" in str(benchmark(folder, **options))


@pytest.mark.parametrize("name", LEARNED_BASELINES)
def test_a_baseline_file_plays_as_its_own_method(name, monkeypatch):
    monkeypatch.setattr("gym_gcp.benchmarks.running.jobs.EXACT_VERTICES", 0)
    file = shutil.copy(pretrained.FOLDER / f"{name}.safetensors", "own.safetensors")
    runs = benchmark("mine/0.gml", methods=[name], model=file, seeds=1, workers=0).runs.set_index("method")
    assert runs["status"].eq("ok").all() and runs["num_colors"]["trained"] == runs["num_colors"][name]
    named, unnamed = (
        CliRunner().invoke(app, ["color", "mine/0.gml", *options], catch_exceptions=False).stdout
        for options in (["--method", name], ["--model", file])
    )
    assert named and named == unnamed
    for as_lomac in (LOMAC.load, lambda file: color(nx.petersen_graph(), "lomac", model=file)):
        with pytest.raises(ValueError, match=f"own.safetensors is a model of {name}, not of lomac"):
            as_lomac(file)


def test_a_benchmark_knows_the_graphs_that_a_baseline_has_seen(monkeypatch):
    monkeypatch.setattr("gym_gcp.benchmarks.running.jobs.EXACT_VERTICES", 0)
    options = {"model": "eco.safetensors", "methods": ["dsatur"], "workers": 0}
    train("--method", "eco_dqn", "--out", "eco.safetensors", "--graphs", "mine", "--steps", "1", "--test", "0.2")
    assert "validated on" not in str(benchmark("mine", split="test", test=0.2, **options))
    Path("other").mkdir()
    for size in range(5, 15):
        nx.write_gml(nx.wheel_graph(size), f"other/{size}.gml")
    train("--out", "eco.safetensors", "--resume", "--steps", "2", "--graphs", "other")
    assert "trained or validated on 7 of these graphs" in str(benchmark("mine", **options))
    with pytest.raises(ValueError, match=r"eco\.safetensors was trained .* --test 0\.2 --split-seed 0"):
        benchmark("mine", split="test", test=0.8, **options)


@pytest.mark.parametrize(("second", "cause"), [("eco_dqn", "the same model"), ("mcss", "for eco_dqn and mcss")])
def test_only_different_models_of_one_method_are_seeds(second, cause):
    shutil.copy(pretrained.FOLDER / "eco_dqn.safetensors", "a.safetensors")
    shutil.copy(pretrained.FOLDER / f"{second}.safetensors", "b.safetensors")
    for options in ({"model": {"ours": "*.safetensors"}}, {"model": "*.safetensors", "pool": {"ours": "trained:*"}}):
        with pytest.raises(ValueError, match=f"are {cause}, so ours cannot pool them"):
            benchmark("mine", methods=["dsatur"], **options)
