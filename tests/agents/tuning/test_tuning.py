import networkx as nx
import numpy as np
import pytest
from typer.testing import CliRunner

from gym_gcp import GraphSet, Interrupted, color, generate
from gym_gcp.agents import LOMAC, tune
from gym_gcp.agents.compact.ways import Way
from gym_gcp.agents.tuning import tuning
from gym_gcp.agents.tuning.keeper import Keeper
from gym_gcp.agents.tuning.splitting import small_enough, split_graphs
from gym_gcp.cli import app


def total(graphs, model=None):
    return sum(color(graph, "lomac", model=model).num_colors for graph in graphs)


def untrained():
    return LOMAC("PseudonodePolicy", None, seed=0, device="cpu", policy_kwargs={"hops": 4, "compact": True})


@pytest.mark.parametrize("split", [{}, {"validation": 0.25, "seed": 3}])
def test_the_split_is_that_of_a_graph_set(split):
    graphs = generate("er:n=20,p=0.3", 8) + generate("er:n=20,p=0.3", 8)
    train, validation, _ = GraphSet(graphs).split(**split)
    assert split_graphs(graphs, split, np.random.default_rng(0)) == (list(train), list(validation))


def test_a_spec_gives_other_graphs_for_validation():
    sides = split_graphs("er:n=20,p=0.3", {}, np.random.default_rng(0))
    assert list(map(len, sides)) == [90, 30] and len({own.indices.tobytes() for side in sides for own in side}) == 120


def test_a_large_graph_is_trained_on_in_pieces():
    graphs = generate("er:n=20,p=0.3", 1) + generate("er:n=300,p=0.5", 1)
    small, *pieces = small_enough(graphs, 2000, np.random.default_rng(0))
    assert small is graphs[0] and len(pieces) > 1 and all(1000 < piece.num_edges < 4000 for piece in pieces)


@pytest.mark.parametrize(("way", "spec"), [(Way.PSEUDONODES, "er:n=120,p=0.3"), (Way.VERTICES, "ba:n=600,m=7")])
def test_the_file_takes_better_weights_and_never_worse_ones(tmp_path, way, spec):
    graphs, out, bad = generate(spec, 4), tmp_path / "best.safetensors", untrained().policy.q_net
    bad.compact.set_weights(Way.BELIEFS, np.nan * bad.compact.weights(Way.BELIEFS))
    keeper = Keeper(bad, graphs, out)
    before = total(graphs, out)
    keeper.consider(LOMAC.pretrained(device="cpu").policy.q_net, way)
    written = out.read_bytes()
    assert total(graphs, out) == np.ceil(keeper.kept).sum() < before
    keeper.consider(bad, way)
    assert out.read_bytes() == written


@pytest.mark.parametrize("way", list(Way))
def test_each_way_trains_and_ctrl_c_leaves_the_best_in_the_file(tmp_path, monkeypatch, way):
    seen = []

    def consider(keeper, network, own_way):
        if own_way is way:
            seen.append((network.compact.weights(way) if way else network.advantage.weight).sum().item())
        if len(set(seen)) > 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(Keeper, "consider", consider)
    monkeypatch.setattr(tuning, "_HOPELESS", 1)
    monkeypatch.setattr(tuning._Stage, "progress", property(lambda stage: 0.5 if stage._way is way else 1))
    monkeypatch.setattr(tuning, "_TRAINING_PER_CHECK", 0)
    graphs = generate("er:n=60,p=0.3", 8)
    with pytest.raises(Interrupted) as interrupt:
        tune(graphs, tmp_path / "tuned.safetensors", time_limit=0, device="cpu")
    assert interrupt.value.result.after <= interrupt.value.result.before
    assert total(graphs, tmp_path / "tuned.safetensors") > 0


def test_the_command_reads_a_folder_and_keeps_an_earlier_file(tmp_path):
    (tmp_path / "graphs/more").mkdir(parents=True)
    (tmp_path / "graphs/.DS_Store").write_bytes(b"\0\1")
    for index, graph in enumerate(generate("er:n=50,p=0.3", 4)):
        nx.write_gml(graph.to_networkx(), tmp_path / ("graphs/more" if index else "graphs") / f"{index}.gml")
    (out := tmp_path / "tuned.safetensors").write_text("earlier")
    answer = CliRunner().invoke(app, ["tune", str(tmp_path / "graphs"), "--out", str(out), "--time-limit", "0.2"])
    assert answer.exit_code == 0 and "on 1 validation graphs" in answer.stdout and "on 2 others" in answer.stdout
    assert (tmp_path / "tuned.1.safetensors").read_text() == "earlier"
    assert color(nx.petersen_graph(), "lomac", model=out).num_colors == 3


@pytest.mark.parametrize(
    ("graphs", "name", "message"),
    [
        ([nx.petersen_graph()] * 2, "a.safetensors", "too few different graphs"),
        ("er:n=30,p=0.3", "a.zip", "must be a .safetensors file"),
        (lambda generator: nx.path_graph(3), "a.safetensors", "no functions"),
    ],
)
def test_bad_arguments_leave_the_output_alone(tmp_path, graphs, name, message):
    (tmp_path / name).write_text("earlier")
    with pytest.raises(ValueError, match=message):
        tune(graphs, tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("stray", ["notes.txt", "colors.csv"])
def test_a_stray_file_is_not_taken_for_a_graph(tmp_path, stray):
    for size in (3, 4):
        (tmp_path / f"{size}.col").write_text(f"p edge {size} 1\ne 1 2\n")
    (tmp_path / stray).write_text("my graphs\n")
    with pytest.raises(ValueError, match=f"{stray} does not end in '.col'"):
        tune(tmp_path, tmp_path / "out.safetensors", time_limit=0)


@pytest.mark.parametrize(("share", "message"), [(0, "to validate on"), (1, "no graphs to train on")])
def test_a_split_with_an_empty_side_is_refused(tmp_path, share, message):
    with pytest.raises(ValueError, match=message):
        tune(generate("er:n=10,p=0.5", 5), tmp_path / "out.safetensors", time_limit=0, split={"validation": share})
