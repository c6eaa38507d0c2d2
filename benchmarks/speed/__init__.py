"""``gym-gcp speed``: timings, each taken beside its peer in the same run."""

import pkgutil
from collections.abc import Iterator, Sequence

from gym_gcp.checks import check_choice

PARTS = {
    "env": "environments:single",
    "decode": "decoding:measure",
    "learn": "training:default_run",
    "train": "training:time_to_rlf",
}


def measure(parts: Sequence[str] | None, device: str, scale: float) -> Iterator[str]:
    """Yield a Markdown table for each part. ``scale`` multiplies sizes and durations."""
    for part in [check_choice("part", name, PARTS) for name in parts or PARTS]:
        yield pkgutil.resolve_name(f"{__name__}.{PARTS[part]}")(device, scale)
