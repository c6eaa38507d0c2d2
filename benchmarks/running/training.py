"""The model that a benchmark trains before it measures, and the graphs that it may learn from."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gym_gcp._numba.ahead import compiling_ahead
from gym_gcp._utils.atomic import set_aside
from gym_gcp.agents.validation.held_out import Parts, hold_out
from gym_gcp.benchmarks.file_names import BEST_MODEL, TRAINED_MODEL
from gym_gcp.benchmarks.running.journal import Journal
from gym_gcp.benchmarks.running.options import Options
from gym_gcp.benchmarks.running.plan import Section


class OwnData(NamedTuple):
    """The user's data sets, as they were given, and their parts."""

    names: list[str]
    parts: Parts

    def describe(self) -> dict[str, Any]:
        """Return the entry for the benchmark's record."""
        return {"data_sets": self.names, "train": len(self.parts.train), "validation": len(self.parts.validation)}


def own_data(sections: Sequence[Section], options: Options) -> OwnData | None:
    """Return the data sets to train on, if there are any, without the graphs that any suite scores."""
    wholes = [section.suite.trains_on for section in sections if section.suite.trains_on]
    if not wholes:
        return None
    names = [whole.name for whole in wholes]
    scored = [case.graph for section in sections for case in section.cases]
    split = hold_out(wholes, options._split_rule())
    parts = split.without(scored)
    for part in ("train", "validation"):
        if getattr(split, part) and not getattr(parts, part):
            raise ValueError(f"every graph in the {part} part of {', '.join(names)} is also scored by another suite")
    return OwnData(names, parts)


@compiling_ahead(["gym_gcp.benchmarks.running.rehearsals:default_methods"])
def train_first(folder: Path, options: Options, data: OwnData | None, journal: Journal) -> None:
    """Train the model or resume its training, unless that is done. Without ``data`` it learns on generated graphs."""
    if not options.train or "trained" in journal.done:
        return
    from gym_gcp.agents.lomac.settings import Settings
    from gym_gcp.agents.lomac.training import train

    checkpoint, best = folder / TRAINED_MODEL, folder / BEST_MODEL
    resume = "training" in journal.done and checkpoint.exists()
    if not resume:
        set_aside(checkpoint)
        journal.add("training", True)
    recipe: dict[str, Any] = {"steps": options.train, "seed": options.seed}
    if options.train < 2 * Settings.learning_starts:
        recipe["agent"] = {"learning_starts": options.train // 2}
    if data:
        recipe |= {"graphs": data.names, "split": options._split_rule(), "reading": options._reading()}
        train(checkpoint, recipe, resume, str(options.device), best=best, parts=data.parts)
    else:
        train(checkpoint, recipe, resume, str(options.device))
    journal.add_files([(str((best if data else checkpoint).absolute()), False)])
    journal.add("trained", True)
