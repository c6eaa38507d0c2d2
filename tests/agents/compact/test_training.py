import numpy as np
import pytest

from gym_gcp import color, generate
from gym_gcp.agents import LOMAC
from gym_gcp.agents.compact.choice import CompactNetworks
from gym_gcp.agents.compact.survey import NUM_GRAPH_FEATURES
from gym_gcp.agents.compact.training import colors_used
from gym_gcp.agents.compact.ways import Way
from gym_gcp.agents.lomac.training import train
from gym_gcp.benchmarks.running import controls

SPEC = "planted:n=120,k=4,p=0.12"
STAGE = {"generations": {"vertices": 300}, "vertices": {SPEC: 20}, "examples": {SPEC: 10}}


def test_the_choice_follows_the_mean_gain_and_not_the_most_wins():
    generator, player = np.random.default_rng(0), CompactNetworks()
    features = np.zeros((400, NUM_GRAPH_FEATURES))
    features[:, 0] = generator.choice([-1, 1], 400)
    possible, costs = np.ones((400, len(Way)), bool), np.zeros((400, len(Way)))
    assert not player.choose(features, possible).any()
    costs[:, Way.VERTICES] = features[:, 0] * generator.choice([-0.1, 0.01, 0.01], 400)
    costs[:, Way.BELIEFS] = np.where(np.arange(400) % 2, np.nan, -0.01)
    player.fit_choice(features, costs)
    assert (
        player.choose(features, possible).tolist() == np.where(features[:, 0] > 0, Way.VERTICES, Way.BELIEFS).tolist()
    )
    possible[:, Way.BELIEFS] = False
    assert player.choose(features, possible).tolist() == (features[:, 0] > 0).tolist()


def test_a_recipe_trains_the_second_way_and_its_file_keeps_it(tmp_path):
    recipe = {"steps": 1, "agent": {"policy_kwargs": {"compact": True}}, "compact": STAGE}
    model, fresh = train(tmp_path / "model.zip", recipe, device="cpu"), generate(SPEC, 20, 1)
    untrained = LOMAC("PseudonodePolicy", None, seed=0, policy_kwargs={"compact": True}).policy.q_net
    trained = colors_used(model.policy.q_net, fresh, Way.VERTICES)
    assert trained.mean() < colors_used(untrained, fresh, Way.VERTICES).mean() - 0.5
    assert (
        colors_used(LOMAC.load(tmp_path / "model.zip").policy.q_net, fresh, Way.VERTICES).tolist() == trained.tolist()
    )


def test_the_second_stage_needs_its_network(tmp_path):
    with pytest.raises(ValueError, match=r"needs policy_kwargs\.compact"):
        train(tmp_path / "model.zip", {"steps": 1, "compact": STAGE})
    with pytest.raises(ValueError, match="needs the class view"):
        LOMAC("PseudonodePolicy", None, policy_kwargs={"compact": True, "view": "graph"})


@pytest.mark.parametrize(
    ("spec", "way", "other"),
    [
        ("ba:n=2000,m=7", controls.by_vertices, controls.by_pseudonodes),
        ("lattice:rows=40,columns=40", controls.by_vertices, controls.by_pseudonodes),
        ("er:n=900,p=0.3", controls.by_beliefs, controls.by_vertices),
    ],
)
def test_the_shipped_policy_chooses_the_better_way(spec, way, other):
    (graph,) = generate(spec, 1, 3)
    chosen = color(graph, "lomac")
    assert chosen.colors == color(graph, way).colors
    assert chosen.num_colors < color(graph, other).num_colors


def test_a_batch_with_both_ways_gives_what_each_graph_gets_alone():
    model = LOMAC.pretrained("GraphColoring-OneWay-v0")
    graphs = generate("ba:n=2000,m=7", 1) + generate("er:n=90,p=0.3", 1)
    assert [result.colors for result in model.color(graphs)] == [model.color(graph).colors for graph in graphs]
    assert (model.exploration_initial_eps, model.learning_starts, model.learning_rate) == (0.05, 0, 2e-4)
