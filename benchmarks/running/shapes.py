"""What a benchmark's record and journal hold. They are text that anyone can edit, so they are checked on reading."""

from collections.abc import Mapping
from typing import Any, get_args, get_origin

type Shapes = Mapping[str, Any]
"""For some entries of a JSON object, a type such as ``dict[str, str]``, or the shapes of a nested object."""

_NAMES = dict[str, str]
RECORD_SHAPES: Shapes = {
    **dict.fromkeys(("hardware", "versions", "digests"), dict),
    "format_version": int,
    "finished": bool,
    "reference": str | None,
    "pools": _NAMES,
    "seen_graphs": dict[str, dict[str, int]],
    "offered_terms": list[tuple[bool, int]],
    "settings": {"suites": list[str], "methods": _NAMES, "models": _NAMES, "encoders": _NAMES},
}
JOB_SHAPES: Shapes = {
    **dict.fromkeys(("graph", "group", "status"), str),
    **dict.fromkeys(("num_colors", "seconds", "optimum", "best_known", "conflicts"), float | int | None),
    "method": str | None,
    **dict.fromkeys(("seed", "num_vertices", "num_edges"), int | None),
    "position": int,
    "history": list[tuple[float | int, int]],
}


def check_shapes(content: Any, shapes: Shapes) -> None:
    """Raise a ``ValueError`` for an entry of the wrong type. A missing one is no fault here."""
    if not isinstance(content, dict):
        raise ValueError(f"it has {content!r:.60} in place of a JSON object")
    for name, shape in shapes.items():
        if name in content and isinstance(shape, dict):
            check_shapes(content[name], shape)
        elif name in content and not _fits(content[name], shape):
            raise ValueError(f"its entry {name!r} cannot be {content[name]!r:.60}")


def _fits(value: Any, shape: Any) -> bool:
    kind, parts = get_origin(shape), get_args(shape)
    if kind is tuple:
        return isinstance(value, list) and len(value) == len(parts) and all(map(_fits, value, parts, strict=True))
    if kind in (list, dict):
        items = value.values() if isinstance(value, dict) else value
        return isinstance(value, kind) and all(_fits(item, parts[-1]) for item in items)
    return isinstance(value, shape)
