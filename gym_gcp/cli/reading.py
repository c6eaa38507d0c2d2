"""The options that say how to read a graph file. Every command that takes such files has the same ones."""

from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Option

from gym_gcp.graphs.io.formats import FORMATS
from gym_gcp.graphs.io.options import DEFAULT_ENCODING, UnclearFileError, as_flag
from gym_gcp.graphs.io.reader import READER_OPTIONS, given_reading

Format = Annotated[str | None, Option(help=f"{', '.join(FORMATS)}. By default the file decides.")]
Columns = Annotated[
    str | None,
    Option(
        help="A,B: the names, or positions from 0, of an edge's ends, or with --format adjacency of a vertex and "
        "its neighbors. In an edge list, a zero in a third column means no edge."
    ),
]
Separator = Annotated[str | None, Option(help="The character between a table's cells, or tab, or space.")]
Header = Annotated[bool | None, Option(help="Whether a table starts with column names or counts.")]
Comments = Annotated[bool | None, Option(help="Whether a table's rows that start with # or % are comments.")]
Encoding = Annotated[
    str | None, Option(help=f"The text's encoding, such as cp1252 or utf-16. [default: {DEFAULT_ENCODING}]")
]
Index = Annotated[int | None, Option(min=0, help="Which graph, from 0, in a file of several.")]


def reading_options(
    format: Format,
    columns: Columns,
    separator: Separator,
    header: Header,
    encoding: Encoding,
    index: Index,
    comments: Comments,
) -> dict[str, Any]:
    """Return the options that were given, as arguments of `read_graph`."""
    values = (format, columns, separator, header, encoding, index, comments)
    return given_reading(dict(zip(READER_OPTIONS, values, strict=True)))


def advising_flags[**Arguments](command: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """Make a command's refusal of an unclear file spell its advice as these options."""

    @wraps(command)
    def advising(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> None:
        try:
            command(*arguments, **keywords)
        except UnclearFileError as error:
            raise ValueError(error.describe(as_flag, " ")) from None

    return advising
