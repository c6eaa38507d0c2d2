"""Real problems from the user's own object to the answer, beside the libraries that people use for each."""

import subprocess
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial, reduce
from pathlib import Path
from typing import Any

import numpy as np
from scipy import io, sparse

from gym_gcp import problems
from gym_gcp.benchmarks.reporting.formats import markdown
from gym_gcp.benchmarks.running.suites import EVALUATION_STREAM, SUITES
from gym_gcp.benchmarks.speed import Conditions
from gym_gcp.benchmarks.speed.timing import installed, missing
from gym_gcp.coloring import color
from gym_gcp.graphs.datasets import catalog, find_local
from gym_gcp.graphs.generators.specs import generate

SECONDS = 10.0
SPARE_SEATS = 1.2
_ROUNDS, _LONG = 5, 0.5


def _cell(work: Callable[[], object]) -> str:
    """Return the answer, and the median seconds of several calls, or those of one call if it is long."""
    seconds: list[float] = []
    while len(seconds) < _ROUNDS and sum(seconds) < _LONG:
        started, answer = time.perf_counter(), work()
        seconds.append(time.perf_counter() - started)
    return f"{answer} ({np.median(seconds):.3f})"


def _colors(build: Callable[[], Any], method: str, limit: float | None = None, **terms: Any) -> int:
    return len(color(build(), method, limit, **terms).classes)


def _pauli_peers(strings: list[str], is_general: bool) -> Iterator[Callable[[], object] | None]:
    if installed("qiskit"):
        from qiskit.quantum_info import SparsePauliOp

        operator = SparsePauliOp(strings)
        yield lambda: len(operator.group_commuting(qubit_wise=not is_general))
    else:
        yield None
    if installed("pennylane"):
        from pennylane import pauli

        words = [pauli.string_to_pauli_word(string) for string in strings]
        yield lambda: len(pauli.compute_partition_indices(words, "commuting" if is_general else "qwc"))
    else:
        yield None


def _pauli(conditions: Conditions) -> str:
    rows = []
    for name in filter(find_local, SUITES["pauli"].sources):
        strings = list(map(str, problems.read_problem(find_local(name) or "", "pauli").labels))
        build = partial(problems.pauli, strings, name.split("-")[1])
        ours = [partial(_colors, build, "largest_first"), partial(_colors, build, "auto", SECONDS * conditions.scale)]
        color(build(), time_limit=0.01)  # loads the kernels
        contestants = [*ours, *_pauli_peers(strings, name.endswith("general"))]
        rows.append([name, f"{len(strings):,}", *(_cell(work) if work else "" for work in contestants)])
    return markdown(["groups (seconds)", "terms", "largest_first", "auto", "Qiskit", "PennyLane"], rows)


def _stencil(side: int, dimensions: int, is_box: bool) -> Any:
    line = sparse.diags_array([1.0, 1.0, 1.0], offsets=[-1, 0, 1], shape=(side, side))
    return sparse.csr_array(
        reduce(partial(sparse.kron if is_box else sparse.kronsum, format="csr"), [line] * dimensions)
    )


def _scipy_groups(matrix: Any) -> int:
    from scipy.optimize._numdiff import group_columns

    return int(group_columns(matrix).max()) + 1


def _colpack(binary: Path, matrix: Any) -> str:
    with tempfile.TemporaryDirectory() as folder:
        io.mmwrite(path := Path(folder, "pattern.mtx"), matrix, symmetry="general")
        groups, seconds = subprocess.check_output([binary, path], text=True).split()[-2:]
    return f"{groups} ({float(seconds):.3f})"


