import networkx as nx
import numpy as np
import pytest

from gym_gcp import color, generate, min_conflicts
from gym_gcp.agents import LOMAC
from gym_gcp.agents.decoding.beam import heaviest_class
from gym_gcp.agents.views.classes import empty_classes, open_class


@pytest.mark.parametrize("seed", range(4))
def test_a_beam_that_holds_everything_finds_the_heaviest_class(seed):
    (graph,), classes = generate("er:n=14,p=0.4", 1, seed), empty_classes(14)
    open_class(graph.indptr.copy(), graph.indices.copy(), np.ones(14, bool), classes)
    candidates = [sorted(own) for own in nx.find_cliques(nx.complement(graph.to_networkx()))]
    found = np.flatnonzero(heaviest_class(LOMAC.pretrained(device="cpu").policy.q_net, graph, 1000, lambda: None))
    assert found.tolist() in candidates
    assert classes.weight[found].sum() == pytest.approx(max(classes.weight[own].sum() for own in candidates))


@pytest.mark.parametrize("spec", ["er:n=130,p=0.5", "er:n=600,p=0.5", "segments:n=1000,length=0.8"])
def test_more_work_gives_fewer_colors_and_checks_make_it_repeatable(spec):
    (graph,) = generate(spec, 1, 2)
    first, second = (color(graph, "lomac_anytime", max_checks=6_000_000) for _ in range(2))
    assert first.colors == second.colors and first.num_colors < color(graph, "lomac").num_colors


def test_only_a_time_limit_makes_lomac_go_on():
    (graph,) = generate("er:n=200,p=0.5", 1)
    once = color(graph, "lomac")
    assert color(graph, "lomac", 0).num_colors == once.num_colors and not once.checks
    goal = once.num_colors - 1
    assert color(graph, "lomac", 600, target=goal).num_colors <= goal
    assert min_conflicts(graph, goal, "lomac", 600).conflicts == 0


@pytest.mark.parametrize("graph", [nx.empty_graph(0), nx.empty_graph(3), nx.path_graph(4), nx.complete_graph(5)])
@pytest.mark.parametrize("reductions", [True, False])
def test_graphs_with_nothing_to_improve(graph, reductions):
    result = color(graph, "lomac_anytime", max_checks=1000, reductions=reductions)
    assert result.num_colors == color(graph).num_colors
