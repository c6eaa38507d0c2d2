"""Trained rules: their JSON files, and which of the shipped ones suits a graph."""

import json
import math
import os
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from gym_gcp._utils.atomic import write_atomically
from gym_gcp._utils.checks import check_number
from gym_gcp._utils.versioned_files import check_version, to_json
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.core.clock import off_the_clock
from gym_gcp.solvers.repair.weights import Weights

FORMAT_VERSION = 1
KIND = "learned_search"
MAX_WEIGHT = 100.0
MAX_FILE_BYTES = 1 << 24
SHIPPED = Path(__file__).with_name("shipped")


class Regime(NamedTuple):
    """The kind of problem that a rule was trained on, or that a search faces.

    Attributes:
        colors: The number of colors, k.
        crowding: The mean degree over ``k ln k``. A random graph becomes hard to color at about 1.4. A graph that is
            hard at far less owes that to its cliques.
    """

    colors: float
    crowding: float

    def distance(self, other: Regime) -> float:
        """Return how unlike two regimes are, by the ratios of their figures. Crowding counts most."""
        weighted = zip((1, 4), self, other, strict=True)
        return math.hypot(*(weight * math.log(ours / theirs) for weight, ours, theirs in weighted))


def regime_of(graph: Graph, num_colors: int) -> Regime:
    """Return the regime of a graph with at least two colors."""
    mean_degree = max(2 * graph.num_edges, 1) / graph.num_vertices
    return Regime(num_colors, mean_degree / (num_colors * math.log(num_colors)))


class Rule(NamedTuple):
    """The content of a rule's file. ``training`` is all that its run needs to go on, and a search does not read it."""

    weights: Weights
    regime: Regime
    training: dict[str, Any]


def write_rule(path: Path, rule: Rule) -> None:
    content = {"format_version": FORMAT_VERSION, "kind": KIND, "weights": rule.weights._asdict()}
    content |= {"regime": rule.regime._asdict(), "training": rule.training}
    write_atomically(path, f"{to_json(content)}\n".encode())


def read_rule(path: str | os.PathLike[str]) -> Rule:
    """Read a file that ``gym-gcp train --method learned_search`` wrote. Any other content raises a ``ValueError``."""
    try:
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"it has more than {MAX_FILE_BYTES:,} bytes")
        content = json.loads(Path(path).read_bytes())
        check_version(content, FORMAT_VERSION)
        if content["kind"] != KIND:
            raise ValueError(f"its kind is {content['kind']!r}")
        regime = Regime(*(check_number(name, content["regime"][name], 1e-9) for name in Regime._fields))
        return Rule(named_weights(content["weights"]), regime, dict(content["training"]))
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        cause = f"it has no entry {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is not a rule for {KIND}: {cause}") from None


def named_weights(values: dict[str, Any]) -> Weights:
    """Check that there is a number of a sane size for each weight, and for nothing else."""
    if unknown := set(values) - set(Weights._fields):
        raise ValueError(f"there is no weight called {min(unknown)!r}")
    return Weights(*(check_number(name, values[name], -MAX_WEIGHT, MAX_WEIGHT) for name in Weights._fields))


@cache
def shipped_rules(folder: Path = SHIPPED) -> list[Rule]:
    with off_the_clock():
        return [read_rule(path) for path in sorted(folder.glob("*.json"))]


def shipped_weights(regime: Regime, folder: Path = SHIPPED) -> Weights:
    """Return the weights of the rule in a folder that was trained in the nearest regime."""
    return min(shipped_rules(folder), key=lambda rule: regime.distance(rule.regime)).weights
