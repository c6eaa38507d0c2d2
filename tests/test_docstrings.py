"""Every name that users import is fully documented, and every example in a docstring runs."""

import ast
import doctest
import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import pytest
from helpers import source_files

ROOT = Path(__file__).parents[1]
PACKAGES = ["gym_gcp", "gym_gcp.problems", "gym_gcp.envs", "gym_gcp.wrappers", "gym_gcp.agents", "gym_gcp.benchmarks"]
NEVER_RAISE = {
    "NoColoringError",
    "BestAttempt",
    "Coloring",
    "Episode",
    "Interrupted",
    "Outcome",
    "Results",
    "SearchMethod",
    "Split",
    "draw_below",
}


def public_names():
    """What the packages offer, and what the manual's snippets import, as ``module:name``."""
    names = {f"{package}:{name}" for package in PACKAGES for name in importlib.import_module(package).__all__}
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        for module, imported in re.findall(r"^from (gym_gcp\S*) import ([\w, ]+)", page.read_text("utf-8"), re.M):
            names |= {f"{module}:{name.strip()}" for name in imported.split(",")}
    return sorted(names)


def docstrings_with_examples():
    """Read from the source, since Python keeps no docstring for a constant."""
    for module, path in source_files():
        for parent in ast.walk(ast.parse(path.read_bytes())):
            for node in ast.iter_child_nodes(parent):
                text = getattr(node.value, "value", None) if isinstance(node, ast.Expr) else None
                if isinstance(text, str) and ">>> " in text:
                    name = f"{module}:{getattr(parent, 'name', 'constant')}"
                    example = doctest.DocTestParser().get_doctest(text, {}, name, str(path), node.lineno - 1)
                    yield pytest.param(example, id=name)


def sections(thing):
    """The sections of a docstring by title. A class that keeps its parent's constructor keeps its description too."""
    text = inspect.cleandoc(thing.__doc__ or "")
    found = dict(re.findall(r"^(\w+):\n((?:(?: .*)?(?:\n|$))+)", text, re.M))
    if inspect.isclass(thing) and "__init__" not in vars(thing) and thing.__base__.__module__.startswith("gym_gcp"):
        return {title: body for title, body in sections(thing.__base__).items() if title != "Example"} | found
    return found


@pytest.mark.parametrize("name", public_names())
def test_a_public_name_has_arguments_returns_errors_and_an_example(name):
    thing = pkgutil.resolve_name(name)
    if not callable(thing):
        assert name in ("gym_gcp:METHODS", "gym_gcp:problems")  # a constant, whose example runs below, and a package
        return
    thing = getattr(thing, "py_func", thing)
    found = sections(thing)
    described = found.get("Args", "") + found.get("Attributes", "")
    arguments = [argument for argument in inspect.signature(thing).parameters if not argument.startswith("_")]
    assert [argument for argument in arguments if not re.search(rf"^    \**{argument}:", described, re.M)] == []
    assert inspect.isclass(thing) or "Returns" in found
    assert thing.__name__ in NEVER_RAISE or "Raises" in found
    assert ">>> " in found.get("Example", "")


@pytest.mark.parametrize("example", list(docstrings_with_examples()))
def test_an_example_runs(example, tmp_path, monkeypatch):
    """It gets the public names of its own package, and must import anything else."""
    monkeypatch.chdir(tmp_path)
    package = f"gym_gcp.{example.name.partition('.')[0]}"
    exec(f"from {package if package in PACKAGES else 'gym_gcp'} import *", example.globs)
    example.globs["__name__"] = "__main__"
    report = []
    outcome = doctest.DocTestRunner(verbose=False).run(example, out=report.append)
    assert outcome.attempted
    assert not outcome.failed, "".join(report)
