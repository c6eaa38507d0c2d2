import pytest

from gym_gcp import GraphSet, generate
from gym_gcp.agents.validation.held_out import draw_validation, hold_out
from gym_gcp.benchmarks.running.suites import EVALUATION_STREAM
from gym_gcp.envs.source import parse_graphs
from gym_gcp.graphs.splitting import fingerprint

SPEC = "er:n=20,p=0.3"
GRAPHS = generate(SPEC, 30)


def test_each_set_keeps_its_own_test_part_and_a_shared_graph_is_held_back():
    sets = [GraphSet(GRAPHS[:20]), GraphSet(GRAPHS[5:])]
    parts = hold_out(sets, {"test": 0.3})
    assert parts.test == [graph for own in sets for graph in own.part("test", test=0.3)]
    train, validation, test = map(set, parts)
    assert len(train) + len(validation) + len(test) == len(train | validation | test) == 30


def test_single_graphs_are_split_only_on_request():
    assert hold_out(GRAPHS, {}) == (GRAPHS, [], []) and hold_out(GRAPHS, {}).digest() == ""
    assert hold_out(GRAPHS, {"seed": 0}) == tuple(map(list, GraphSet(GRAPHS).split()))


def test_a_repeated_set_weighs_more_in_training_only():
    graphs = GraphSet(GRAPHS)
    assert list(map(len, hold_out([graphs, SPEC, graphs], {}))) == [49, 3, 3]


@pytest.mark.parametrize(("split", "message"), [({"seed": 1}, "needs none"), ({"share": 1}, "unknown split field")])
def test_a_split_that_cannot_apply_is_refused(split, message):
    with pytest.raises(ValueError, match=message):
        hold_out(SPEC, split)


def test_a_spec_validates_on_graphs_of_neither_a_benchmark_nor_a_small_seed():
    drawn = set(map(fingerprint, draw_validation(parse_graphs([SPEC, SPEC]))))
    others = [
        graph for seed in range(5) for base in (0, EVALUATION_STREAM) for graph in generate(SPEC, 99, base + seed)
    ]
    assert len(drawn) == 200 and drawn.isdisjoint(map(fingerprint, others))
    assert len(draw_validation(parse_graphs("er:n=600,p=0.2"))) == 10
