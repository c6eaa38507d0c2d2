"""``gym-gcp color``."""

import math
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from gym_gcp._numba.ahead import compiling_ahead
from gym_gcp._utils.atomic import write_atomically
from gym_gcp._utils.checks import check_choice
from gym_gcp._utils.interrupts import Interrupted
from gym_gcp.cli.constraints import by_vertex, one_color, one_size, some_colors
from gym_gcp.cli.options import INTERRUPTED, LOG, Device, MaxChecks, Seed, TimeLimit
from gym_gcp.cli.reading import Columns, Comments, Encoding, Format, Header, Index, Separator
from gym_gcp.coloring import color, min_conflicts
from gym_gcp.graphs.graph import Graph
from gym_gcp.graphs.io.files import checked_options
from gym_gcp.graphs.io.options import DEFAULT_ENCODING, Reading
from gym_gcp.problems.files import PROBLEMS, problem_reading
from gym_gcp.registry import METHODS, method_of_model
from gym_gcp.solvers.core.conflicts import BestAttempt
from gym_gcp.solvers.core.request import Request
from gym_gcp.solvers.core.result import OUTPUT_TYPES, PLOT_TYPES, Coloring


def color_command(
    context: typer.Context,
    file: Annotated[Path, Argument(help="An edge list, a matrix, DIMACS, GraphML or any other format of --format.")],
    method: Annotated[
        str | None, Option(help=f"{', '.join(METHODS)}, or module:function. [default: auto, or that of --model]")
    ] = None,
    problem: Annotated[
        str | None, Option(help=f"What the file states, if not a graph to color: {', '.join(PROBLEMS)}.")
    ] = None,
    commutation: Annotated[str | None, Option(help="For --problem pauli: qubitwise, the default, or general.")] = None,
    distance: Annotated[int | None, Option(min=1, help="For --problem distance: how far. The default is 2.")] = None,
    time_limit: TimeLimit = None,
    max_checks: MaxChecks = None,
    target: Annotated[int | None, Option(min=1, help="Stop searching at this many colors.")] = None,
    colors: Annotated[
        int | None, Option(min=1, help="Use this many colors, and let as few neighbors as possible share one.")
    ] = None,
    fix: Annotated[
        list[str] | None, Option(help="VERTEX=COLOR, a color that a vertex must keep, or a file of those; repeatable.")
    ] = None,
    allowed: Annotated[
        list[str] | None, Option(help="VERTEX=0,2, the colors that a vertex may take, or a file of those; repeatable.")
    ] = None,
    capacity: Annotated[float | None, Option(min=0, help="The most that one class's sizes may add up to.")] = None,
    sizes: Annotated[
        list[str] | None, Option(help="VERTEX=SIZE, or a file of those; repeatable. Other vertices have the size 1.")
    ] = None,
    balance: Annotated[bool, Option("--balance", help="Make the classes as equal as possible.")] = False,
    initial: Annotated[
        list[str] | None, Option(help="A coloring to start from: a file such as --output writes, or VERTEX=COLOR.")
    ] = None,
    samples: Annotated[int, Option(min=1, help="For lomac: keep the best of this many passes.")] = 1,
    model: Annotated[
        str | None,
        Option(help="A trained model's file, which also sets the default method. Or a language model."),
    ] = None,
    encoder: Annotated[str | None, Option(help="The model's own encoder, if it has one, as module:Class.")] = None,
    reductions: Annotated[
        bool, Option(help="For a learned method: settle the easy vertices by rule, and leave the rest to the network.")
    ] = True,
    device: Device = "cpu",
    seed: Seed = 0,
    format: Format = None,
    columns: Columns = None,
    separator: Separator = None,
    header: Header = None,
    comments: Comments = None,
    encoding: Encoding = None,
    index: Index = None,
    output: Annotated[Path | None, Option(help="Write the colors to this .csv or .json file.")] = None,
    plot: Annotated[Path | None, Option(help="Draw the result to this .png, .svg or .pdf file.")] = None,
    explain: Annotated[bool, Option("--explain", help="Also give clique features and each solver's forecast.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Color the graph in a file, and print each vertex with its color. Ctrl-C gives the best so far."""
    if colors and (target or fix or allowed or capacity is not None or sizes or balance or initial):
        raise ValueError("--colors cannot go with --target or a constraint such as --fix, which need a proper coloring")
    encoding = DEFAULT_ENCODING if encoding is None else encoding
    options = checked_options(format, columns, separator, header, encoding, index, comments)
    method = method or (method_of_model(model) if model else "auto")
    if method == "auto" and not colors:
        from gym_gcp.auto import REHEARSALS

        context.with_resource(compiling_ahead(REHEARSALS))  # from now on, since the readers compile first
    reading = problem_reading(file, problem, options, commutation, distance)
    graph, how = reading.graph, _how_it_was_read(reading)
    LOG.warning("%s", _in_words(file, reading))
    for path, types in ((output, OUTPUT_TYPES), (plot, PLOT_TYPES)):
        if path:
            _check_destination(path, types, file)
    arguments: dict[str, Any] = {"method": method, "time_limit": time_limit, "max_checks": max_checks, "seed": seed}
    arguments |= {"samples": samples, "model": model, "reductions": reductions, "encoder_class": encoder}
    arguments |= {"device": device, "progress": _Progress()}
    result: Coloring | BestAttempt
    try:
        if colors:
            result = min_conflicts(graph, colors, **arguments)
        else:
            arguments["fixed"] = by_vertex(graph, "--fix", fix, one_color, encoding)
            arguments["allowed"] = by_vertex(graph, "--allowed", allowed, some_colors, encoding)
            arguments["sizes"] = by_vertex(graph, "--sizes", sizes, one_size, encoding)
            arguments["initial"] = by_vertex(graph, "--initial", initial, one_color, encoding)
            result = color(graph, target=target, capacity=capacity, balance=balance, **arguments)
    except Interrupted as interrupt:
        result = interrupt.result
    explanation = _explain(graph) if explain else {}
    if output and output.suffix.lower() == ".json":
        write_atomically(output, f"{result.to_json(input=how, **explanation)}\n".encode())
    elif output:
        result.save(output)
    if as_json:
        print(result.to_json(input=how, **explanation))
    else:
        size = f"{graph.num_vertices} vertices and {graph.num_edges} edges"
        print(f"# {result.num_colors} colors ({_verdict(result)}) for {size}")
        for title, figures in explanation.items():
            sys.stdout.writelines(f"# {title} {name}: {value:.4g}\n" for name, value in figures.items())
        if not output:
            sys.stdout.writelines(f"{label}\t{value}\n" for label, value in result.colors.items())
    if plot:
        result.plot(plot)
    if result.interrupted:
        raise typer.Exit(INTERRUPTED)


def _verdict(result: Coloring | BestAttempt) -> str:
    if isinstance(result, BestAttempt):
        return f"{result.conflicts} conflict{'' if result.conflicts == 1 else 's'}"
    return "optimal" if result.optimal else f"at least {result.lower_bound} needed"


def _how_it_was_read(reading: Reading) -> dict[str, Any]:
    return {
        "format": reading.format,
        "columns": reading.columns,
        "separator": reading.separator,
        "skipped_rows": [line for line, _ in reading.skipped_rows],
        "comment_rows": reading.comment_rows,
        "dropped_loops": reading.graph.self_loops,
    }


def _in_words(file: Path, reading: Reading) -> str:
    parts = [f"read {file} in the format {reading.format}"]
    if reading.columns:
        parts.append(f"columns {' and '.join(map(repr, reading.columns))}")
    if reading.separator:
        parts.append(f"separator {reading.separator!r}")
    parts += [f"skipped line {line} ({text!r})" for line, text in reading.skipped_rows]
    if reading.comment_rows:
        parts.append(f"skipped comment rows: {reading.comment_rows:,}")
    return "; ".join([*parts, f"dropped loops: {reading.graph.self_loops:,}"])


def _explain(graph: Graph) -> dict[str, dict[str, float]]:
    from gym_gcp.solvers.selection.selector import Selector, describe

    features = describe(graph)
    return {"features": features, "predicted_colors": Selector.load().predict(features)}


def _check_destination(path: Path, types: tuple[str, ...], source: Path) -> None:
    """Fail before the search, not after it."""
    check_choice("file type", path.suffix.lower(), types)
    if path.is_dir() or (path.exists() and path.samefile(source)):
        raise ValueError(f"cannot write to {path}: it is {'a folder' if path.is_dir() else 'the input file'}")
    path.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=path.parent).close()


class _Progress:
    """After a second, a line for each better coloring and one every five seconds, but at most one a second."""

    def __init__(self) -> None:
        self._shown_at, self._colors = 0.0, 0

    def __call__(self, request: Request) -> None:
        if request.best and request.seconds >= self._shown_at + (5 if request.best[0] == self._colors else 1):
            self._shown_at, self._colors = request.seconds, request.best[0]
            limit = f" of {request.time_limit:g}" if math.isfinite(request.time_limit) else ""
            LOG.warning("%.0f%s s: %d colors, still searching", self._shown_at, limit, self._colors)
