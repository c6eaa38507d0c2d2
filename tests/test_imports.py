"""Imports run one way, and the light commands stay light. A module that is named in a string counts as imported."""

import ast
import graphlib
import re
import subprocess
import sys

import pytest
from helpers import PACKAGES, source_files

LAYERS = [
    {"_utils"},
    {"_numba"},
    {"graphs"},
    {"problems"},
    # Some data sets and generators are problems.
    {"graphs.collection", "graphs.datasets", "graphs.generators.specs", "graphs.generators.applications"},
    {"solvers"},
    {"envs"},
    {"wrappers"},
    {"agents"},
    {"auto"},
    {"registry"},
    # These wrappers take a method by name, and the folder's __init__ offers them.
    {"coloring", "wrappers.statistics", "wrappers.curriculum", "wrappers.__init__"},
    {"__init__"},
    {"benchmarks"},
    {"cli"},
    {"__main__"},
]
RANK = {name: index for index, layer in enumerate(LAYERS) for name in layer}
FILES = dict(source_files())


def module_in(name):
    """The module of ours that a dotted name leads into, or None."""
    top, *parts = name.split(".")
    for length in range(len(parts) if top == "gym_gcp" else -1, -1, -1):
        for module in (".".join(parts[:length]), ".".join([*parts[:length], "__init__"])):
            if module in FILES:
                return module
    return None


def imported(nodes):
    """The modules that these statements import."""
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), "imports are absolute"
            base = [node.module] if isinstance(node, ast.ImportFrom) else []
            yield from filter(None, (module_in(".".join([*base, alias.name])) for alias in node.names))


def named(tree):
    """The modules named by strings such as "gym_gcp.auto:auto", and by the start of f-strings of that form."""
    for node in ast.walk(tree):
        is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
        if is_text and (match := re.fullmatch(r"(gym_gcp(?:\.\w+)+)(?:\.|:[\w.]*)?", node.value)):
            # Stored files also name modules that are gone, which nothing imports.
            name = match[1].removeprefix("gym_gcp.")
            yield from {name, f"{name}.__init__"} & set(FILES)


def rank(module):
    return RANK[module if module in RANK else module.partition(".")[0]]


@pytest.fixture(scope="module")
def trees():
    return {module: ast.parse(path.read_bytes()) for module, path in FILES.items()}


def test_no_part_imports_or_names_a_later_one(trees):
    assert set(RANK) <= {*FILES, *(module.partition(".")[0] for module in FILES)}
    assert "agents.decoding.methods" in set(named(trees["registry"]))
    needs = {module: {*imported(ast.walk(tree)), *named(tree)} for module, tree in trees.items()}
    assert not [(module, other) for module in needs for other in needs[module] if rank(other) > rank(module)]


def test_modules_form_no_cycle(trees):
    needs = {module: {*imported(tree.body), *named(tree)} - {module} for module, tree in trees.items()}
    assert set(graphlib.TopologicalSorter(needs).static_order()) == set(FILES)


def test_only_one_module_reaches_into_numba():
    private = re.compile(r"numba\.core|from numba import .*\bcore\b|numba\._[a-z]|make_array|_nrt\b")
    users = [module for module, path in FILES.items() if private.search(path.read_text(encoding="utf-8"))]
    assert users == ["_numba.internals"]


def test_every_folder_of_modules_is_packaged():
    assert {".".join(["gym_gcp", *module.split(".")[:-1]]) for module in FILES} == set(PACKAGES["packages"])


def test_coloring_an_easy_graph_loads_no_heavy_library():
    code = "import sys, gym_gcp.cli; gym_gcp.color(gym_gcp.load_dataset('queen5_5')); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "pandas", "matplotlib", "ortools", "networkx"} & set(loaded)


def test_loading_the_agent_gives_no_warning():
    code = "from gym_gcp.agents import LOMAC; LOMAC.pretrained()"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stderr == ""


def test_importing_leaves_the_garbage_collector_alone():
    show = "print(gc.isenabled(), gc.get_threshold(), gc.callbacks, gc.get_freeze_count())"
    code = f"import gc; {show}; import gym_gcp.cli, gym_gcp.envs, gym_gcp.wrappers; {show}"
    before, after = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert after == before
