"""Training runs as ``gym-gcp train`` makes them: from a recipe, checkpointed and resumable."""

import logging
import math
import time
import tomllib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from gym_gcp._numba.ahead import compiling_ahead
from gym_gcp._utils.atomic import set_aside
from gym_gcp._utils.checks import check_integer
from gym_gcp._utils.interrupts import Interrupted
from gym_gcp._utils.progress import progress_bar
from gym_gcp.agents import model_files, pretrained
from gym_gcp.agents.compact.training import CompactRecipe, train_compact
from gym_gcp.agents.lomac.algorithm import LOMAC
from gym_gcp.agents.lomac.settings import build
from gym_gcp.agents.validation.callback import ValidationCallback
from gym_gcp.agents.validation.held_out import Parts, draw_validation, hold_out, resumed_reading
from gym_gcp.envs.base import DEFAULT_GRAPHS
from gym_gcp.graphs.graph import Graph
from gym_gcp.graphs.seen import add_seen
from gym_gcp.wrappers.sb3 import make_sb3_vec

SHIPPED_RECIPES = ("pretrained", "paper", "paper_larger", "gpu")
_MOST_TRAINING_GRAPHS_SCORED = 200
_REHEARSALS = [f"gym_gcp.agents.views.rehearsals:{name}_classes" for name in ("opening", "filling", "replaying")]
_LOG = logging.getLogger("gym_gcp")


@dataclass(frozen=True)
class Recipe:
    """A training run.

    Attributes:
        graphs: Specs or paths, of which each episode picks one. A table gives each a count.
        steps: Environment steps in all.
        envs: Environments that step together.
        split: The arguments of `GraphSet.split`, for the graphs of folders and patterns.
        reading: Options of `read_graph`, for every file.
        agent: Arguments of `LOMAC`.
        compact: The fields of a `CompactRecipe`, for a second stage once the steps are played.
    """

    graphs: list[str] | dict[str, int] = field(default_factory=lambda: [DEFAULT_GRAPHS])
    steps: int = 100_000
    envs: int = 16
    seed: int = 0
    split: dict[str, Any] = field(default_factory=dict)
    reading: dict[str, Any] = field(default_factory=dict)
    agent: dict[str, Any] = field(default_factory=dict)
    compact: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_integer("steps", self.steps, 1)
        check_integer("envs", self.envs, 1, 4096)

    def sources(self) -> Any:
        if not isinstance(self.graphs, dict):
            return self.graphs
        counts = {graphs: check_integer(f"the count of {graphs}", n, 1, 1000) for graphs, n in self.graphs.items()}
        return [graphs for graphs, count in counts.items() for _ in range(count)]


def read_recipe(name: str) -> dict[str, Any]:
    """Return the fields in a TOML file, or in the recipe of shipped weights."""
    path = pretrained.FOLDER / f"{name}.toml" if name in SHIPPED_RECIPES else Path(name)
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ValueError(f"{path} is not a TOML recipe: {error}") from None


@compiling_ahead(_REHEARSALS)
def train(
    out: Path,
    changes: dict[str, Any],
    resume: bool = False,
    device: str = "auto",
    tensorboard: Path | None = None,
    checkpoint_seconds: float = 60,
    best: Path | None = None,
    parts: Parts | None = None,
) -> LOMAC:
    """Train by the default recipe with ``changes``, and save to ``out`` now and then and at the end.

    ``resume`` continues the run saved in ``out``, by its own recipe with ``changes``. After Ctrl-C it saves
    the model and raises `Interrupted`. With ``best``, that file gets the model that does best in validation, and the
    returned model's ``notes["validation"]`` has the figures. ``parts`` are the recipe's graphs, if the caller has
    read and split them already.
    """
    out, notes = model_files.archive_path(out), dict[str, Any]()
    if resume:
        with model_files.opened(out) as (header, _):
            notes = header.get("notes", {})
    saved = notes.get("recipe", {})
    if resume and not saved and "graphs" not in changes:
        raise ValueError(f"{out} does not record its graphs, so resuming it needs --graphs")
    same_graphs = bool(saved) and changes.get("graphs", saved.get("graphs")) == saved.get("graphs")
    reading = resumed_reading(saved.get("reading", {}), changes.get("reading", {}), same_graphs)
    recipe = build(Recipe, merged(saved, changes) | {"reading": reading}, "recipe field")
    second_stage = build(CompactRecipe, recipe.compact, "compact field") if recipe.compact else None
    if second_stage and not recipe.agent.get("policy_kwargs", {}).get("compact"):
        raise ValueError("a recipe's table compact needs policy_kwargs.compact = true")
    parts = parts or hold_out(recipe.sources(), recipe.split, recipe.reading)
    if same_graphs and parts.digest() != notes.get("held_out", ""):
        _report_other_split(recipe.split != saved.get("split", {}))
    env = make_sb3_vec(num_envs=recipe.envs, graphs=parts.train)
    validation = ValidationCallback(_validation_graphs(parts), best, resume=resume) if best else None
    logs: dict[str, Any] = {"tensorboard_log": tensorboard} if tensorboard else {}
    if resume:
        model = LOMAC.load(out, env, device, **_overrides(saved, changes) | logs)
    else:
        arguments: dict[str, Any] = {"seed": recipe.seed, "device": device, **recipe.agent, **logs}
        model = LOMAC("PseudonodePolicy", env, **arguments)
        if previous := set_aside(out):
            _LOG.warning("kept the previous model as %s", previous)
    model.notes["recipe"] = asdict(recipe) | {"seed": model.seed or 0}
    model.notes["held_out"] = parts.digest()
    add_seen(model.notes, parts.train, parts.validation if validation else (), recipe.split)
    model.notes.pop("validation", None)
    _save(model, out)  # an unwritable path fails now, not after the work
    with progress_bar("training", recipe.steps, "step", initial=model.num_timesteps) as bar:
        callbacks = [*([validation] if validation else []), _Monitor(out, bar, checkpoint_seconds)]
        try:
            model.learn(max(recipe.steps - model.num_timesteps, 0), callbacks, reset_num_timesteps=not resume)
        except Interrupted:
            _save(model, out, validation)
            raise
    _save(model, out, validation)
    if not model._n_updates:
        _LOG.warning(
            "the network got no update in these %d steps, and learning_starts is %d: "
            "train for more steps, or lower that, as gym-gcp train does with --set learning_starts=N",
            model.num_timesteps,
            model.learning_starts,
        )
    if second_stage and (compact := model.policy.q_net.compact):
        train_compact(model.policy.q_net, compact, second_stage, recipe.seed)
        _save(model, out, validation)
        if validation:
            validation.validate()
            _save(model, out, validation)
    return model


