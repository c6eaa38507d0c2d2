"""Reading graph files: checking the options, calling the format's reader, and turning its doubts into advice."""

import codecs
import logging
import os
import pkgutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from gym_gcp._utils.checks import check_choice, check_flag, check_integer
from gym_gcp.graphs.graph import Graph
from gym_gcp.graphs.io.archives import unpack
from gym_gcp.graphs.io.formats import FORMATS, TABLE, UNSUPPORTED, format_by_content, format_by_suffix
from gym_gcp.graphs.io.options import DEFAULT_ENCODING, SEPARATOR_NAMES, Choice, Options, Reading, UnclearFileError

_LOG = logging.getLogger("gym_gcp")
_MAX_MESSAGE = 400  # a library's error may quote a whole line
_MAX_ADVICE, _MAX_TRIALS, _MAX_HEADER_MESSAGES = 6, 30, 3
_SKIPPED = "%sskipped line %d as a header: %r"
_TABLE_OPTIONS = ("columns", "separator", "header", "comments")


def read_graph(
    path: str | os.PathLike[str],
    format: str | None = None,
    columns: Sequence[int | str] | str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    encoding: str = DEFAULT_ENCODING,
    index: int | None = None,
    comments: bool | None = None,
) -> Graph:
    r"""Read a graph from a file.

    Most files need no options. A file that could mean more than one graph is refused, and the error lists each
    reading with the options that choose it. The file may be compressed as ``.gz``, ``.bz2``, ``.xz``, ``.zst`` or
    ``.zip``.

    Args:
        path: The file.
        format: One of ``"edges"``, ``"matrix"``, ``"adjacency"``, ``"sif"``, ``"toronto"``, ``"xlsx"``,
            ``"dimacs"``, ``"dimacs-binary"``, ``"pace"``, ``"matrix-market"``, ``"metis"``, ``"pajek"``,
            ``"graphml"``, ``"gexf"``, ``"gml"``, ``"node-link"``, ``"graph6"`` and ``"sparse6"``. By default the
            file's content decides, and then its suffix.
        columns: The two columns of an edge list that hold the ends of each edge, by name or by position from 0.
            If you give a third, a row with a zero in that column is no edge. With ``format="adjacency"``, the
            column of the vertices and the column that lists their neighbors.
        separator: The character between the cells of a table. A space stands for any run of spaces and tabs.
        header: Whether a table starts with a row of column names or of counts.
        encoding: The encoding of the text, such as ``"cp1252"`` or ``"utf-16"``.
        index: Which graph to read, from 0, in a file of several graphs or a workbook of several sheets.
        comments: Whether the rows of a table that start with ``#`` or ``%`` are comments.

    Returns:
        The graph. Directions, weights and repeated edges are ignored, and loops are dropped and counted.

    Raises:
        ValueError: If the file is damaged, ambiguous or in an unsupported format, or an option does not apply to it.
        FileNotFoundError: If there is no such file.

    Example:
        >>> import pathlib, tempfile, gym_gcp
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "clashes.csv")
        ...     _ = path.write_text("term,exam,other\nfall,Art,Law\nfall,Law,Math\n")
        ...     graph = gym_gcp.read_graph(path, columns=("exam", "other"))
        >>> graph.labels, graph.num_edges
        (['Art', 'Law', 'Math'], 2)
    """
    options = checked_options(format, columns, separator, header, encoding, index, comments)
    return _logged(read_file(Path(path), options)[0])


def read_graphs(
    path: str | os.PathLike[str],
    format: str | None = None,
    columns: Sequence[int | str] | str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    encoding: str = DEFAULT_ENCODING,
    comments: bool | None = None,
) -> list[Graph]:
    r"""Read every graph in a file. graph6, sparse6, GraphML, Pajek and Excel files can hold more than one.

    Args:
        path: The file.
        format: The file's format, as in `read_graph`.
        columns: The columns that hold the ends of each edge, as in `read_graph`.
        separator: The character between the cells of a table.
        header: Whether a table starts with a row of column names or of counts.
        encoding: The encoding of the text.
        comments: Whether the rows of a table that start with ``#`` or ``%`` are comments.

    Returns:
        The graphs, in the order of the file.

    Raises:
        ValueError: If the file is damaged, ambiguous or in an unsupported format, or an option does not apply to it.
        FileNotFoundError: If there is no such file.

    Example:
        >>> import pathlib, tempfile, gym_gcp
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "cliques.g6")
        ...     _ = path.write_text("Bw\nC~\n")
        ...     [graph.num_vertices for graph in gym_gcp.read_graphs(path)]
        [3, 4]
    """
    options = checked_options(format, columns, separator, header, encoding, None, comments)
    return [_logged(reading, f"{path}: ") for reading in read_file(Path(path), options, every=True)]


