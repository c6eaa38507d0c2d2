"""Reading a problem from a file."""

import io
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gym_gcp._utils.checks import check_choice
from gym_gcp.graphs.graph import Graph
from gym_gcp.graphs.io.archives import unpack
from gym_gcp.graphs.io.delimited.header import AS_DATA, AS_HEADER
from gym_gcp.graphs.io.files import checked_options, read_file
from gym_gcp.graphs.io.options import DEFAULT_ENCODING, Options, Reading
from gym_gcp.problems import derived
from gym_gcp.problems.crossings import named_coordinates, segments
from gym_gcp.problems.jacobians import columns as column_graph
from gym_gcp.problems.measurements import COMMUTATIONS, PAULI_STRING, pauli
from gym_gcp.problems.membership_files import read_groups
from gym_gcp.problems.tables import numbers_in, rows_below_header, split_table

PROBLEMS = ("groups", "pauli", "columns", "edges", "distance", "segments")

_AROUND_TERMS = re.compile(r"""[\s,;|:*"'(){}\[\]]+""")
_COEFFICIENT = re.compile(r"[+-]|[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?([+-](\d+\.?\d*|\.\d+)(e[+-]?\d+)?)?[ji]?", re.I)
_MAX_MESSAGE = 400
_SPARSE_TERM = re.compile(r"[IXYZ]\d+")


def read_problem(
    path: str | os.PathLike[str],
    problem: str,
    *,
    commutation: str | None = None,
    distance: int | None = None,
    format: str | None = None,
    columns: Sequence[int | str] | str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    encoding: str = DEFAULT_ENCODING,
    index: int | None = None,
    comments: bool | None = None,
) -> Graph:
    r"""Read a problem from a file, and build its graph. ``gym-gcp color --problem`` does the same.

    Args:
        path: The file, which may be compressed.
        problem: ``"groups"``, ``"pauli"``, ``"columns"``, ``"edges"``, ``"distance"`` or ``"segments"``.
        commutation: For ``"pauli"``: ``"qubitwise"``, which is the default, or ``"general"``.
        distance: For ``"distance"``: the greatest distance at which two vertices must differ. The default is 2.
        format: As in `read_graph`. For ``"groups"`` it says what a row is: ``"edges"`` for a group and one item,
            ``"adjacency"`` for a group and all its items, ``"matrix"`` for a group and a 0 or 1 for each item, or
            ``"toronto"`` for the items alone.
        columns: As in `read_graph`. For ``"groups"``, the columns of the group and of the item.
        separator: The character between the cells of a table.
        header: Whether a table starts with a row of column names.
        encoding: The encoding of the text.
        index: Which sheet of a workbook to read, from 0.
        comments: Whether the rows of a table that start with ``#`` or ``%`` are comments.

    Returns:
        The graph that the builder of that name gives.

    Raises:
        ValueError: If the file is damaged or ambiguous, or an option does not apply to the problem.
        FileNotFoundError: If there is no such file.

    Example:
        >>> import pathlib
        >>> from gym_gcp import problems
        >>> _ = pathlib.Path("entries.csv").write_text("student,exam\nAda,Art\nAda,Law\nBo,Law\n")
        >>> problems.read_problem("entries.csv", "groups").labels
        ['Art', 'Law']
    """
    options = checked_options(format, columns, separator, header, encoding, index, comments)
    return problem_reading(Path(path), problem, options, commutation, distance).graph


def problem_reading(
    path: Path, problem: str | None, options: Options, commutation: str | None = None, distance: int | None = None
) -> Reading:
    """Return a problem's graph, and how it was found in its file. Without a problem, the file holds the graph."""
    if problem is not None:
        check_choice("problem", problem, PROBLEMS)
    for name, value, owner in (("commutation", commutation, "pauli"), ("distance", distance, "distance")):
        if value is not None and problem != owner:
            raise ValueError(f"{name} applies only to the problem {owner}")
    unused = {"pauli": ("format", "columns", "separator"), "segments": ("format", "columns"), "columns": vars(options)}
    for name in unused.get(problem or "", ()):
        if getattr(options, name) != getattr(Options, name):
            raise ValueError(f"the option {name} does not apply to the problem {problem}")
    if problem == "columns":
        return _read_jacobian(path)
    rule = check_choice("commutation", commutation or COMMUTATIONS[0], COMMUTATIONS)
    readers: dict[str | None, Any] = {
        "groups": read_groups,
        "pauli": partial(_read_terms, rule),
        "segments": _read_segments,
    }
    [reading] = read_file(path, replace(options, table_reader=readers.get(problem)))
    if problem == "edges":
        return reading._replace(graph=derived.edges(reading.graph))
    if problem == "distance":
        return reading._replace(graph=derived.distance(reading.graph, 2 if distance is None else distance))
    return reading


