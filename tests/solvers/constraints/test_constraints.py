import itertools
import json
import pickle
import random
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from graphs.io.fuzzer import mutated
from helpers import graphs
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from typer.testing import CliRunner

from gym_gcp import NoColoringError, as_graph, color, generate, read_graph
from gym_gcp.cli import app
from gym_gcp.cli.constraints import by_vertex, one_color, one_size, some_colors
from gym_gcp.solvers.constraints.terms import read_terms
from gym_gcp.solvers.core.result import ImproperColoringError

COLORS = st.sampled_from([0, 1, 2, 7])


def meets(graph, colors, allowed=None, capacity=None, sizes=None, fixed=None, **_):
    loads = Counter()
    for vertex in graph:
        loads[colors[vertex]] += (sizes or {}).get(vertex, 1)
    return (
        all(colors[u] != colors[v] for u, v in graph.edges)
        and all(colors[vertex] in own for vertex, own in (allowed or {}).items())
        and all(colors[vertex] == own for vertex, own in (fixed or {}).items())
        and (capacity is None or max(loads.values(), default=0) <= capacity)
    )


def fewest(graph, terms):
    options = [
        (terms["allowed"] or {}).get(vertex, [0, 1, 2, 7, *range(10, 11 + index)]) for index, vertex in enumerate(graph)
    ]
    colorings = (dict(zip(graph, each, strict=True)) for each in itertools.product(*options))
    return min((len(set(own.values())) for own in colorings if meets(graph, own, **terms)), default=None)


@st.composite
def constrained(draw):
    graph = draw(graphs(5).filter(len))
    vertices = st.sampled_from(list(graph))
    capacity = draw(st.none() | st.integers(1, 6))
    return graph, {
        "allowed": draw(st.none() | st.dictionaries(vertices, st.lists(COLORS, min_size=1, max_size=3))),
        "capacity": capacity,
        "sizes": capacity and draw(st.dictionaries(vertices, st.integers(0, 4))),
        "fixed": draw(st.dictionaries(vertices, COLORS, max_size=1)),
        "initial": draw(st.none() | st.dictionaries(vertices, COLORS | st.just(40))),
        "balance": draw(st.booleans()),
    }


@settings(max_examples=250)
@given(constrained())
def test_auto_is_exact_on_small_problems_and_the_others_are_sound(problem):
    graph, terms = problem
    best = fewest(graph, terms)
    unrestricted = terms["allowed"] is None and terms["capacity"] is None
    for method in ("auto", "dsatur", *["learned_search", "annealing", "cp_sat"] * unrestricted):
        try:
            result = color(graph, method, max_checks=10**8 if method == "auto" else 10**4, **terms)
        except NoColoringError as error:
            assert (best is None) == error.proved if method == "auto" else best is None or not error.proved
            assert method == "dsatur" or best is None
        except ValueError as error:
            assert best is None and "fixed" in str(error)
        else:
            assert meets(graph, result.colors, **terms)
            assert result.lower_bound <= best <= result.num_colors == len(set(result.colors.values()))
            assert method != "auto" or result.optimal


def test_a_planted_list_coloring_is_found_and_a_short_budget_says_so():
    generator, (planted,) = np.random.default_rng(0), generate("er:n=200,p=0.09", 1)
    hidden, graph = generator.integers(8, size=200), planted.to_networkx()
    graph.remove_edges_from([(u, v) for u, v in graph.edges if hidden[u] == hidden[v]])
    allowed = {v: [hidden[v], *generator.integers(8, size=3)] for v in graph}
    assert meets(graph, color(graph, allowed=allowed, max_checks=10**7, target=8).colors, allowed)
    for options, cause in (({"max_checks": 0}, "the budget ran out"), ({"method": "dsatur"}, "one pass")):
        with pytest.raises(NoColoringError, match=f"there may be one: {cause}") as caught:
            color(graph, allowed=allowed, **options)
        assert not pickle.loads(pickle.dumps(caught.value)).proved


