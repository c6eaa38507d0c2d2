"""The record, in a model's notes, of the graphs that it was trained and validated on."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from gym_gcp.graphs.graph import Graph
from gym_gcp.graphs.splitting import SplitRule, fingerprint

SIDES = ("train", "validation")


def graph_digest(graph: Graph) -> str:
    return fingerprint(graph)[:8].hex()


def graph_digests(items: Iterable[Any]) -> frozenset[str]:
    """Return the digests of the graphs among these items."""
    return frozenset(graph_digest(item) for item in items if isinstance(item, Graph))


class SeenGraphs:
    """One side of the record in a model's notes, which it adds to in place. An empty record is left out of them."""

    def __init__(self, notes: dict[str, Any], side: str) -> None:
        self._notes, self._side, self._known = notes, side, _digests_on(notes, [side])

    def __contains__(self, digest: str) -> bool:
        return digest in self._known

    def add(self, digests: Iterable[str]) -> bool:
        """Record these digests, and return whether any is new."""
        if new := set(digests) - self._known:
            self._known |= new
            self._notes.setdefault("seen", {}).setdefault(self._side, []).extend(sorted(new))
        return bool(new)


def seen_notes(notes: Mapping[str, Any]) -> dict[str, Any]:
    """Return a copy of only the record among a model's notes. A weights file keeps that much."""
    return {"seen": copy.deepcopy(notes["seen"])} if "seen" in notes else {}


def add_seen(notes: dict[str, Any], train: Iterable[Any], validation: Iterable[Any], split: Mapping[str, Any]) -> None:
    """Add the graphs among these items, and the split that chose them, to those that the notes already have."""
    sides = zip(SIDES, (train, validation), strict=True)
    if sum(SeenGraphs(notes, side).add(graph_digests(items)) for side, items in sides):
        rule = SplitRule(**split)
        _add_split(notes, asdict(SplitRule(float(rule.validation), float(rule.test), int(rule.seed))))


def inherit_seen(notes: dict[str, Any], other: Mapping[str, Any], sides: Iterable[str] = SIDES) -> None:
    """Add what the ``other`` notes record on these sides, for a model that takes over another's weights or episodes."""
    if sum(SeenGraphs(notes, side).add(_digests_on(other, [side])) for side in sides):
        for split in other["seen"].get("splits", ()):
            _add_split(notes, split)


def count_seen(notes: Mapping[str, Any], graphs: Iterable[Graph], sides: Iterable[str]) -> int:
    """Count the graphs that the model has seen on these of the `SIDES`."""
    known = _digests_on(notes, sides)
    return sum(graph_digest(graph) in known for graph in graphs) if known else 0


def split_options(notes: Mapping[str, Any]) -> list[str]:
    """Return the command-line options of each split that a command made for the model."""
    form = "--validation {validation} --test {test} --split-seed {seed}"
    return [form.format_map(split) for split in notes["seen"].get("splits", ())]


def _digests_on(notes: Mapping[str, Any], sides: Iterable[str]) -> set[str]:
    return {digest for side in sides for digest in notes.get("seen", {}).get(side, ())}


def _add_split(notes: dict[str, Any], split: dict[str, Any]) -> None:
    if split not in (splits := notes["seen"].setdefault("splits", [])):
        splits.append(split)
