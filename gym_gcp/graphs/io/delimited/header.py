"""Finding the titles and the column names above an edge list."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gym_gcp.graphs.io.delimited.labels import MISSING
from gym_gcp.graphs.io.delimited.scanning import TEXT
from gym_gcp.graphs.io.delimited.table import Table
from gym_gcp.graphs.io.options import BLANKS, Choice, Options

MAX_TITLE_ROWS = 8
AS_HEADER: Choice = ("a header", {"header": True})
AS_DATA: Choice = ("no header", {"header": False})

_MAX_NAMED_COLUMNS = 64
_NODE = "(?:node|vertex|id|name|label)"
# The first pair means the ends of an edge wherever it stands. The others also name times, places and vertices.
_END_WORDS = [
    [re.compile(f"{_NODE}?(?:{words}){_NODE}*") for words in pair]
    for pair in [
        ("source|src|from", "target|tgt|dst|dest|destination|to"),
        ("start|origin|tail", "end|dest|destination|head"),
        ("(?:node|vertex|id)[1aui]", "(?:node|vertex|id)[2bvj]"),
        ("node|vertex|id", "neighbou?rs?"),
        ("u", "v"),
    ]
]
_FIRST_END = re.compile("|".join(first.pattern for first, _ in _END_WORDS))


class Ends(NamedTuple):
    """The two columns that a header names as the ends of its edges, and whether its words can mean nothing else."""

    columns: tuple[int, int]
    is_certain: bool


def named_ends(cells: Sequence[str]) -> list[Ends]:
    """Return the pairs of columns with names such as source and target, the likeliest first."""
    words = [re.sub(r"[\W_]", "", cell[:64].lower()) for cell in cells[:_MAX_NAMED_COLUMNS]]
    if not any(map(_FIRST_END.fullmatch, words)):
        return []
    found = []
    for kind, patterns in enumerate(_END_WORDS):
        firsts, seconds = ([at for at, word in enumerate(words) if pattern.fullmatch(word)] for pattern in patterns)
        found += [Ends(pair, kind == 0) for pair in zip(firsts, seconds, strict=False)]
    return found


def find_header(table: Table, options: Options) -> tuple[int, list[str]]:
    """Return how many rows lie above the edges, and the column names among them."""
    top = [table.row(row) for row in range(min(len(table), MAX_TITLE_ROWS + 1))]
    titles = next((row for row, cells in enumerate(top) if sum(map(bool, cells)) > 1), 0)
    named, ends = _named_row(table, top, titles, options)
    text_rows = _text_rows_above_numbers(table, top, ends)
    at = named if named is not None else text_rows - 1 if text_rows else titles
    header = True if any(isinstance(column, str) for column in options.columns or ()) else options.header
    if options.header is False and header:
        raise ValueError("columns can be named only in a file that has a header")
    if named is not None and header is not False:
        _check_not_repeated(table[at:], ends)
    if header is None:
        header = _is_header(table[at:], ends, named is not None, bool(options.columns)) if len(top[at]) > 1 else True
        above = range(titles if header else 0, at) if at >= text_rows else ()
        for row in (row for row in above if not header or all(_cells_at(top[row], ends))):
            raise table.refusal(row, "may be a title or a part of the graph", AS_HEADER, AS_DATA)
    if not header:
        return titles * (not table.is_number(table[:titles].column(0)).any()), []
    if options.header is None and text_rows > at + 1:
        _check_units(table, top, range(at + 1, text_rows), ends)
        return text_rows, top[at]
    return at + 1, top[at]


def _cells_at(cells: list[str], columns: Sequence[int]) -> list[str]:
    return [cells[column] if column < len(cells) else "" for column in columns]


def _named_row(table: Table, top: list[list[str]], titles: int, options: Options) -> tuple[int | None, Sequence[int]]:
    """Return the first row that names the ends of the edges, if any does, and the columns of those ends."""
    given = options.columns or ()
    positions = [column for column in given[:2] if isinstance(column, int)]
    for row, cells in enumerate(top):
        if wanted := {column.casefold() for column in given if isinstance(column, str)}:
            if wanted <= {cell.casefold() for cell in cells}:
                return row, (0, 1)
        elif (pairs := named_ends(cells)) and not table.is_number(table.row_cells(row)).any():
            ends, is_certain = pairs[0]
            if is_certain or row == titles or table[row + 1 :].is_numeric(ends[0]):
                return row, positions or ends
    return None, positions if len(positions) == 2 else (0, 1)


def _text_rows_above_numbers(table: Table, top: list[list[str]], ends: Sequence[int]) -> int:
    """Count the rows of text above a list of numbered edges. They share no name, as edges would."""
    has_number = table.is_number(table[: len(top)].columns(ends)).any(axis=1)
    count = int(np.argmax(has_number))
    names = [name for cells in top[:count] for name in set(_cells_at(cells, ends)) if name]
    is_above = count and len(set(names)) == len(names) and all(map(table[count:].is_numeric, ends))
    return count if is_above else 0


def _check_not_repeated(table: Table, ends: Sequence[int]) -> None:
    """Joining two files leaves the second one's header among the edges."""
    names, below = _cells_at(table.row(0), ends), table[1:]
    if all(below.has(name, [end]) for name, end in zip(names, ends, strict=True)):
        codes, texts = below.distinct(below.columns(ends))
        is_name = np.array([text in names for text in texts])[codes]
        row = np.argmax(is_name.any(axis=1))
        if (is_name[:, 0] == is_name[:, 1]).all() and below.row(row) == table.row(0):
            raise below.refusal(row, "repeats the header; delete it")