def _report_other_split(asked_for: bool) -> None:
    """A resumed run would hold back other graphs than it began with, and so some that it has trained on."""
    if asked_for:
        raise ValueError(
            "resuming cannot change the split, since the run has trained on graphs that would be held back: "
            "leave out --validation, --test and --split-seed, or start a new run without --resume"
        )
    _LOG.warning("the graph files have changed, so the run may have trained on graphs that are now held back")


def _validation_graphs(parts: Parts) -> list[Graph]:
    if graphs := parts.validation + draw_validation(parts.train):
        return graphs
    _LOG.warning("no graphs are held back for validation, so the training graphs choose the best model")
    distinct = list(dict.fromkeys(parts.train))
    return distinct[:: math.ceil(len(distinct) / _MOST_TRAINING_GRAPHS_SCORED)]


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Lay ``changes`` over a recipe, entry by entry at every depth. Its ``graphs`` are replaced as a whole."""
    both = [
        key for key in changes if key != "graphs" and all(isinstance(side.get(key), dict) for side in (base, changes))
    ]
    return base | changes | {key: merged(base[key], changes[key]) for key in both}


def _overrides(saved: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments that a resumed run changes, and refuse those that only a new run could honor.

    Only what the caller has just given is used: a class that the file names must never be imported.
    """
    before, agent = saved.get("agent", {}), dict(changes.get("agent", {}))
    if isinstance(agent.get("learning_rate"), dict):
        agent["learning_rate"] = merged(before, agent)["learning_rate"]
    began_with = {"preset": before.get("preset", "default"), "seed": saved.get("seed")}
    asked = {"preset": agent.pop("preset", None), "seed": agent.pop("seed", changes.get("seed"))}
    for name, value in asked.items():
        if None not in (value, began_with[name]) and value != began_with[name]:
            raise ValueError(
                f"the run began with the {name} {began_with[name]}, and resuming cannot change that to {value}: "
                f"leave out --{name}, or start a new run without --resume"
            )
    return agent | ({"seed": asked["seed"]} if not saved and asked["seed"] is not None else {})


def _save(model: Any, out: Path, validation: ValidationCallback | None = None) -> None:
    if validation:
        best = {"best_colors": validation.best_colors, "best_timesteps": validation.best_timesteps}
        model.notes["validation"] = best | {"graphs": len(validation.graphs)}
    model.save(out, include=[] if out.suffix == ".safetensors" else ["replay_buffer"])


class _Monitor(BaseCallback):
    """Shows progress, and saves checkpoints between updates."""

    def __init__(self, out: Path, bar: Any, checkpoint_seconds: float) -> None:
        super().__init__()
        self._out, self._bar, self._checkpoint_seconds, self._saved_at = out, bar, checkpoint_seconds, time.monotonic()

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        if self._bar.update(self.model.num_timesteps - self._bar.n):
            recent = self.model.recent_episodes()  # type: ignore[attr-defined]
            self._bar.set_postfix({name: f"{value:.2f}" for name, value in recent.items()}, refresh=False)
        if time.monotonic() - self._saved_at >= self._checkpoint_seconds:
            _save(self.model, self._out)
            self._saved_at = time.monotonic()

    def _on_training_end(self) -> None:
        self._bar.update(min(self.model.num_timesteps, self._bar.total) - self._bar.n)
