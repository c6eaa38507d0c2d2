"""A benchmark knows the graphs that a model has seen in Python."""

import gymnasium as gym
import pytest
from helpers import CONVENTIONAL, ONE_WAY
from stable_baselines3 import A2C

from gym_gcp import GraphSet, generate
from gym_gcp.agents import LOMAC, PseudonodeActorCriticPolicy, ValidationCallback
from gym_gcp.benchmarks import benchmark
from gym_gcp.graphs.seen import count_seen
from gym_gcp.wrappers import as_method, make_sb3_vec, size_curriculum

SPEC = "gnm:n=10,m=20"
GRAPHS = GraphSet(generate(SPEC, 10, seed=5))
TRAIN, VALIDATION, TEST = GRAPHS.split(0.2, 0.3)


def new_model(env):
    return LOMAC("PseudonodePolicy", env, policy_kwargs={"hops": 1}, seed=0)


def trained_on(model):
    return count_seen(model.notes, GRAPHS, ["train"])


def test_the_record_survives_saving_and_further_training(tmp_path):
    model = new_model(gym.make(ONE_WAY, graphs=GRAPHS)).learn(1)
    model.save(tmp_path / "first.safetensors")
    later = LOMAC.load(tmp_path / "first.safetensors", make_sb3_vec(graphs=SPEC)).learn(30)
    later.save(tmp_path / "second.zip")
    assert later.notes == model.notes
    for method in (model, as_method(model), tmp_path / "second.zip"):
        with pytest.raises(ValueError, match=r"on 3 of the 3 graphs .* GraphSet\.split"):
            benchmark(TEST, methods={"ours": method})
    model.save_replay_buffer(tmp_path / "buffer.zip")
    with_weights, with_episodes = new_model(None), new_model(None)
    with_weights.set_parameters(tmp_path / "second.zip")
    with_episodes.load_replay_buffer(tmp_path / "buffer.zip")
    assert trained_on(with_weights) == trained_on(with_episodes) == len(GRAPHS)


def test_graphs_that_come_later_are_recorded():
    stages = [SPEC, TEST]
    model = new_model(size_curriculum(gym.make(ONE_WAY, graphs=SPEC), stages, episodes=1)).learn(11)
    assert trained_on(model) == len(model.notes["seen"]["train"]) == len(TEST)
    model.set_env(make_sb3_vec(graphs=lambda _: TRAIN[0], max_vertices=12, max_edges=30))
    assert trained_on(model.learn(1)) == len(TEST) + 1
    model = new_model(make_sb3_vec(CONVENTIONAL, graphs=SPEC, max_vertices=12))
    model.env.set_options({"graph": TRAIN[0]})
    assert trained_on(model.learn(1)) == 1


@pytest.mark.parametrize("new", [new_model, lambda env: A2C(PseudonodeActorCriticPolicy, env, seed=0, device="cpu")])
def test_the_best_model_knows_its_training_and_validation_graphs(new, tmp_path):
    model = new(make_sb3_vec(graphs=TRAIN)).learn(1, ValidationCallback(VALIDATION, tmp_path / "best.zip"))
    best = type(model).load(tmp_path / "best.zip")
    assert (trained_on(best), count_seen(best.notes, GRAPHS, ["validation"])) == (len(TRAIN), len(VALIDATION))
    with pytest.raises(ValueError, match="on 2 of the 5 graphs"):
        benchmark(GRAPHS, methods=[best], split="test", test=0.5)
