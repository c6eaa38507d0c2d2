import gymnasium as gym
import networkx as nx
import numpy as np
import pytest
from helpers import CORNER_CASES, ONE_WAY, graphs, is_proper, play
from hypothesis import given
from hypothesis import strategies as st

from gym_gcp import as_graph, color, generate
from gym_gcp.agents import LOMAC
from gym_gcp.agents.decoding.decoder import Shortcuts, decode
from gym_gcp.solvers.core.result import verify

MODEL = LOMAC.pretrained(device="cpu")
NETWORK = MODEL.policy.q_net


def counts(colorings):
    return np.array([colors.max() + 1 for colors in colorings])


@given(
    st.lists(graphs(30), max_size=4),
    st.builds(Shortcuts, st.booleans(), st.booleans(), st.booleans(), st.sampled_from([0, 1, 24])),
    st.sampled_from([1, 3]),
)
def test_every_shortcut_gives_proper_colorings(originals, shortcuts, samples):
    batch = [as_graph(graph) for graph in originals]
    colors, chosen, *_ = decode(NETWORK, batch, samples, shortcuts=shortcuts)
    for graph, array, choices in zip(batch, colors, chosen, strict=True):
        assert verify(graph, array).tolist() == array.tolist()
        assert 0 <= choices <= graph.num_vertices


@pytest.mark.parametrize("rule", ["random", "first_fit"])
def test_without_shortcuts_decoding_is_playing_the_environment(rule):
    for graph in generate("er:n=30..90,p=0.1..0.4", 4):
        env = gym.make(ONE_WAY, graphs=graph, color_rule=rule)
        _, info = play(env, lambda observation: MODEL.predict(observation, deterministic=True)[0])
        assert info["coloring"].tolist() == MODEL.color(graph, reductions=False).array.tolist()


def test_a_list_is_colored_like_its_graphs_one_by_one():
    batch = [
        *CORNER_CASES.values(),
        nx.empty_graph(0),
        *(g.to_networkx() for g in generate("er:n=20..150,p=0.15", 120)),
    ]
    results = MODEL.color(batch)
    assert all(map(is_proper, batch, (result.colors for result in results), strict=True))
    same = [result.num_colors == color(graph, "lomac").num_colors for graph, result in zip(batch, results, strict=True)]
    assert np.mean(same) > 0.95  # rounding differs between batch shapes, and can break a tie


def test_samples_are_seeded_and_only_help():
    batch = generate("er:n=60,p=0.15", 60)
    one, many, again = (decode(NETWORK, batch, samples, seed=1).colors for samples in (1, 16, 16))
    assert (counts(many) <= counts(one)).all()
    assert counts(many).sum() < counts(one).sum()
    np.testing.assert_equal(many, again)


def test_the_shipped_policy_beats_rlf_and_dsatur():
    batch = generate("er:n=200,p=0.15", 30, seed=123)
    rivals = min(np.mean([color(graph, method).num_colors for graph in batch]) for method in ("dsatur", "rlf"))
    assert counts(decode(NETWORK, batch).colors).mean() < rivals - 0.2


def test_large_sparse_graphs_take_few_passes(monkeypatch):
    passes, scores = [], NETWORK.scores
    monkeypatch.setattr(NETWORK, "scores", lambda rows: passes.append(1) or scores(rows))
    (graph,) = generate("gnm:n=8000,m=40000", 1)
    assert MODEL.color(graph).num_colors <= color(graph, "dsatur").num_colors + 1
    assert len(passes) < 1000


def test_a_model_in_the_wrong_place_gets_advice():
    model, graph = LOMAC.pretrained(), nx.path_graph(3)
    for arguments in ({"method": model}, {"method": "lomac", "model": model}):
        with pytest.raises(ValueError, match="as_method"):
            color(graph, **arguments)
    with pytest.raises(ValueError, match="encoder_class needs model"):
        color(graph, "lomac", encoder_class="torch_geometric.nn.models:GIN")