def test_decimal_sizes_add_up_exactly():
    result = color(nx.empty_graph(4), capacity=0.3, sizes=dict(enumerate([0.1, 0.1, 0.2, 0.2])))
    assert (result.num_colors, result.optimal) == (2, True)


@pytest.mark.parametrize("unit", [1, 1e-12, 1e9])
def test_thirds_fill_a_class(unit):
    assert color(nx.empty_graph(3), capacity=2 * unit, sizes=dict.fromkeys(range(3), 2 / 3 * unit)).num_colors == 1


def test_many_small_classes():
    result = color(generate("gnm:n=20000,m=40000", 1)[0], capacity=4, max_checks=10**8)
    assert (result.num_colors, result.optimal, max(map(len, result.classes))) == (5000, True, 4)


@pytest.mark.parametrize("method", ["auto", "dsatur", "rlf", "tabucol"])
@pytest.mark.parametrize("spec", ["ba:n=1000,m=3", "geometric:n=300,r=0.1"])
def test_balancing_gives_equal_classes_with_no_more_colors(method, spec):
    (graph,) = generate(spec, 1)
    plain, even = (color(graph, method, max_checks=10**8, balance=balance) for balance in (False, True))
    assert even.num_colors == plain.num_colors
    assert np.ptp(list(map(len, even.classes))) <= 1 < np.ptp(list(map(len, plain.classes)))


def test_balancing_turns_whole_components_and_weighs_sizes():
    stars = nx.disjoint_union_all([nx.star_graph(9)] * 4)
    assert list(map(len, color(stars, balance=True).classes)) == [20, 20]
    graph = nx.disjoint_union(nx.path_graph(2), nx.empty_graph(6))
    assert sorted(map(len, color(graph, balance=True, sizes={0: 7}).classes)) == [1, 7]


@pytest.mark.parametrize("method", ["auto", "dsatur", "tabucol"])
def test_a_changed_graph_keeps_most_of_its_coloring(method):
    graph = generate("geometric:n=400,r=0.1", 1)[0].to_networkx()
    before = {v: 10 + 2 * own for v, own in color(graph, max_checks=10**7, seed=5).colors.items()}
    assert color(graph, method, max_checks=10**7, initial=before).colors == before
    clashing = [(v, next(u for u in graph if u > v and before[u] == before[v])) for v in range(5)]
    graph.add_edges_from([*clashing, ("new", 7)])
    graph.remove_node(399)
    after = color(graph, method, max_checks=10**7, initial=before)
    assert after.num_colors == len(set(before.values()))
    assert 0 < sum(after.colors[v] != before[v] for v in range(399)) <= 6


def test_a_search_improves_on_the_initial_coloring_unless_it_has_a_target():
    graph, wasteful = nx.cycle_graph(12), {v: v % 4 for v in range(12)}
    result = color(graph, initial=wasteful)
    assert (result.num_colors, sum(result.colors[v] == wasteful[v] for v in graph)) == (2, 6)
    assert color(graph, initial=wasteful, target=4).colors == wasteful


def test_the_check_is_independent():
    graph = generate("gnm:n=3,m=0", 1)[0]
    terms = read_terms(graph, {}, {1: [4, 5]}, 2, None, None)
    terms.verify(np.array([0, 5, 5]))
    for colors, message in (([0, 0, 1], "not allowed"), ([4, 4, 4], "over the capacity")):
        with pytest.raises(ImproperColoringError, match=message):
            terms.verify(np.array(colors))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "rlf", "capacity": 2}, "do not apply to rlf"),
        ({"method": "tabucol", "allowed": {}}, "do not apply to tabucol"),
        ({"method": "rlf", "initial": {0: 0}}, "initial does not apply to rlf"),
        ({"sizes": {0: 1}}, "only with capacity or balance"),
        ({"allowed": {9: [0]}}, "names vertex 9"),
        ({"allowed": {0: 1}}, "must be a list"),
        ({"allowed": {0: [-1]}}, "allowed or fixed color must be"),
        ({"allowed": {0: []}}, "proved.*no color is allowed for 0"),
        ({"capacity": 2, "sizes": {1: 3}}, "proved.*1 alone has the size 3"),
        ({"capacity": 2, "sizes": [1, 1, 1]}, "must map"),
        ({"capacity": float("nan")}, "capacity must be"),
        ({"initial": {"0": 1}}, "names no vertex"),
        ({"balance": "yes"}, "True or False"),
    ],
)
def test_what_cannot_be_honored_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        color(nx.path_graph(3), **options)


