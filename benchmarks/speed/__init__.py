"""``gym-gcp speed``: timings, each taken beside its peer in the same run."""

import pkgutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gym_gcp.checks import check_choice

PARTS = {
    "env": "environments:single",
    "vector": "environments:vector",
    "scaling": "environments:scaling",
    "decode": "decoding:measure",
    "learn": "training:default_run",
    "train": "training:time_to_rlf",
    "dsatur": "heuristics:beside_peers",
    "files": "heuristics:from_files",
    "tabucol": "searches:moves_per_second",
    "head": "searches:time_to_target",
    "auto": "searches:beside_gcol",
}


class Conditions(NamedTuple):
    """``scale`` multiplies sizes and durations. ``head_binary`` is a build of HEAD's C++ program."""

    device: str = "auto"
    scale: float = 1.0
    head_binary: Path | None = None


def measure(parts: Sequence[str] | None, conditions: Conditions) -> Iterator[str]:
    """Yield a Markdown table for each part. A peer that is not installed is left out, and named."""
    for part in [check_choice("part", name, PARTS) for name in parts or PARTS]:
        yield pkgutil.resolve_name(f"{__name__}.{PARTS[part]}")(conditions)