def _jacobians(conditions: Conditions) -> str:
    entries, rows = max(10**6 * conditions.scale, 1000), []
    for name, matrix in {
        "5-point stencil": _stencil(round((entries / 5) ** (1 / 2)), 2, False),
        "9-point stencil": _stencil(round((entries / 9) ** (1 / 2)), 2, True),
        "7-point stencil, 3-D": _stencil(round((entries / 7) ** (1 / 3)), 3, False),
        "27-point stencil, 3-D": _stencil(round((entries / 27) ** (1 / 3)), 3, True),
        "random, 10 in a row": sparse.random_array(
            (size := round(entries / 10), size), density=10 / size, rng=0
        ).tocsr(),
    }.items():
        ours = [
            partial(_colors, partial(problems.columns, matrix), own, SECONDS * conditions.scale / 5)
            for own in ("dsatur", "auto")
        ]
        color(problems.columns(matrix), time_limit=0.01)
        cells = [*map(_cell, ours), _cell(partial(_scipy_groups, matrix))]
        colpack = _colpack(conditions.colpack_binary, matrix) if conditions.colpack_binary else ""
        rows.append([name, f"{matrix.nnz:,}", *cells, colpack])
    return markdown(["groups (seconds)", "entries", "dsatur", "auto", "SciPy", "ColPack"], rows)


def _count(colors: Any) -> int:
    return len(set(colors.values()))


def _spread(colors: Any) -> str:
    sizes = Counter(colors.values()).values()
    return f"{len(sizes)}, {max(sizes) - min(sizes)} apart"


def _with_gcol(function: str, summary: Callable[[Any], object], *arguments: Any) -> str:
    if not installed("gcol"):
        return ""
    import gcol

    try:
        return _cell(lambda: summary(getattr(gcol, function)(*arguments)))
    except ValueError:
        return "failed"


def _rustworkx_edges(graph: Any) -> str:
    if not installed("rustworkx"):
        return ""
    import rustworkx as rx

    convert: Any = rx.networkx_converter
    converted = convert(graph)
    from_networkx = _cell(lambda: _count(rx.graph_misra_gries_edge_color(convert(graph))))
    return f"{from_networkx}; converted already, {_cell(lambda: _count(rx.graph_misra_gries_edge_color(converted)))}"


def _variants_of(spec: str) -> list[list[str]]:
    graph = generate(spec, 1, EVALUATION_STREAM)[0].to_networkx()
    count, generator = color(graph, "dsatur").num_colors, np.random.default_rng(EVALUATION_STREAM)
    lists = {vertex: generator.permutation(3 * count)[: 2 * count].tolist() for vertex in graph}
    ours: list[Callable[[], object]] = [
        lambda: _count(color(problems.edges(graph), "greedy").colors),
        lambda: _count(color(graph, "dsatur", allowed=lists).colors),
        lambda: _spread(color(graph, "dsatur", balance=True).colors),
    ]
    for work in ours:
        work()
    return [
        [f"edges of {spec}", _cell(ours[0]), _with_gcol("edge_coloring", _count, graph), _rustworkx_edges(graph)],
        [f"lists on {spec}", _cell(ours[1]), _with_gcol("node_list_coloring", _count, graph, lists), ""],
        [f"balanced {spec}", _cell(ours[2]), _with_gcol("equitable_node_k_coloring", _spread, graph, count), ""],
    ]


def _variants(conditions: Conditions) -> str:
    small, large = (max(round(size * conditions.scale), 20) for size in (300, 3000))
    rows = sorted(_variants_of(f"er:n={small},p=0.15") + _variants_of(f"ba:n={large},m=4"))
    return markdown(["colors (seconds)", "one pass", "gcol", "rustworkx"], rows)


def _exams(conditions: Conditions) -> str:
    rows = []
    for name in filter(find_local, SUITES["exams"].sources):
        students = [line.split() for line in (find_local(name) or Path()).read_text().splitlines()]
        seats = Counter(exam for exams in students for exam in set(exams))
        solve = partial(_colors, partial(problems.groups, students), "auto", SECONDS * conditions.scale)
        best = catalog()[name].best_known
        capacity = max(int(SPARE_SEATS * seats.total() / best), *seats.values())
        limited = _cell(partial(solve, target=best, capacity=capacity, sizes=seats))
        rows.append([name, str(best), _cell(partial(solve, target=best)), f"{capacity:,}", limited])
    return markdown(["periods (seconds)", "best recorded", "auto", "seats", "with those seats"], rows)


def beside_peers(conditions: Conditions) -> str:
    """Four tables. The molecules and the exams need their files at hand."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # a missed target shows in its table
        tables = [measure(conditions) for measure in (_pauli, _jacobians, _variants, _exams)]
    return "\n\n".join(tables) + missing("qiskit", "pennylane", "gcol", "rustworkx")