def _check_units(table: Table, top: list[list[str]], rows: range, ends: Sequence[int]) -> None:
    """Text between the header and the numbers is a row of units if it could not join two named vertices."""
    for row in rows:
        first, second = _cells_at(top[row], ends)
        if first != second and first[:1].isalnum() and second[:1].isalnum():
            problem = "may be an edge or a second header; if it is a header, delete it"
            raise table.refusal(row, problem, ("an edge", {"header": True}))


def _is_header(table: Table, ends: Sequence[int], has_end_words: bool, are_ends_given: bool) -> bool:
    """Whether the first row names the columns. A vertex comes up again below it, and a column's name does not."""
    cells, below = table.row(0), table[1:]
    if not len(below):
        return has_end_words
    is_text = [
        value == TEXT and not MISSING.fullmatch(cell)
        for value, cell in zip(table.values(table.row_cells(0)), cells, strict=True)
    ]
    # Without names, pandas numbers the columns. The index, if it writes one, has an empty name.
    is_numbered = table.separator != BLANKS and cells[not cells[0] :] == list(
        map(str, range(len(cells) - (not cells[0])))
    )
    if not cells[0] and (is_numbered or all(is_text[1:])):
        return True
    if is_numbered and any(has_only_names := [not below.is_number(below.column(end)).any() for end in ends]):
        if all(has_only_names):
            return True
        if any(map(below.is_numeric, ends)):  # names on one side and numbers on the other
            raise table.refusal(0, "may be pandas' column numbers or an edge", AS_HEADER, AS_DATA)
    names = _cells_at(cells, ends)
    comes_up_again = any(below.has(name, ends) for name in names)
    if not (comes_up_again or has_end_words or are_ends_given) and len(cells) > 2 and is_text[2]:
        comes_up_again = below.has(cells[2], range(3))  # the third column may be the one with vertices
    if all(text or not cell for text, cell in zip(is_text, cells, strict=True)):
        is_above_numbers = any(below.is_numeric(at) for at in range(min(len(cells), _MAX_NAMED_COLUMNS)) if cells[at])
        is_certain = has_end_words and named_ends(cells)[0].is_certain
        if has_end_words and (is_above_numbers or not (comes_up_again or _has_sibling(below, names[0], ends))):
            return True
        if is_above_numbers != comes_up_again and not is_certain:
            return is_above_numbers
    else:
        is_number = table.is_number(table[:1].columns(ends))[0]
        is_like_below = ((below.values(below.columns(ends)) != TEXT) == is_number).any(axis=0).all()
        if comes_up_again or (is_like_below and not is_numbered):
            return False
    raise table.refusal(0, "may be a header or an edge", AS_HEADER, AS_DATA)


def _has_sibling(below: Table, name: str, ends: Sequence[int]) -> bool:
    """Whether a name such as node1 stands above one such as node7."""
    stem, sample = name.rstrip("0123456789"), below.sample
    return stem != name and any(
        other.rstrip("0123456789") == stem for other in sample.distinct(sample.columns(ends))[1]
    )
