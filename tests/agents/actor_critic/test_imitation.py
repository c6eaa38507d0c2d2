import gymnasium as gym
import networkx as nx
import numpy as np
import pytest
import torch

from gym_gcp import color, generate
from gym_gcp.agents import PseudonodeActorCritic, actions_for_coloring
from gym_gcp.agents.actor_critic.module import FORBIDDEN

SPECS = ["er:n=1..30,p=0..0.9", "er:n=40,p=0.15", "ba:n=30,m=3", "er:n=130,p=0.2"]


@pytest.mark.parametrize("method", ["dsatur", "tabucol", "one color each"])
@pytest.mark.parametrize("spec", SPECS)
def test_no_action_is_masked_and_no_color_is_added(spec, method):
    network = PseudonodeActorCritic()
    for graph in generate(spec, 1 if spec is SPECS[-1] else 8):
        colors = np.arange(graph.num_vertices)
        if method != "one color each":
            colors = color(graph, method, **{"max_checks": 10**5} if method == "tabucol" else {}).array
        actions, env = actions_for_coloring(graph, colors), gym.make("GraphColoring-OneWay-v0", graphs=graph)
        steps = [env.reset(seed=0), *map(env.step, actions)]
        with torch.no_grad():
            logits = network({key: np.stack([step[0][key] for step in steps[:-1]]) for key in steps[0][0]})[0]
        assert (logits[range(len(actions)), actions] > FORBIDDEN / 2).all()
        assert sorted(actions) == list(range(graph.num_vertices))
        assert steps[-1][4]["num_colors"] <= len(set(colors))


def test_a_coloring_may_be_a_result_or_a_mapping():
    result = color(graph := nx.les_miserables_graph(), "dsatur")
    expected = actions_for_coloring(graph, result.array)
    assert actions_for_coloring(graph, result) == actions_for_coloring(graph, result.colors) == expected


@pytest.mark.parametrize(
    ("coloring", "message"), [([0, 0, 1], "both have color"), ([0, 1], "one per vertex"), ({0: 0, 1: 1}, "vertex 2")]
)
def test_a_bad_coloring_is_refused(coloring, message):
    with pytest.raises(ValueError, match=message):
        actions_for_coloring(nx.path_graph(3), coloring)
