"""Training the learned baselines: seeds, checkpoints and resuming."""

import itertools
import signal

import pytest
import torch
from typer.testing import CliRunner

from gym_gcp import Interrupted, color, generate
from gym_gcp._utils.versioned_files import read_arrays
from gym_gcp.agents import model_files
from gym_gcp.agents.baselines.trainer import baseline_class, train_baseline
from gym_gcp.cli import app
from gym_gcp.registry import LEARNED_BASELINES

BASELINES = pytest.mark.parametrize("name", LEARNED_BASELINES)
GRAPHS = ["er:n=14,p=0.4", "ba:n=8,m=1"]  # only on the trees does an untrained SAT-DRL earn a reward


def weights(name, path):
    return torch.nn.utils.parameters_to_vector(baseline_class(name).load(path).parameters())


def interrupted(monkeypatch, name, out, after):
    """Start a run of 8 updates, and press Ctrl-C during the update ``after``."""
    clip, calls = torch.nn.utils.clip_grad_norm_, itertools.count(1)

    def clip_and_interrupt(*arguments, **options):
        if next(calls) == after:
            signal.raise_signal(signal.SIGINT)
        return clip(*arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(Interrupted) as interrupt:
        patch.setattr(torch.nn.utils, "clip_grad_norm_", clip_and_interrupt)
        train_baseline(name, out, GRAPHS, 8, 1, device="cpu")
    assert interrupt.value.result == after


@BASELINES
def test_training_is_seeded_and_its_file_is_used(name, tmp_path, monkeypatch):
    monkeypatch.setattr("gym_gcp.agents.baselines.mcss.ROLLOUT", 32)
    kind, files = baseline_class(name), (tmp_path / "a.safetensors", tmp_path / "b.safetensors")
    for out in files:
        arguments = [
            "train",
            "--method",
            name,
            "--steps",
            "12",
            *(f"--graphs={spec}" for spec in GRAPHS),
            "--out",
            str(out),
        ]
        result = CliRunner().invoke(app, [*arguments, "--device", "cpu"], catch_exceptions=False)
        assert "after 12 updates" in result.stdout
    assert torch.equal(*(weights(name, out) for out in files))
    assert not torch.equal(weights(name, out), torch.nn.utils.parameters_to_vector(kind.untrained(0).parameters()))
    (graph,) = generate("er:n=20,p=0.3", 1)
    budget = {"max_checks": 10**6}
    assert color(graph, name, model=out, **budget).colors == color(graph, kind.load(out).color, **budget).colors
    with pytest.raises(ValueError, match=f"is a model of {name}, not"):
        color(graph, "mcss" if name != "mcss" else "eco_dqn", model=out)


@pytest.mark.parametrize("name", ["gnn_gcp", "sat_drl"])
def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(name, tmp_path, monkeypatch):
    whole, broken = tmp_path / "whole.safetensors", tmp_path / "broken.safetensors"
    train_baseline(name, whole, GRAPHS, 8, 1, device="cpu")
    interrupted(monkeypatch, name, broken, 5)
    assert not torch.equal(weights(name, whole), weights(name, broken))
    assert train_baseline(name, broken, resume=True, device="cpu") == 8
    assert torch.equal(weights(name, whole), weights(name, broken))


@pytest.mark.parametrize("name", ["eco_dqn", "mcss"])
def test_a_run_that_must_play_again_keeps_its_optimizer_and_recipe(name, tmp_path, monkeypatch):
    monkeypatch.setattr("gym_gcp.agents.baselines.mcss.ROLLOUT", 32)
    interrupted(monkeypatch, name, out := tmp_path / "a.safetensors", 5)
    arguments = ["train", "--method", name, "--out", str(out), "--resume"]
    assert "after 8 updates" in CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
    header, arrays = read_arrays(out)
    assert header["recipe"].items() >= {"graphs": GRAPHS, "seed": 1, "budget": 8, "updates": 8}.items()
    assert {int(array) for key, array in arrays.items() if key.endswith(".step")} == {8}
    assert list(tmp_path.iterdir()) == [out]


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("sat_drl", {"seed": 0}, "began with the seed 3"),
        ("sat_drl", {"updates": 1}, "already made 2"),
        ("sat_drl", {"graphs": ["er:n=-1"]}, "er"),
        ("sat_drl", {"device": "nowhere"}, "cannot use device"),
        ("mcss", {}, "is a model of sat_drl, not of mcss"),
    ],
)
def test_what_resuming_cannot_honor_is_refused_and_changes_nothing(name, changes, message, tmp_path):
    train_baseline("sat_drl", out := tmp_path / "a.safetensors", GRAPHS, 2, 3)
    before = out.read_bytes()
    with pytest.raises(ValueError, match=message):
        train_baseline(name, out, resume=True, **changes)
    assert out.read_bytes() == before


def test_resuming_needs_a_file(tmp_path):
    with pytest.raises(FileNotFoundError, match="no such model file"):
        train_baseline("sat_drl", tmp_path / "a.safetensors", resume=True)


def test_bare_weights_train_on_with_their_own_design(tmp_path, caplog):
    kind, out = baseline_class("gnn_gcp"), tmp_path / "a.safetensors"
    recipe = {"graphs": GRAPHS, "updates": 10, "seed": 0, "cpu_seconds": 1}
    model_files.write_weights(out, kind.untrained(0), baseline="gnn_gcp", recipe=recipe)
    assert train_baseline("gnn_gcp", out, ["er:n=12,p=0.5"], 12, resume=True) == 12
    assert "the optimizer starts afresh" in caplog.text
    assert kind.load(out).design["rounds"] == 12
    assert read_arrays(out)[0]["recipe"]["graphs"] == ["er:n=12,p=0.5"]
