"""``gym-gcp speed``: timings, each taken beside its peer in the same run."""

import pkgutil
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gym_gcp._utils.atomic import write_atomically
from gym_gcp._utils.checks import check_choice

PARTS = {
    "machine": "startup:machine",
    "startup": "startup:first_and_later_runs",
    "env": "environments:single",
    "vector": "environments:vector",
    "scaling": "environments:scaling",
    "decode": "decoding:measure",
    "clock": "decoding:beside_the_searches",
    "learn": "training:default_run",
    "train": "training:time_to_rlf",
    "device": "devices:beside_the_cpu",
    "dsatur": "heuristics:beside_peers",
    "files": "reading:largest_files",
    "formats": "reading:every_format",
    "families": "families:measure",
    "tabucol": "searches:moves_per_second",
    "head": "searches:time_to_target",
    "sparse": "learned_search:on_sparse_graphs",
    "dense": "learned_search:on_dense_graphs",
    "problems": "problems:beside_peers",
    "auto": "searches:beside_gcol",
    "alternatives": "alternatives:beside_auto",
}


class Conditions(NamedTuple):
    """``scale`` multiplies sizes and durations. ``head_binary`` is a build of HEAD's C++ program.

    ``fms_folder`` has builds of RandCSPBench's focused Metropolis search for 3 and 5 colors, named fms3 and fms5.
    ``colpack_binary`` reads a Matrix Market file, and prints ColPack's number of column groups and its seconds.
    """

    device: str = "auto"
    scale: float = 1.0
    head_binary: Path | None = None
    fms_folder: Path | None = None
    colpack_binary: Path | None = None


def measure(parts: Sequence[str] | None, conditions: Conditions, page: Path | None = None) -> Iterator[str]:
    """Yield each part's Markdown, and put it into ``page`` between ``<!-- part -->`` and ``<!-- /part -->``.

    By default the parts are all that the page has, or all. A peer that is not installed is left out, and named.
    """
    if page and not parts:
        parts = [part for part in PARTS if f"<!-- {part} -->" in page.read_text(encoding="utf-8")]
    parts = [check_choice("part", name, PARTS) for name in parts or PARTS]
    if page:
        for part in parts:
            _around(page, part)  # a missing marker fails now, not after the work
    for part in parts:
        text = pkgutil.resolve_name(f"{__name__}.{PARTS[part]}")(conditions)
        yield text
        if page:
            before, after = _around(page, part)
            write_atomically(page, f"{before}\n\n{text}\n\n{after}".encode())


def _around(page: Path, part: str) -> tuple[str, str]:
    match = re.fullmatch(rf"(.*?<!-- {part} -->).*?(<!-- /{part} -->.*)", page.read_text(encoding="utf-8"), re.DOTALL)
    if not match:
        raise ValueError(f"{page} has no <!-- {part} --> followed by <!-- /{part} -->")
    return match[1], match[2]
