"""Matrix Market files. A nonzero entry off the diagonal is an edge, and vertices are labeled 1..n."""

import io
import re
from typing import Any

import numpy as np
from scipy.io import mmread

from gym_gcp.graphs.graph import Graph, check_declared_vertices

_BANNER = re.compile(rb"\s*%+ ?MatrixMarket[ \t]+(.*)", re.IGNORECASE)
_SIZES = re.compile(rb"^[ \t]*(\d+)[ \t]+(\d+)(?:[ \t]+(\d+))?[ \t]*$", re.MULTILINE)
_COMMENTED_SIZES = re.compile(rb"^%[ \t]*(\d+)[ \t]+(\1)[ \t]+(\d+)[ \t]*$", re.MULTILINE)


def read_matrix_market(data: bytes) -> Graph:
    matrix = read_matrix(data, is_adjacency=True)
    if not np.isfinite(matrix if isinstance(matrix, np.ndarray) else matrix.data).all():
        raise ValueError("an entry is NaN or infinite, which says neither that there is an edge nor that there is none")
    return Graph.from_edges(matrix.shape[0], np.column_stack(matrix.nonzero()), range(1, matrix.shape[0] + 1))


def read_matrix(data: bytes, is_adjacency: bool = False) -> Any:
    """Return a dense or sparse array. SciPy's parser can crash on a damaged file, so it gets only a checked one.

    An adjacency matrix may be in Network Repository's variant, with no banner and the sizes in a comment.
    """
    if b"\0" in data:
        raise ValueError("it has a NUL byte, so it is not text")
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
    banner, sizes = _BANNER.match(data), _SIZES.search(data)
    if not banner and not is_adjacency:
        raise ValueError("it does not begin with %%MatrixMarket")
    if not banner:
        sizes = _COMMENTED_SIZES.search(data, 0, sizes.start() if sizes else len(data)) or sizes
    kind = b" ".join(banner[1].lower().split()) if banner else b"matrix coordinate pattern general"
    if not sizes or (sizes[3] is None) != (b"array" in kind):
        raise ValueError("it has no line of sizes: 'ROWS COLUMNS ENTRIES'")
    line, body = data.count(b"\n", 0, sizes.start()) + 1, data[sizes.end() :].rstrip()
    size, columns, entries = int(sizes[1]), int(sizes[2]), int(sizes[3] or 0)
    if size != columns and (is_adjacency or not kind.endswith(b"general")):
        what = "an adjacency matrix" if is_adjacency else "a matrix with a symmetry"
        raise ValueError(f"line {line}: {what} must be square, not {size} by {columns}")
    check_declared_vertices(max(size, columns), line)
    if (entries if sizes[3] else size * (columns - 1) // 2) > body.count(b"\n"):
        raise ValueError(f"line {line} declares more entries than the file has: it seems truncated")
    if not sizes[3] and (not size * columns or (size == 1 and b"skew" in kind)):
        if body:
            raise ValueError(f"line {line} declares fewer entries than the file has")
        return np.zeros((size, columns))
    # Comments stand in for the lines before the sizes, so that SciPy's line numbers are the file's.
    head = b"%%MatrixMarket " + kind + b"\n" + b"%\n" * (line - 2) + b" ".join(filter(None, sizes.groups()))
    try:
        return mmread(io.BytesIO(head + body + b"\n"), spmatrix=False)
    except ValueError as error:
        message = re.sub(r"Line (\d+)", lambda found: f"line {int(found[1]) - (line == 1)}", str(error))
        raise ValueError(message if "line " in message[:5] else f"line {line}: {message}") from None