def checked_options(
    format: Any, columns: Any, separator: Any, header: Any, encoding: Any, index: Any, comments: Any
) -> Options:
    """Check the arguments of `read_graph`, and bring the command line's spellings into the same form."""
    if isinstance(columns, str):
        columns = [int(column) if column.strip().isdecimal() else column.strip() for column in columns.split(",")]
    if columns is not None:
        if not isinstance(columns, Sequence) or len(columns) not in (2, 3):
            raise ValueError(f"columns must be two or three names or positions, not {columns!r}")
        columns = tuple(
            each if isinstance(each, str) else check_integer("a column", each, 0, 2**31) for each in columns
        )
    if separator is not None:
        separator = (SEPARATOR_NAMES | {r"\t": "\t"}).get(str(separator), separator)
        if not isinstance(separator, str) or len(separator.encode()) != 1 or separator in '"\r\n\0':
            raise ValueError(f"separator must be one ASCII character, 'space' or 'tab', not {separator!r}")
    try:
        "".encode(encoding)
    except LookupError, TypeError:
        raise ValueError(f"unknown encoding {encoding!r}; examples are utf-8, utf-16 and cp1252") from None
    return Options(
        None if format is None else check_choice("format", format, FORMATS),
        columns,
        separator,
        None if header is None else check_flag("header", header),
        codecs.lookup(encoding).name,
        None if index is None else check_integer("index", index, 0),
        None if comments is None else check_flag("comments", comments),
    )


def read_file(path: Path, options: Options, every: bool = False) -> list[Reading]:
    """Read the one graph that the options choose, or ``every`` graph. Each error names the file."""
    if not path.exists():
        raise FileNotFoundError(f"no such graph file: {path}")
    try:
        data, name = unpack(path)
        read = partial(_read, data, name.stem.removesuffix(".col"), name.suffix.lower(), every)
        try:
            return read(options)
        except UnclearFileError as error:
            return _settle(read, options, error)
    except (ValueError, OverflowError) as error:
        problem, choices = (error.problem, error.choices) if isinstance(error, UnclearFileError) else (str(error), ())
        problem = f"{path}: {' '.join(problem.split())[:_MAX_MESSAGE]}"
        raise (UnclearFileError(problem, *choices) if choices else ValueError(problem)) from None


def _logged(reading: Reading, prefix: str = "") -> Graph:
    for line, text in reading.skipped_rows:
        _LOG.warning(_SKIPPED, prefix, line, text)
    return reading.graph


@contextmanager
def few_header_messages() -> Iterator[None]:
    """Log only the first few headers that this block skips, and then how many more there were."""
    skipped = 0

    def is_shown(record: logging.LogRecord) -> bool:
        nonlocal skipped
        skipped += record.msg == _SKIPPED
        return record.msg != _SKIPPED or skipped <= _MAX_HEADER_MESSAGES

    _LOG.addFilter(is_shown)
    try:
        yield
    finally:
        _LOG.removeFilter(is_shown)
    if skipped > _MAX_HEADER_MESSAGES:
        _LOG.warning("lines skipped as headers in the other files: %d", skipped - _MAX_HEADER_MESSAGES)


def _settle(read: Callable[[Options], list[Reading]], options: Options, doubt: UnclearFileError) -> list[Reading]:
    """Try each choice, and any that it leads to. Refuse the file with those that work, so that no advice can fail."""
    found: list[tuple[list[Reading], Choice]] = []
    waiting, failures, trials = list(doubt.choices), list[Exception](), 0
    while waiting and len(found) < _MAX_ADVICE and trials < _MAX_TRIALS:
        (words, changes), trials = waiting.pop(0), trials + 1
        try:
            readings = read(replace(options, **changes))
        except (ValueError, OverflowError) as error:
            further = error.choices if isinstance(error, UnclearFileError) else ()
            waiting += [
                (f"{words} with {more}", changes | added) for more, added in further if not added.keys() & changes
            ]
            failures.append(error)
        else:
            size = f"{readings[0].graph.num_vertices:,} vertices, {readings[0].graph.num_edges:,} edges"
            if not any(readings[0].agrees_with(other[0]) for other, _ in found):
                found.append((readings, (f"{words} ({size})", changes)))
    if len(doubt.choices) == 2 and all(changes.keys() == {"header"} for _, changes in doubt.choices):
        if len(found) == 1 and not failures:
            return found[0][0]  # the graph is the same either way
        if not found:
            raise ValueError(getattr(failures[-1], "problem", failures[-1]))
    raise UnclearFileError(doubt.problem, *(choice for _, choice in found))


