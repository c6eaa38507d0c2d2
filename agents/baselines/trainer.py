"""Training a learned baseline as ``gym-gcp train`` does: checkpointed and resumable."""

import logging
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gym_gcp._utils.atomic import set_aside
from gym_gcp._utils.checks import check_choice, check_integer
from gym_gcp._utils.interrupts import Interrupted, deferred_interrupt
from gym_gcp._utils.progress import progress_bar
from gym_gcp.agents.baselines.base import Baseline
from gym_gcp.agents.baselines.eco_dqn import EcoDqn
from gym_gcp.agents.baselines.gnn_gcp import GnnGcp
from gym_gcp.agents.baselines.mcss import Mcss
from gym_gcp.agents.baselines.sat_drl import SatDrl
from gym_gcp.agents.baselines.training_run import Recipe, TrainingRun
from gym_gcp.agents.torch_runtime import find_device, one_thread
from gym_gcp.agents.validation.held_out import resumed_reading
from gym_gcp.graphs.seen import add_seen
from gym_gcp.graphs.splitting import SplitRule

GRAPHS = ("er:n=20..60,p=0.15", "er:n=20..60,p=0.15", "ba:n=20..60,m=4")
_LOG = logging.getLogger("gym_gcp")


def baseline_class(name: str) -> type[Baseline]:
    kinds: dict[str, type[Baseline]] = {kind.name: kind for kind in (EcoDqn, GnnGcp, SatDrl, Mcss)}
    return kinds[check_choice("baseline", name, kinds)]


def train_baseline(
    name: str,
    out: Path,
    graphs: Sequence[str] | None = None,
    updates: int | None = None,
    seed: int | None = None,
    checkpoint_seconds: float = 60,
    resume: bool = False,
    device: str = "auto",
    split: Mapping[str, Any] | None = None,
    reading: Mapping[str, Any] | None = None,
) -> int:
    """Train a baseline, and save it now and then and at the end.

    Args:
        name: ``eco_dqn``, ``gnn_gcp``, ``sat_drl`` or ``mcss``.
        out: The ``.safetensors`` file, which is also the checkpoint. A new run renames an earlier one.
        graphs: Specs or files. By default they are those of the shipped weights, or of the resumed run.
        updates: The updates in all, with the same default.
        seed: The seed, which is 0 by default. A resumed run keeps its own.
        checkpoint_seconds: The time between checkpoints.
        resume: Whether to continue the run that is saved in ``out``.
        device: Where the network runs. ``"auto"`` takes CUDA if there is one.
        split: Arguments of `GraphSet.split`, for folders and patterns. A resumed run keeps its own.
        reading: Options of `read_graph`, for every file. A resumed run keeps its own, unless it gets other graphs.

    Returns:
        The number of updates that the network has had.

    Raises:
        ValueError: If an argument is invalid, or a resumed run cannot honor it.
        Interrupted: After Ctrl-C, once the run is saved. Its ``result`` is the number of updates.
    """
    kind = baseline_class(name)
    check_choice("file type", out.suffix, [".safetensors"])
    if resume:
        run = TrainingRun.load(kind, out, find_device(device))
    else:
        seed = check_integer("seed", seed or 0, 0, 2**32 - 1)
        run = TrainingRun(kind.untrained(seed).to(find_device(device)), Recipe(GRAPHS, seed, kind.updates))
        run.recipe.split = dict(split or {})
    if split and (not run.recipe.split or SplitRule(**run.recipe.split | dict(split)) != SplitRule(**run.recipe.split)):
        raise ValueError("resuming cannot change the split: leave out --validation, --test and --split-seed")
    same_graphs = resume and list(graphs or run.recipe.graphs) == list(run.recipe.graphs)
    run.recipe.reading = resumed_reading(run.recipe.reading, reading or {}, same_graphs)
    _change(run.recipe, graphs, updates, seed)
    add_seen(run.notes, run.recipe.source().items, (), run.recipe.split)
    if not resume and (previous := set_aside(out)):
        _LOG.warning("kept the previous model as %s", previous)
    bar = progress_bar(name, run.recipe.budget, "update", initial=run.recipe.updates)
    with bar, one_thread(), deferred_interrupt() as stop:
        run.save(out)  # an unwritable path fails now, not after the work
        saved_at = time.monotonic()
        for _ in run.updates():
            bar.update()
            if stop.is_set():
                break
            if time.monotonic() - saved_at >= checkpoint_seconds:
                run.save(out)
                saved_at = time.monotonic()
        run.save(out)
    if stop.is_set():
        raise Interrupted(run.recipe.updates)
    return run.recipe.updates


def _change(recipe: Recipe, graphs: Sequence[str] | None, updates: int | None, seed: int | None) -> None:
    """Put what the caller gave into a recipe, and refuse what only a new run could honor."""
    if seed not in (None, recipe.seed):
        raise ValueError(
            f"the run began with the seed {recipe.seed}, and resuming cannot change that to {seed}: "
            "leave out --seed, or start a new run without --resume"
        )
    recipe.budget = recipe.budget if updates is None else check_integer("steps", updates, 1)
    if recipe.budget < recipe.updates:
        raise ValueError(f"--steps counts the updates in all, and the run has already made {recipe.updates:,}")
    recipe.graphs = list(graphs or recipe.graphs)
