"""The constraints of ``gym-gcp color``, which name vertices as text."""

import csv
import io
import json
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any
from unicodedata import normalize

from gym_gcp._utils.spreadsheets import as_text
from gym_gcp.graphs.graph import Graph

_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)


def one_color(text: str) -> int:
    if not text.removesuffix(".0").isdecimal():
        raise ValueError("one whole number")
    return int(text.removesuffix(".0"))


def some_colors(text: str) -> list[int]:
    words = re.findall(r"[^\s,;\[\]]+", text)
    if not words or not all(map(str.isdecimal, words)):
        raise ValueError("a list of whole numbers")
    return sorted(set(map(int, words)))


def one_size(text: str) -> float:
    text = text.replace(",", ".") if re.fullmatch(r"\d+,\d\d?", text) else text  # three places may be thousands
    if not _NUMBER.fullmatch(text):
        raise ValueError("one plain number")
    return float(text)


def by_vertex[Value](
    graph: Graph, option: str, entries: Sequence[str] | None, parse: Callable[[str], Value], encoding: str
) -> dict[Hashable, Value] | None:
    """Read an option whose every use is ``VERTEX=VALUE``, or a file of such pairs.

    A name matches as it is typed, or as we write it in a CSV file, or with its accents composed.
    """
    if not entries:
        return None
    labels = {normalize("NFC", str(label)): label for label in graph.labels}
    labels |= {str(as_text(label)): label for label in graph.labels} | {str(label): label for label in graph.labels}

    def find(name: str) -> Hashable:
        number = str(int(name)) if name.isdecimal() and isinstance(labels.get(str(int(name))), int) else name
        return labels.get(name, labels.get(normalize("NFC", number), name))

    values: dict[Hashable, Value] = {}
    for entry in entries:
        is_file = "=" not in entry or Path(entry).is_file()
        rows = _rows(Path(entry), option, encoding) if is_file else [("", *entry.rsplit("=", 1))]
        for index, (place, name, text) in enumerate(rows):
            try:
                value = parse(text.strip())
            except ValueError as error:
                if is_file and not index and name not in labels and re.search(r"[^\W\d]", text):
                    continue  # the header
                form = "" if is_file else "VERTEX=VALUE, with "
                raise ValueError(f"{place}{option} takes {form}{error} for each vertex, not {text!r:.60}") from None
            earlier = values.setdefault(find(name), value)
            if isinstance(earlier, list) and isinstance(value, list):
                earlier.extend([color for color in value if color not in earlier])
            elif earlier != value:
                raise ValueError(f"{place}{option} takes one value for each vertex, and {name!r:.60} has two")
    return values


def _rows(path: Path, option: str, encoding: str) -> Iterator[tuple[str, str, str]]:
    """Yield each row's place, its vertex and its value, from JSON or from a table such as ``color`` writes."""
    if not path.is_file():
        raise ValueError(f"{option} takes VERTEX=VALUE or a file, and there is no file {path}")
    if path.suffix.lower() in (".xlsx", ".xls"):
        raise ValueError(f"{option} takes text or JSON: save {path} as a CSV file")
    try:
        text = path.read_bytes().decode(encoding).removeprefix("\ufeff")
        content: Any = json.loads(text) if path.suffix.lower() == ".json" else None
        rows = [] if content is not None else _cells(text)
    except (ValueError, RecursionError, csv.Error) as error:
        raise ValueError(f"{path} cannot be read for {option}: {error}") from None
    if content is not None:
        if not isinstance(content, dict):
            raise ValueError(f"{path} must hold a JSON object with a value for each vertex")
        own = content["colors"] if isinstance(content.get("colors"), dict) else content
        yield from ((f"{path}: ", name, str(value)) for name, value in own.items())
    for line, (name, *others) in rows:
        yield f"{path}, line {line}: ", name.strip(), " ".join(others)


def _cells(text: str) -> list[tuple[int, list[str]]]:
    """The first separator in the first row is that of the table. Only the line that ``color`` prints is a comment."""
    text = re.sub(r"(?m)^# .*(?: edges|: [\d.e+-]+)(?=\r?$)", "", text)
    first = re.sub(r'^"(?:[^"]|"")*"', "x", text.lstrip("\r\n")).splitlines()[:1]
    found = re.search(r"\t", "".join(first)) or re.search(r"[,;]", "".join(first))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=found[0] if found else " ", skipinitialspace=True)
    rows = [(reader.line_num, row) for row in reader if any(cell.strip() for cell in row)]
    if rows and not rows[0][1][0]:  # pandas' header, whose first column is its index
        return [(line, row[len(rows[0][1]) > 2 :] or [""]) for line, row in rows[1:]]
    return rows
