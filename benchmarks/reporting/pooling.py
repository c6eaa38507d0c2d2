"""Which rows are training seeds of one method, and which row the others are compared with."""

import os
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd

from gym_gcp.benchmarks.running.contestants import CONTROLS, SEARCH_CONTROLS, Contestant
from gym_gcp.benchmarks.running.digests import file_digest
from gym_gcp.registry import METHODS

type Pools = Mapping[str, str | Sequence[str]]
"""For the name of each pooled row, the names of its rows, or patterns such as ``trained:gin*``."""


def pools_of(names: Collection[str], asked: Pools, earlier: Mapping[str, str]) -> dict[str, str]:
    """Return the pool of each row that is in one. A row that is ``asked`` for leaves its ``earlier`` pool."""
    if not isinstance(asked, Mapping):
        raise ValueError("pool must be a mapping from the name of each pooled row to the names of its rows")
    pools: dict[str, str] = {}
    for pool, given in asked.items():
        patterns: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
        if not all(isinstance(text, str) and text for text in (pool, *patterns)):
            raise ValueError(f"a pool needs a name and the names of its rows, not {pool!r} and {given!r}")
        members = dict.fromkeys(name for pattern in patterns for name in _matching(pattern, names))
        if len(members) < 2:
            raise ValueError(f"the pool {pool} needs two rows or more, of {', '.join(names)}")
        if twice := [name for name in members if name in pools]:
            raise ValueError(f"{twice[0]} cannot be in both of the pools {pools[twice[0]]} and {pool}")
        pools |= dict.fromkeys(members, pool)
    pools = {name: pool for name, pool in earlier.items() if pool not in asked} | pools
    if taken := [pool for pool in pools.values() if pool in names and pool not in pools]:
        raise ValueError(f"the pool {taken[0]} has the name of another row")
    return pools


def _matching(pattern: str, names: Collection[str]) -> list[str]:
    if found := [pattern] if pattern in names else [name for name in names if fnmatchcase(name, pattern)]:
        return found
    raise ValueError(f"no row to pool matches {pattern!r}; the rows are {', '.join(names)}")


def check_reference(reference: str | None, names: Collection[str], pools: Mapping[str, str]) -> None:
    rows = list(dict.fromkeys(pools.get(name, name) for name in names))
    if reference is not None and reference not in rows:
        raise ValueError(f"the reference {reference!r} is not among the methods: choose from {', '.join(rows)}")


def default_reference(rows: Sequence[str]) -> str | None:
    """Return ``lomac``, or else the first method of the user's own, or else the first of all."""
    own = [name for name in rows if name not in METHODS and name.partition(":")[0] not in CONTROLS + SEARCH_CONTROLS]
    return "lomac" if "lomac" in rows else next(iter([*own, *rows]), None)


def pooled(runs: pd.DataFrame) -> pd.DataFrame:
    """Return the runs with each pool's name as their ``method``, and their own name as ``member``."""
    pool = runs.get("pool", runs["method"])
    return runs.assign(member=runs["method"], method=pool.where(pool.notna(), runs["method"]))


def check_distinct_runs(pools: Mapping[str, str], models: Mapping[str, str]) -> None:
    """Refuse a pool with both the checkpoint and the best model of one training, which are not independent seeds."""
    files: dict[tuple[str, Path, str], str] = {}
    for row in (row for row in pools if row in models):
        path = Path(os.path.abspath(models[row]))  # noqa: PTH100 (a link keeps its own name)
        other = files.setdefault((pools[row], path.parent, path.name.replace(".best.", ".")), models[row])
        if other != models[row]:
            raise ValueError(
                f"{other} and {models[row]} come from one training run, so {pools[row]} cannot pool them as two "
                'seeds: take one file from each run, as in "runs/*/model.best.zip"'
            )


def check_seeds_of_one_method(pools: Mapping[str, str], contestants: Mapping[str, Contestant]) -> None:
    """Refuse a pool of models that are of different methods, or of which one is a copy of another."""
    digests = {row: file_digest(model) for row in pools if (model := contestants[row].model)}
    for first, second in combinations(digests, 2):
        one, other = contestants[first], contestants[second]
        if pools[first] == pools[second] and (one.method != other.method or digests[first] == digests[second]):
            cause = "the same model" if one.method == other.method else f"for {one.method} and {other.method}"
            raise ValueError(f"{one.model} and {other.model} are {cause}, so {pools[first]} cannot pool them as seeds")
