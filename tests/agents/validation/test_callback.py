import csv
import errno
import os

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, PPO
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import VecNormalize

from gym_gcp import color, generate
from gym_gcp.agents import LOMAC, MaskablePseudonodePolicy, PseudonodeActorCriticPolicy, ValidationCallback
from gym_gcp.wrappers import as_method, flat_box, make_sb3_vec

ONE_WAY, SPEC = "GraphColoring-OneWay-v0", "er:n=10..14,p=0.5"
LARGER = generate("er:n=16..24,p=0.5", 4)
ON_POLICY = {"n_steps": 16, "seed": 0, "device": "cpu"}
MODELS = {
    "lomac": lambda env: LOMAC("PseudonodePolicy", env, seed=0, device="cpu", learning_starts=16),
    "ppo": lambda env: PPO(PseudonodeActorCriticPolicy, env, batch_size=16, n_epochs=1, **ON_POLICY),
    "a2c": lambda env: A2C(PseudonodeActorCriticPolicy, env, **ON_POLICY),
    "maskable": lambda env: MaskablePPO(MaskablePseudonodePolicy, env, batch_size=16, n_epochs=1, **ON_POLICY),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def new_model(name, envs=1):
    return MODELS[name](gym.make(ONE_WAY, graphs=SPEC) if envs == 1 else make_sb3_vec(ONE_WAY, envs, graphs=SPEC))


def weights(model):
    return torch.cat([value.flatten() for value in model.policy.parameters()]).detach().clone()


@pytest.mark.parametrize(("envs", "reductions"), [(1, True), (2, False)])
@pytest.mark.parametrize("name", MODELS)
def test_it_keeps_the_best_and_leaves_the_training_as_it_was(name, envs, reductions):
    expected = weights(new_model(name, envs).learn(64))
    validation, model = ValidationCallback(LARGER, "best", every=32, reductions=reductions), new_model(name, envs)
    model.set_logger(configure(".", ["csv"]))
    assert torch.equal(weights(model.learn(64, validation)), expected)
    steps, scores = zip(*validation.history, strict=True)
    assert steps == (0, 32, 64) and validation.best_colors == min(scores)
    best = type(model).load("best.zip", device="cpu")
    method = as_method(best, reductions=reductions)
    assert best.num_timesteps == validation.best_timesteps
    assert np.mean([color(graph, method).num_colors for graph in LARGER]) == validation.best_colors
    with open("progress.csv") as file:  # noqa: PTH123
        logged = [float(row["validation/colors"]) for row in csv.DictReader(file) if row["validation/colors"]]
    assert logged == list(scores)


@pytest.mark.parametrize("name", ["lomac", "a2c"])
def test_resuming_has_to_beat_the_file(name, monkeypatch, tmp_path):
    first = new_model(name).learn(32)
    first.save("best.zip")
    stored, written = weights(first), (tmp_path / "best.zip").read_bytes()
    monkeypatch.setattr(
        ValidationCallback, "_counts", lambda own: np.full(4, 3 if torch.equal(weights(own.model), stored) else 5)
    )
    validation = ValidationCallback(LARGER, "best", resume=True)
    new_model(name).learn(16, validation)
    assert (validation.best_colors, validation.best_timesteps, validation.history) == (3, 32, [(0, 5), (16, 5)])
    assert (tmp_path / "best.zip").read_bytes() == written
    new_model(name).learn(16, ValidationCallback(LARGER, "best"))
    assert (tmp_path / "best.1.zip").read_bytes() == written != (tmp_path / "best.zip").read_bytes()


@pytest.mark.parametrize("name", ["lomac", "a2c"])
def test_a_damaged_file_is_not_resumed_and_a_full_disk_leaves_the_best(name, monkeypatch, tmp_path):
    (path := tmp_path / "best.zip").write_text("damaged")
    with pytest.raises(ValueError, match="corrupt"):
        new_model(name).learn(16, ValidationCallback(LARGER, path, resume=True))
    assert path.read_text() == "damaged"
    new_model(name).learn(16, validation := ValidationCallback(LARGER, path))
    written, validation.best_colors = path.read_bytes(), 99

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        validation.validate()
    assert (path.read_bytes(), validation.best_colors) == (written, 99)


@pytest.mark.parametrize("reductions", [True, False])
def test_a_stock_policy_plays_at_its_own_capacity_and_pays_for_invalid_actions(reductions):
    graphs = generate("er:n=12,p=0.6", 3)
    for algorithm in (PPO, MaskablePPO):
        envs = make_sb3_vec(ONE_WAY, 2, [flat_box], graphs=SPEC, edges=False)
        model = algorithm("MlpPolicy", envs, batch_size=16, n_epochs=1, **ON_POLICY)
        model.learn(32, validation := ValidationCallback(graphs, wrappers=[flat_box], reductions=reductions))
        assert (validation.best_colors < 8) == (algorithm is MaskablePPO)


def test_lomac_on_the_conventional_environment():
    model = MODELS["lomac"](gym.make("GraphColoring-Conventional-v0", graphs=SPEC))
    model.learn(16, validation := ValidationCallback(LARGER))
    assert validation.history[-1][1] == np.mean([own.num_colors for own in model.color(LARGER)])


@pytest.mark.parametrize(
    ("env", "graphs", "message"),
    [
        (lambda: gym.make(ONE_WAY, graphs=SPEC), LARGER, "over the capacity"),
        (lambda: flat_box(gym.make(ONE_WAY, graphs=SPEC)), SPEC, "pass its wrappers"),
        (lambda: flat_box(gym.make("GraphColoring-Repair-v0")), SPEC, "only if it trains on"),
        (lambda: gym.make("CartPole-v1"), SPEC, "only if it trains on"),
        (lambda: VecNormalize(make_sb3_vec(ONE_WAY, 1, [flat_box])), SPEC, "VecNormalize"),
    ],
)
def test_a_model_that_cannot_play_the_graphs_is_refused_at_once(env, graphs, message, tmp_path):
    (tmp_path / "best.zip").write_text("earlier")
    env = env()
    model = A2C("MultiInputPolicy" if isinstance(env.observation_space, gym.spaces.Dict) else "MlpPolicy", env)
    with pytest.raises(ValueError, match=message):
        model.learn(16, ValidationCallback(graphs, "best"))
    assert (model.num_timesteps, (tmp_path / "best.zip").read_text()) == (0, "earlier")


@pytest.mark.parametrize(
    ("graphs", "arguments", "message"),
    [
        (lambda generator: LARGER[0], {}, "no function"),
        (LARGER, {"count": 3}, "only to specs"),
        (SPEC, {"every": 0}, "every must be"),
        (SPEC, {"resume": True}, "needs the path"),
    ],
)
def test_bad_arguments(graphs, arguments, message):
    with pytest.raises(ValueError, match=message):
        ValidationCallback(graphs, **arguments)
