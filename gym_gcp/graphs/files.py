"""Reading graph files: choosing the format, and naming the file in every error."""

import codecs
import gzip
import os
import re
import zlib
from pathlib import Path

from gym_gcp.graphs.dimacs import read_binary_dimacs, read_dimacs
from gym_gcp.graphs.graph import Graph

MAX_FILE_BYTES = 1 << 32

_BINARY_DIMACS = re.compile(rb"\d+\n(c.*\n|\n)*p +\w+ +\d+ +\d+")
_DIMACS = re.compile(rb"^[ \t]*p[ \t]+[a-z]+[ \t]+\d+[ \t]+\d+", re.MULTILINE | re.IGNORECASE)
# These would be misread as edge lists, so they are refused by name.
_UNSUPPORTED = {
    ".mtx": "Matrix Market",
    ".graph": "METIS",
    ".metis": "METIS",
    ".graphml": "GraphML",
    ".gml": "GML",
    ".g6": "graph6",
    ".net": "Pajek",
    ".dot": "DOT",
    ".json": "JSON",
    ".adjlist": "an adjacency list",
    ".xlsx": "an Excel workbook",
}


def read_graph(path: str | os.PathLike[str], header: bool | None = None) -> Graph:
    """Read a DIMACS file, text or binary, or an edge list. Either may be gzipped.

    ``header`` says whether an edge list's first row is a header; by default its content decides.
    """
    path = Path(path)
    if not path.exists():
        raise FileNotFoundError(f"no such graph file: {path}")
    compressed = path.suffix.lower() == ".gz"
    name = Path(path.stem if compressed else path.name)
    try:
        with gzip.open(path) if compressed else path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1) if path.stat().st_size <= MAX_FILE_BYTES else None
        if data is None or len(data) > MAX_FILE_BYTES:
            raise ValueError(f"it is over the limit of {MAX_FILE_BYTES >> 30} GiB")
        return _parse(data, name, header).named(name.stem.removesuffix(".col"))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}: line {line} is not UTF-8 text; save the file as UTF-8") from None
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{path}: {error}") from None


def _parse(data: bytes, name: Path, header: bool | None) -> Graph:
    suffix = name.suffix.lower()
    if other := "Matrix Market" if b"%MatrixMarket" in data[:20] else _UNSUPPORTED.get(suffix):
        raise ValueError(f"its format, {other}, is not supported; convert it to DIMACS or an edge list")
    if suffix == ".b" or _BINARY_DIMACS.match(data[: 1 << 16]):
        return read_binary_dimacs(data)
    if b"\0" in data:
        raise ValueError("it is not UTF-8 text; save it as UTF-8, and name a gzipped file .gz")
    data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if suffix in (".col", ".clq", ".dimacs") or _DIMACS.search(data[: 1 << 20]):
        return read_dimacs(data)
    from gym_gcp.graphs.edge_list import read_edge_list  # pandas is slow to import

    return read_edge_list(data.decode(), header)