def test_a_dimacs_file_of_lists(tmp_path):
    (tmp_path / "a.col").write_text("p edge 3 2\ne 1 2\ne 2 3\nf 1 2 3\nf 2 3\nf 3 2 3 4\n")
    assert color(read_graph(tmp_path / "a.col")).colors == {1: 2, 2: 3, 3: 2}
    with pytest.raises(ValueError, match="do not apply to rlf"):
        color(tmp_path / "a.col", "rlf")


def test_a_plot_takes_positions_and_axes():
    graph, axes = nx.cycle_graph("abc"), Figure().subplots(1, 2)[1]
    result, pos = color(graph), {"c": (5, 6), "a": (1, 2), "b": (3, 9)}
    axes.set_title("mine")
    assert result.plot(pos=pos, ax=axes) is axes.figure
    assert axes.collections[-1].get_offsets().tolist() == [[1, 2], [3, 9], [5, 6]]
    assert axes.get_title() == "mine" and axes.get_ylim()[1] >= 9
    with pytest.raises(ValueError, match="no point for vertex 'b'"):
        result.plot(pos={"a": (0, 0)})


def test_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "g.csv").write_text("source,target\nZoë,=Bo\n=Bo,Cy Young\nCy Young,Di\n", encoding="utf-8")
    (tmp_path / "sizes.csv").write_text("exam;seats\r\nZoë;30\r\nCy Young;30\r\n", encoding="utf-8-sig")

    def run(*options):
        return CliRunner().invoke(app, ["color", "g.csv", *options], catch_exceptions=False).stdout

    def colors(*options):
        return json.loads(run("--json", *options))["colors"]

    assert len(set(colors("--capacity", "30", "--sizes", "sizes.csv", "--balance").values())) == 3
    listed = ["--allowed", "Zoë=4,5", "--allowed", "Di=5", "--allowed", "=Bo=5 6"]
    assert (first := colors(*listed)) == {"Zoë": 4, "=Bo": 5, "Cy Young": 4, "Di": 5}
    (tmp_path / "c.txt").write_text(run(*listed), encoding="utf-8")
    for name in ("c.csv", "c.json"):
        run(*listed, "--output", name)
    assert all(colors("--initial", name) == colors("--fix", name) == first for name in ("c.csv", "c.json", "c.txt"))
    (tmp_path / "lists.csv").write_text(",vertex,color\n0,Di,7\n1,Di,8\n2,Cy Young,7\n")
    assert colors("--allowed", "lists.csv")["Di"] == 8
    with pytest.raises(ValueError, match="one plain number"):
        run("--capacity", "9", "--sizes", "Di=many")


@pytest.mark.parametrize("parse", [one_color, some_colors, one_size])
def test_a_mutated_file_gives_values_or_a_clear_error(tmp_path, parse, thorough):
    samples = [b"vertex,color\na,1\nb,2\n", b'exam;seats\r\n"a";15\r\nb;3\r\n', b'{"colors": {"a": 1, "b": 2}}']
    graph, generator = as_graph(nx.path_graph("ab")), random.Random(0)
    mutants = [mutated(generator.choice(samples), samples, generator) for _ in range(20_000 if thorough else 200)]
    for content in [*mutants, b'{"a":' * 500_000, b"a,1\nb," + b"x" * 9000]:
        (path := tmp_path / ("c.json" if content.startswith(b"{") else "c.csv")).write_bytes(content)
        try:
            values = by_vertex(graph, "--option", [str(path)], parse, "utf-8")
        except ValueError as error:
            assert str(error).startswith(str(path)) and len(str(error)) < len(str(path)) + 300
        else:
            assert all(min(np.ravel(value)) >= 0 for value in values.values())
        path.unlink()