def _read_terms(commutation: str, data: bytes, options: Options) -> Reading:
    """A line holds Pauli strings and their coefficients, in any order. The coefficients are not needed."""
    terms, skipped, comments = list[str](), list[tuple[int, str]](), 0
    for number, line in enumerate(data.decode().split("\n"), 1):
        words = [word for word in _AROUND_TERMS.split(line) if word]
        if words and line.lstrip().startswith(("#", "%")) and options.comments is not False:
            comments += 1
            continue
        strings = list(filter(PAULI_STRING.fullmatch, words))
        others = [word for word in words if not PAULI_STRING.fullmatch(word) and not _COEFFICIENT.fullmatch(word)]
        is_names = len(others) == len(words) and any(re.search("[a-hj-w]", word) for word in words)
        if len(strings) == len(words) > 1 == len(strings[0]):
            raise ValueError(f"line {number} may be one term or several: write a term's letters with nothing between")
        if words and not terms and not skipped and (is_names if options.header is None else options.header):
            skipped.append((number, line.strip()[:60]))
        elif others:
            advice = "; write a letter for every qubit, as in XIZ" if _SPARSE_TERM.fullmatch(others[0]) else ""
            raise ValueError(f"line {number} has {others[0][:60]!r}, which is no Pauli string or coefficient{advice}")
        else:
            terms += strings
            if uneven := [string for string in strings if len(string) != len(terms[0])]:
                raise ValueError(f"line {number} has {len(uneven[0])} letters, and the first term has {len(terms[0])}")
    if not terms:
        raise ValueError("it has no Pauli strings")
    return Reading(pauli(terms, commutation), "pauli", skipped_rows=skipped, comment_rows=comments)


def _read_segments(data: bytes, options: Options) -> Reading:
    table, reading = split_table(data, options)
    is_named = not table.is_number(table.row_cells(0)).any() if options.header is None else options.header
    named = named_coordinates(table.row(0)) if is_named else None
    if options.header is None and table.row(0) == ["0", "1", "2", "3"]:
        raise table.refusal(0, "may be a segment or pandas' column numbers", AS_HEADER, AS_DATA)
    body, reading = rows_below_header(table, reading, is_named)
    for row in np.flatnonzero(body.widths > table.widths[0] if named else body.widths != 4)[:1]:
        raise body.refusal(row, "must have just the four numbers x1, y1, x2 and y2, unless a header names those")
    return reading._replace(graph=segments(numbers_in(body, body.columns(named or range(4)))), format="segments")


def _read_jacobian(path: Path) -> Reading:
    try:
        data, name = unpack(path)
        format = {".npz": "npz", ".npy": "npy"}.get(name.suffix.lower(), "matrix-market")
        return Reading(column_graph(_matrix_in(data, format)).named(name.stem), format)
    except ValueError as error:
        raise ValueError(f"{path}: {' '.join(str(error).split())[:_MAX_MESSAGE]}") from None


def _matrix_in(data: bytes, format: str) -> Any:
    from scipy.sparse import load_npz

    from gym_gcp.graphs.io.matrix_market import read_matrix

    try:
        if format == "matrix-market":
            return read_matrix(data)
        matrix = (load_npz if format == "npz" else np.load)(io.BytesIO(data))
        if hasattr(matrix, "check_format"):
            matrix.check_format()
    except Exception as error:  # each library passes on whatever a damaged part causes
        raise ValueError(f"it is not a matrix in a Matrix Market, SciPy .npz or NumPy .npy file: {error}") from None
    return matrix
