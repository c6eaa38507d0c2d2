import io
import json
import os
import pickle
import zipfile

import gymnasium as gym
import numpy as np
import pytest
import torch
from helpers import ONE_WAY
from stable_baselines3.common.env_util import make_vec_env

from gym_gcp import color, generate
from gym_gcp.agents import LOMAC, WarmupDecay

GRAPHS = generate("er:n=30,p=0.3", 5)


def trained(preset="default"):
    schedule = WarmupDecay(warmup=5, end=50)
    arguments = {"learning_starts": 50, "batch_size": 8, "learning_rate": schedule, "gamma": np.float32(0.5)}
    return LOMAC(
        "PseudonodePolicy", gym.make(ONE_WAY, graphs="er:n=12,p=0.3"), preset=preset, seed=0, **arguments
    ).learn(320)


def colorings(model):
    return [result.colors for result in model.color(GRAPHS)]


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_loaded_model_makes_the_very_same_next_update(preset, tmp_path, monkeypatch):
    model = trained(preset)
    model.save(tmp_path / "model", include=["replay_buffer"])
    for name in ("load", "loads", "Unpickler"):
        monkeypatch.delattr(pickle, name)
    loaded = LOMAC.load(tmp_path / "model")
    assert (loaded.settings, loaded.num_timesteps, loaded.exploration_rate) == (
        model.settings,
        320,
        model.exploration_rate,
    )
    loaded.set_logger(model.logger)
    for each in (model, loaded):
        torch.manual_seed(0)
        each.train(3, 8)
    np.testing.assert_equal(loaded.policy.parameters_to_vector(), model.policy.parameters_to_vector())


def test_resuming_on_another_size_continues_the_schedules(tmp_path):
    model = trained()
    model.save(tmp_path / "model.zip")
    resumed = LOMAC.load(tmp_path / "model.zip", make_vec_env(ONE_WAY, 4), batch_size=4)
    assert resumed.replay_buffer.size() == 0
    resumed.learn(160, reset_num_timesteps=False)
    assert (resumed.num_timesteps, resumed._n_updates, resumed.batch_size) == (480, model._n_updates + 10, 4)
    assert resumed.policy.optimizer.param_groups[0]["lr"] == pytest.approx(model.learning_rate(resumed._n_updates))
    assert resumed.exploration_rate == pytest.approx(model.exploration_final_eps)


def test_every_way_of_saving_gives_the_same_colorings(tmp_path):
    model, stream, other = trained(), io.BytesIO(), LOMAC("PseudonodePolicy", ONE_WAY)
    for place in (stream, tmp_path / "deep/er0.15", tmp_path / "weights.safetensors"):
        model.save(place)
        assert colorings(LOMAC.load(place)) == colorings(model)
    other.set_parameters(tmp_path / "deep/er0.15")
    assert colorings(other) == colorings(model)
    assert color(GRAPHS[0], "lomac", model=tmp_path / "deep/er0.15").colors == model.color(GRAPHS[0]).colors


def test_a_failed_save_leaves_the_last_checkpoint(tmp_path, monkeypatch):
    model = trained()
    model.save(tmp_path / "model")
    before = (tmp_path / "model.zip").read_bytes()

    def full_disk(_):
        raise OSError("no space left")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        model.learn(64).save(tmp_path / "model")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize("name", ["model.zip", "model.safetensors"])
@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:-9000] + b"x" * 9 + b[-8991:], pickle.dumps]
)
def test_a_corrupt_file_is_named(tmp_path, name, damage):
    path = tmp_path / name
    LOMAC("PseudonodePolicy", ONE_WAY).save(path)
    path.write_bytes(
        damage(path.read_bytes()).replace(b"PK\x05\x06", b"") if damage is pickle.dumps else damage(path.read_bytes())
    )
    with pytest.raises(ValueError, match=f"{name} is corrupt"):
        LOMAC.load(path)


@pytest.mark.parametrize("argument", ["seed", "verbose", "tensorboard_log", "stats_window_size"])
def test_a_stored_argument_of_the_wrong_type_is_blamed_on_the_file(tmp_path, argument):
    LOMAC("PseudonodePolicy", ONE_WAY).save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model.zip") as saved, zipfile.ZipFile(tmp_path / "edited.zip", "w") as edited:
        header = json.loads(saved.read("model.json"))
        header["arguments"][argument] = [1]
        for name in saved.namelist():
            edited.writestr(name, json.dumps(header) if name == "model.json" else saved.read(name))
    with pytest.raises(ValueError, match=rf"edited\.zip is corrupt .*: its {argument} is \[1\]"):
        LOMAC.load(tmp_path / "edited")


def test_missing_foreign_and_newer_files(tmp_path):
    with pytest.raises(FileNotFoundError, match="no such model file"):
        LOMAC.load(tmp_path / "absent")
    for member, message in (("data", "no entry 'model.json'"), ("model.json", "needs a newer gym-gcp")):
        with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
            archive.writestr(member, json.dumps({"format_version": 99}))
        with pytest.raises(ValueError, match=message):
            LOMAC.load(tmp_path / "other.zip")


def test_load_takes_sb3_s_arguments(tmp_path, capsys):
    model = trained()
    model.save(tmp_path / "model", include=["replay_buffer"])
    idiom = {"learning_rate": 0.0, "lr_schedule": lambda _: 0.0, "exploration_rate": 0.25, "buffer_size": 20}
    loaded = LOMAC.load(tmp_path / "model", ONE_WAY, "cpu", idiom, print_system_info=True, force_reset=True)
    assert (loaded.learning_rate, loaded.exploration_rate, loaded.replay_buffer.size()) == (0, 0.25, 20)
    assert loaded.replay_buffer.transitions[-1] == model.replay_buffer.transitions[model.replay_buffer.added - 1]
    assert capsys.readouterr().out.count("PyTorch") == 2
    with pytest.raises(ValueError, match="unknown argument 'gama'"):
        LOMAC.load(tmp_path / "model", custom_objects={"gama": 0.9})


def test_without_force_reset_the_episode_goes_on(tmp_path):
    env = gym.make(ONE_WAY, graphs="er:n=40,p=0.3")
    model = LOMAC("PseudonodePolicy", env, seed=0).learn(16)
    model.save(tmp_path / "model")
    for force_reset, colored in ((False, 32), (True, 16)):
        LOMAC.load(tmp_path / "model", model.env, force_reset=force_reset).learn(16, reset_num_timesteps=False)
        assert env.unwrapped.num_colored == colored


def test_overrides_are_honored_or_refused(tmp_path):
    trained().save(tmp_path / "model")
    draws = [LOMAC.load(tmp_path / "model", **given)._generator.random() for given in ({}, {"seed": 0}, {"seed": 7})]
    assert draws[0] == draws[1] != draws[2]
    longer = LOMAC.load(tmp_path / "model", ONE_WAY, exploration_fraction=1.0)
    assert longer._exploration_steps == 320
    with pytest.raises(ValueError, match="takes no preset"):
        LOMAC.load(tmp_path / "model", preset="paper")
    with pytest.raises(ValueError, match="do not fit"):
        LOMAC.load(tmp_path / "model", policy_kwargs={"hops": 1})
