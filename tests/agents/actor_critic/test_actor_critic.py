from pathlib import Path

import gymnasium as gym
import networkx as nx
import numpy as np
import pytest
import torch
from helpers import CORNER_CASES, ONE_WAY, is_proper, play
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, PPO

from gym_gcp import color
from gym_gcp.agents import MaskablePseudonodePolicy, PseudonodeActorCritic, PseudonodeActorCriticPolicy
from gym_gcp.wrappers import as_method, make_sb3_vec, record_colors

VIEWS = pytest.mark.parametrize("view", ["class", "graph"])


@VIEWS
@pytest.mark.parametrize(
    ("algorithm", "policy"),
    [(PPO, PseudonodeActorCriticPolicy), (A2C, PseudonodeActorCriticPolicy), (MaskablePPO, MaskablePseudonodePolicy)],
)
def test_it_trains_saves_and_colors_any_size(algorithm, policy, view, tmp_path):
    envs = make_sb3_vec(ONE_WAY, 4, [record_colors], graphs="er:n=1..12,p=0.4")
    model = algorithm(policy, envs, n_steps=16, seed=0, device="cpu", policy_kwargs={"view": view, "hops": 1})
    before, invalid = model.policy.network.actor.weight.clone(), []
    model.learn(128, lambda seen, _: invalid.extend(info.get("invalid_actions", 0) for info in seen["infos"]) or True)
    assert not torch.equal(before, model.policy.network.actor.weight)
    assert set(invalid) == {0}
    model.save(tmp_path / "model")
    graph = nx.gnp_random_graph(60, 0.2, seed=0)
    colors = color(graph, as_method(model)).colors
    assert is_proper(graph, colors)
    assert color(graph, as_method(algorithm.load(tmp_path / "model", device="cpu"))).colors == colors


@VIEWS
@pytest.mark.parametrize("graph", CORNER_CASES.values(), ids=CORNER_CASES)
def test_sampling_is_always_legal(view, graph):
    network = PseudonodeActorCritic(view=view, hops=1)

    def act(observation):
        logits, values = network({key: part[None] for key, part in observation.items()})
        assert values.isfinite().all()
        assert logits.softmax(1)[0, observation["action_mask"] == 0].sum() == 0
        return int(torch.distributions.Categorical(logits=logits).sample())

    assert is_proper(
        graph,
        dict(zip(graph, play(gym.make(ONE_WAY, graphs=graph, max_vertices=160), act)[1]["coloring"], strict=False)),
    )


@VIEWS
def test_a_batch_gives_what_each_observation_gives_alone(view):
    envs, network = gym.make_vec(ONE_WAY, 6, graphs="er:n=4..30,p=0.3"), PseudonodeActorCritic(view=view)
    observation, _ = envs.reset(seed=0)
    for _ in range(12):
        together = network(observation)
        alone = [network({key: part[[index]] for key, part in observation.items()}) for index in range(6)]
        torch.testing.assert_close(together, tuple(map(torch.cat, zip(*alone, strict=True))), atol=1e-4, rtol=1e-4)
        observation = envs.step(together[0].argmax(1).numpy())[0]


def test_the_caller_s_mask_wins():
    model, env = MaskablePPO(MaskablePseudonodePolicy, gym.make(ONE_WAY)), gym.make(ONE_WAY, graphs=nx.path_graph(4))
    env.reset()
    observation = env.step(0)[0]
    assert model.predict(observation, deterministic=True)[0] in (2, 3)
    assert model.predict(observation, action_masks=np.array([0, 1, 0, 0]))[0] == 1


def test_a_damaged_observation_is_refused():
    observation = gym.make_vec(ONE_WAY, 1).reset()[0]
    observation["edges"][0, 0, 1] = 40
    with pytest.raises(ValueError, match="names a vertex"):
        PseudonodeActorCritic()(observation)


def test_ppo_improves_the_policy():
    envs = make_sb3_vec(ONE_WAY, 32, graphs="er:n=16,p=0.35", color_rule="first_fit")
    arguments = {"n_steps": 16, "batch_size": 128, "n_epochs": 2, "learning_rate": 3e-3, "gamma": 1.0, "seed": 0}
    network = {"view": "graph", "gamma": 1.0, "hops": 1, "pseudonodes": 0}
    model = PPO(PseudonodeActorCriticPolicy, envs, device="cpu", policy_kwargs=network, **arguments)

    def sampled_colors():
        games = gym.make_vec(ONE_WAY, 500, graphs="er:n=16,p=0.35", color_rule="first_fit")
        observation, _ = games.reset(seed=1000)
        for _ in range(16):
            observation, _, _, _, info = games.step(model.predict(observation)[0])
        return info["num_colors"].mean()

    before = sampled_colors()
    model.learn(20_000)
    assert sampled_colors() < before - 0.25


@pytest.mark.parametrize(
    "settings",
    [{"dueling": False, "view": "graph"}, {"color_weight": 3}, {"compact": True}, {"temperature": 1, "view": "graph"}],
)
def test_the_settings_of_a_q_network_are_refused(settings):
    for algorithm, policy in (PPO, PseudonodeActorCriticPolicy), (MaskablePPO, MaskablePseudonodePolicy):
        with pytest.raises(ValueError, match=f"remove {next(iter(settings))}: "):
            algorithm(policy, ONE_WAY, policy_kwargs=settings)


@pytest.mark.parametrize(("algorithm", "file"), [(PPO, "ppo.zip"), (MaskablePPO, "maskable_ppo.zip")])
def test_a_stored_model_with_such_settings_still_opens(algorithm, file, tmp_path):
    model = algorithm.load(Path(__file__).parents[1] / "model_files/format_1" / file, device="cpu")
    for stored in model.policy_kwargs, model.policy._arguments:
        stored.update(dueling=True, color_weight=3.0)
    model.save(tmp_path / "model.zip")
    model.policy.save(tmp_path / "policy.pt")
    for policy in algorithm.load(tmp_path / "model.zip").policy, MaskablePseudonodePolicy.load(tmp_path / "policy.pt"):
        assert torch.equal(policy.network.actor.weight.cpu(), model.policy.network.actor.weight)
