"""The record, in a model's notes, of the graphs that it was trained and validated on."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from gym_gcp.graphs.graph import Graph
from gym_gcp.graphs.splitting import SplitRule, fingerprint


def _digest(graph: Graph) -> str:
    return fingerprint(graph)[:8].hex()


def seen_notes(notes: Mapping[str, Any]) -> dict[str, Any]:
    """Return only the record among a model's notes. A weights file keeps that much."""
    return {"seen": notes["seen"]} if "seen" in notes else {}


def add_seen(notes: dict[str, Any], train: Iterable[Any], validation: Iterable[Any], split: Mapping[str, Any]) -> None:
    """Add the graphs among these items, and the split that chose them, to those that the notes already have."""
    earlier = notes.get("seen", {})
    sides = {
        side: sorted({*earlier.get(side, ()), *(_digest(item) for item in items if isinstance(item, Graph))})
        for side, items in {"train": train, "validation": validation}.items()
    }
    if any(digests != earlier.get(side, []) for side, digests in sides.items()):
        splits, rule = earlier.get("splits", []), SplitRule(**split)
        own = asdict(SplitRule(float(rule.validation), float(rule.test), int(rule.seed)))
        notes["seen"] = sides | {"splits": splits if own in splits else [*splits, own]}


def count_seen(notes: Mapping[str, Any], graphs: Iterable[Graph], sides: Iterable[str]) -> int:
    """Count the graphs that the model has seen on these sides, which are ``"train"`` and ``"validation"``."""
    known = {digest for side in sides for digest in notes.get("seen", {}).get(side, ())}
    return sum(_digest(graph) in known for graph in graphs) if known else 0


def split_options(notes: Mapping[str, Any]) -> list[str]:
    """Return the command-line options of each split that the model was trained with."""
    form = "--validation {validation} --test {test} --split-seed {seed}"
    return [form.format_map(split) for split in notes["seen"]["splits"]]
