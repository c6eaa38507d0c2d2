"""Tables of text, and their form in Markdown. Whatever a cell holds stays text."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

PLUS_MINUS = " +- "
"""In ASCII, since the Markdown also goes to terminals."""


class Table(NamedTuple):
    """The first ``keys`` columns say what a row is about, so each part of a table that is split repeats them."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    keys: int = 1


class Measure(str):
    """A cell with our figures and no text of the user's. HTML and LaTeX typeset its signs, and the best in bold."""

    is_best = False

    @property
    def typeset(self) -> str:
        return self.replace(PLUS_MINUS, " ± ")


def measure(value: float, form: str, margin: float = math.nan, remark: str = "", is_best: bool = False) -> Measure:
    """Return a cell with a value, the half-width of its interval and a remark. What is not a number is left out."""
    text = "" if math.isnan(value) else format(value, form)
    text += f"{PLUS_MINUS}{margin:{form.lstrip('+')}}" if text and not math.isnan(margin) else ""
    cell = Measure((text + remark).strip())
    cell.is_best = bool(is_best)
    return cell


def _as_markdown(text: str) -> str:
    return re.sub(r"([|<>\[\]\\`*&])", r"\\\1", " ".join(text.split()))


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Return a table that lines up in a terminal too."""
    cells = [[_as_markdown(cell) for cell in row] for row in [header, *rows]]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths, strict=True)) + " |" for row in cells)


def to_markdown(tables: Sequence[Table]) -> str:
    parts = []
    for table in tables:
        parts += [f"## {table.title}", markdown(table.header, table.rows), _as_markdown(table.note)]
    return "\n\n".join(filter(None, parts)) or "No results."
