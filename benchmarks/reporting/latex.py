"""Tables as LaTeX floats that fit a two-column page. Whatever a cell holds stays text."""

import itertools
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache

from gym_gcp.benchmarks.reporting.formats import Measure, Table
from gym_gcp.benchmarks.reporting.names import group_label, method_label

# In points. The widths are those of the class `article` with two columns, which few journals fall below.
_COLUMN_WIDTH, _PAGE_WIDTH, _PADDING = 229, 469, 4
_WIDEST_CELL, _WIDEST_VALUE = 140, 300
_WIDTHS = {".,:;il": 2.4, " jfI": 3.1, "()rst": 3.4, "0123456789aceogz/": 4.3, "mw%&#@=+-±<>": 7.1, "MW—": 8.8}
_LINES_ON_A_PAGE = 42
_SYMBOLS = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}
_ESCAPES = (
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[]*`"}
    | {char: f"\\text{name}{{}}" for char, name in _SYMBOLS.items()}
    | {"±": r"$\pm$", '"': r"\texttt{\char34}"}
)
_KNOWN_LETTERS = re.compile(
    "[ -~ßøØæÆœŒłŁ²³×–—]|[A-Za-z][\u0300-\u0303\u0308]|[CcSs]\u0327|[CcSsZzRrEe]\u030c|[Aa]\u030a"
)
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma sigma tau"
_ESCAPES |= {
    chr(code): f"$\\{name}$"
    for code, name in enumerate(f"{_GREEK} upsilon phi chi psi omega".split(), ord("α"))
    if name != "o"
}


def to_latex(tables: Sequence[Table]) -> str:
    """Return a float for each table, or several for one that is too wide or long. They need the package booktabs."""
    return "\n\n".join(text for table in tables for text in _floats(table))


def _floats(table: Table) -> Iterator[str]:
    header, *rows = ([_readable(cell) for cell in row] for row in [table.header, *table.rows])
    widest = _WIDEST_VALUE if len(header) == 2 else _WIDEST_CELL
    natural = [max((_width(row[index]) for row in rows), default=0) for index in range(len(header))]
    headings = [_heading_lines(text, width) for text, width in zip(header, natural, strict=True)]
    natural = [max(width, *map(_width, lines)) for width, lines in zip(natural, headings, strict=True)]
    widths = [min(width, widest) for width in natural]
    # Where the first column names groups of rows, each name gets a line of its own, which leaves more room.
    has_groups = table.keys > 1 and not all(row[0] for row in rows)
    column_parts = _column_parts(widths, range(has_groups, table.keys))
    parts = list(itertools.product(column_parts, _row_parts(rows, widest, has_groups)))
    for number, (columns, own_rows) in enumerate(parts, 1):
        kind = "table" if _total(widths, columns) <= _COLUMN_WIDTH else "table*"
        wraps = {index for index in columns if natural[index] > widest}
        alignment = (f"p{{{widest}pt}}" if index in wraps else "lr"[index >= table.keys] for index in columns)
        titles = (_wrapped(header[index]) if index in wraps else _stacked(headings[index]) for index in columns)
        lines = [
            rf"\begin{{{kind}}}[tp]",
            rf"\caption{{{_escaped(table.title)}{f' (part {number} of {len(parts)})' * (len(parts) > 1)}.}}",
            rf"\smallskip\centering\footnotesize\setlength{{\tabcolsep}}{{{_PADDING}pt}}",
            rf"\begin{{tabular}}{{@{{}}{''.join(alignment)}@{{}}}}",
            *(r"\toprule", " & ".join(titles) + r" \\", r"\midrule"),
        ]
        for position, row in enumerate(own_rows):
            if has_groups and row[0]:
                lines += [r"\addlinespace"] * bool(position) + [_group_line(row[0], columns, _total(widths, columns))]
            lines.append(" & ".join((_wrapped if index in wraps else _cell)(row[index]) for index in columns) + r" \\")
        lines += [r"\bottomrule", r"\end{tabular}"]
        if table.note and number == 1:
            lines.append(rf"\par\smallskip\parbox{{\linewidth}}{{{_wrapped(table.note, r'\linewidth')}}}")
        yield "\n".join([*lines, rf"\end{{{kind}}}"])


def _readable(cell: str) -> str:
    if isinstance(cell, Measure):
        return cell
    around_method = re.fullmatch(r"(vs |)(.*?)( \(95%\)| against|)", cell, re.DOTALL)
    assert around_method
    return group_label(around_method[1] + method_label(around_method[2]) + around_method[3])


def _width(text: str) -> float:
    """Estimate the points that a text takes in Computer Modern at 8 points, erring on the wide side."""
    shown, scale = (text.typeset, 1.15 if text.is_best else 1) if isinstance(text, Measure) else (text, 1)
    return scale * sum(map(_character_width, shown))


@cache
def _character_width(char: str) -> float:
    if "[U+" in _character(char):
        return 42
    return next((width for chars, width in _WIDTHS.items() if char in chars), 6.7 if char.isupper() else 4.8)


def _heading_lines(text: str, room: float) -> list[str]:
    """Break a heading that is wider than its column's cells at the space that leaves it narrowest."""
    breaks = [[text[:index], text[index + 1 :]] for index, char in enumerate(text) if char == " "]
    return min(breaks, key=lambda lines: max(map(_width, lines))) if breaks and _width(text) > room else [text]


def _total(widths: Sequence[float], columns: Sequence[int]) -> float:
    return sum(widths[index] for index in columns) + 2 * _PADDING * (len(columns) - 1)


def _column_parts(widths: Sequence[float], keys: range) -> list[list[int]]:
    """Share the columns evenly among the fewest parts that fit the page. Each part repeats the ``keys``."""
    rest, parts = range(keys.stop, len(widths)), [list(keys)]
    for size in (math.ceil(len(rest) / count) for count in range(1, len(rest) + 1)):
        parts = [[*keys, *batch] for batch in itertools.batched(rest, size, strict=False)]
        if all(_total(widths, part) <= _PAGE_WIDTH for part in parts):
            break
    return parts


def _row_parts(rows: Sequence[list[str]], widest: float, has_groups: bool) -> list[list[list[str]]]:
    """Cut the rows into pages. An empty first cell means the one above, so a new page spells it out."""
    parts, lines, name = [list[list[str]]()], 0, ""
    for row in rows:
        height = max(math.ceil(max(map(_width, row)) / widest), 1) + (has_groups and bool(row[0]))
        name = row[0] or name
        if parts[-1] and lines + height > _LINES_ON_A_PAGE:
            parts, lines = [*parts, []], 0
        parts[-1].append(row if parts[-1] else [name, *row[1:]])
        lines += height
    return parts


def _group_line(name: str, columns: Sequence[int], room: float) -> str:
    kind, text = ("l", _escaped(name)) if _width(name) <= room else (f"p{{{room:.0f}pt}}", _wrapped(name))
    return rf"\multicolumn{{{len(columns)}}}{{@{{}}{kind}@{{}}}}{{\itshape {text}}} \\"


def _stacked(lines: Sequence[str]) -> str:
    return _escaped(lines[0]) if len(lines) == 1 else rf"\shortstack[r]{{{r'\strut\\'.join(map(_escaped, lines))}}}"


def _cell(cell: str) -> str:
    if not isinstance(cell, Measure):
        return _escaped(cell)
    text = re.sub(r"(?<!e)-(?=\d)", "$-$", _escaped(cell.typeset))
    return rf"\textbf{{{text}}}" if cell.is_best else text


def _wrapped(text: str, width: str = r"\hsize") -> str:
    """Let the lines end raggedly, and also inside a long word such as a path."""
    words = (r"\allowbreak{}".join(map(_escaped, re.findall(r"[^/,_]{1,16}[/,_]?|.", word))) for word in text.split())
    return rf"\rightskip=0pt plus {width} " + (_cell(text) if isinstance(text, Measure) else " ".join(words))


def _escaped(text: str) -> str:
    plain = unicodedata.normalize("NFC", " ".join(text.split()))
    return re.sub("-(?=-)", "-{}", "".join(map(_character, plain)))


def _character(char: str) -> str:
    """A character at which pdfLaTeX would stop is shown there by its number. XeLaTeX and LuaLaTeX get it as it is."""
    if char in _ESCAPES or _KNOWN_LETTERS.fullmatch(unicodedata.normalize("NFD", char)):
        return _ESCAPES.get(char, char)
    number = f"{{[U+{ord(char):04X}]}}"
    return rf"\ifdefined\Umathcode {char}\else{number}\fi{{}}" if char.isprintable() else number