def _read(data: bytes, stem: str, suffix: str, every: bool, options: Options) -> list[Reading]:
    try:
        parts = list(_parts(data, suffix, options))
        if not parts:
            raise ValueError("it has no graph")
        if options.index is None and len(parts) > 1 and not every:
            raise UnclearFileError(
                f"it holds {len(parts)} graphs: say which, from 0 to {len(parts) - 1}",
                *((title or f"graph {index}", {"index": index}) for index, (title, _) in enumerate(parts)),
            )
        chosen = range(len(parts)) if every else [check_integer("index", options.index or 0, 0, len(parts) - 1)]
        readings = {f"{stem}[{index}]" if len(parts) > 1 else stem: parts[index][1]() for index in chosen}
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise _wrong_encoding(f"line {line} is not {options.encoding.upper()} text", data) from None
    return [reading._replace(graph=reading.graph.named(name)) for name, reading in readings.items()]


def _parts(data: bytes, suffix: str, options: Options) -> Iterator[tuple[str, Callable[[], Reading]]]:
    """Yield a title and a reader for each graph, so that one sheet can be read whatever the others hold."""
    by_suffix, is_table = format_by_suffix(suffix), not options.format or FORMATS[options.format].reader == TABLE
    if options.format == "xlsx" or (by_suffix == "xlsx" and is_table):
        yield from _load(FORMATS["xlsx"].reader)(data, options)
        return
    if options.encoding != DEFAULT_ENCODING:
        data = data.decode(options.encoding).encode()
    data = data.removeprefix(codecs.BOM_UTF8)
    declared = None if options.table_reader else options.format or format_by_content(data)
    name = None if options.table_reader else declared or by_suffix
    if name in UNSUPPORTED:
        raise ValueError(f"its format, {name}, is not supported; convert it to an edge list or to GraphML")
    if name != "dimacs-binary":
        if b"\0" in data:
            line = data.count(b"\n", 0, data.index(b"\0")) + 1
            problem = f"line {line} has a NUL byte, so it is not {options.encoding.upper()} text"
            raise _wrong_encoding(f"{problem}; a compressed file's name must end in .gz, .bz2, .xz, .zst or .zip", data)
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
    if options.table_reader:
        stated = options.format or (by_suffix if by_suffix == "toronto" else None)
        yield "", partial(options.table_reader, data, replace(options, format=stated))
        return
    if name is None or FORMATS[name].reader == TABLE:
        yield "", partial(_load(TABLE), data, replace(options, format=name))
        return
    as_table: list[Choice] = [] if declared else [("an edge list", {"format": "edges"})]
    if given := [option for option in _TABLE_OPTIONS if getattr(options, option) is not None]:
        raise UnclearFileError(f"the option {given[0]} is for tables, and this file's format is {name}", *as_table)
    read = _load(FORMATS[name].reader)
    try:
        # An XML file names its own encoding, which no longer holds once the caller's has been applied.
        recoded = name in ("graphml", "gexf") and options.encoding != DEFAULT_ENCODING
        graphs = read(data, DEFAULT_ENCODING) if recoded else read(data)
    except UnicodeDecodeError:
        raise
    except ValueError as error:
        may_be_table = name in ("dimacs", "pace", "matrix-market", "metis", "pajek")
        raise UnclearFileError(str(error), *as_table * may_be_table) from None
    for graph in graphs if isinstance(graphs, list) else [graphs]:
        yield "", partial(Reading, graph, name)


def _wrong_encoding(problem: str, data: bytes) -> UnclearFileError:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return UnclearFileError(problem, ("UTF-16 text", {"encoding": "utf-16"}))
    if data[:1].isalnum() and data[1:2] == b"\0":
        return UnclearFileError(problem, ("UTF-16 text", {"encoding": "utf-16-le"}))
    return UnclearFileError(
        f"{problem}; save it as UTF-8, or name its encoding", ("Western Windows text", {"encoding": "cp1252"})
    )


def _load(reader: str) -> Any:
    """Readers are imported on first use, since SciPy, NetworkX and openpyxl are slow to import."""
    return pkgutil.resolve_name(f"{__package__}.{reader}")
