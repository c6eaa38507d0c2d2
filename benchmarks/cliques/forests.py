"""The study's random forests, and the selector's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import r2_score

from gym_gcp.solvers.features import CLIQUE_FEATURES, SIZE_FEATURES
from gym_gcp.solvers.selection import CANDIDATES, Selector

TARGETS = {"colors": "num_colors", "seconds": "seconds_to_best", "checks": "checks_to_best"}
INPUTS = {"control": SIZE_FEATURES, "cliques": CLIQUE_FEATURES, "both": SIZE_FEATURES + CLIQUE_FEATURES}
TREES, REPEATS = 100, 10
SELECTOR_FEATURES = [
    *(name for name in INPUTS["both"] if name != "clique_seconds"),  # it would make the choice depend on the machine
    *("dsatur_colors", "dsatur_per_clique", "degree_variation"),
]
_DIFFERENCE_WEIGHT = 4


def score_forests(runs: pd.DataFrame, solvers: Sequence[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return held-out R² for each solver, target and set of inputs, and each feature's permutation importance."""
    scores, importances, generator = [], [], np.random.default_rng(0)
    for solver in solvers:
        own = runs[runs["method"] == solver]
        train, test = own[~own["held_out"]], own[own["held_out"]]
        for target, column in TARGETS.items():
            if len(test) < 2 or own[column].nunique() < 2:
                continue
            row, truth = (
                {"solver": solver, "target": target, "trained on": len(train), "held out": len(test)},
                test[column].to_numpy(float),
            )
            for name, features in INPUTS.items():
                inputs = test[list(features)].to_numpy()
                forest = RandomForestRegressor(TREES, random_state=0).fit(
                    train[list(features)].to_numpy(), train[column].to_numpy(float)
                )
                row[name] = r2_score(truth, forest.predict(inputs))
            scores.append(row)
            for index, feature in enumerate(features):
                copies = np.tile(inputs, (REPEATS, 1, 1))
                copies[:, :, index] = generator.permuted(copies[:, :, index], axis=1)
                predictions = forest.predict(copies.reshape(-1, len(features))).reshape(REPEATS, -1)
                loss = row["both"] - np.mean([r2_score(truth, predicted) for predicted in predictions])
                importances.append({"solver": solver, "target": target, "feature": feature, "importance": loss})
    return pd.DataFrame(scores), pd.DataFrame(importances)


def _colors(runs: pd.DataFrame) -> pd.DataFrame:
    return runs.pivot(index="graph", columns="method", values="num_colors").astype(float)


def train_selector(runs: pd.DataFrame, solvers: Sequence[str], seconds: float) -> Selector:
    """Fit one forest to all solvers. Differences between the searches weigh more than what they have in common."""
    colors = _colors(runs)[list(solvers)].dropna()
    features = runs.groupby("graph")[SELECTOR_FEATURES].first().loc[colors.index]
    ratios = colors.div(features["dsatur_colors"], axis=0)
    common = ratios[list(CANDIDATES)].mean(axis=1).to_numpy()[:, None]
    weights = np.where(np.isin(solvers, CANDIDATES), _DIFFERENCE_WEIGHT, 1)
    forest = RandomForestRegressor(40, min_samples_leaf=3, max_features=0.5, random_state=0)
    forest.fit(features.to_numpy(), np.column_stack([common, weights * (ratios.to_numpy() - common)]))
    return Selector(
        _as_arrays([tree.tree_ for tree in forest.estimators_], weights), SELECTOR_FEATURES, list(solvers), seconds
    )


def _as_arrays(trees: list[Any], weights: Any) -> dict[str, Any]:
    roots = np.cumsum([0, *(tree.node_count for tree in trees)])
    children = [np.column_stack([tree.children_left, tree.children_right]) for tree in trees]
    children = [
        root + np.where(own < 0, np.arange(len(own))[:, None], own) for root, own in zip(roots, children, strict=False)
    ]
    values = np.concatenate([tree.value[:, :, 0] for tree in trees])
    return {
        "roots": roots[:-1].astype(np.int32),
        "children": np.concatenate(children).astype(np.int32),
        "feature": np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.int32),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "value": (values[:, :1] + values[:, 1:] / weights).astype(np.float32),
    }


def gaps_closed(runs: pd.DataFrame, selected: pd.DataFrame) -> pd.DataFrame:
    """Compare the selector's own runs with the best single search, by mean excess over each graph's best search.

    The single search is the best on the very graphs that it is scored on, which favors it.
    """
    rows, own = [], _colors(selected)["selected"]
    for name, part in {"unseen generated": runs["generated"] & runs["held_out"], "DIMACS": ~runs["generated"]}.items():
        colors = _colors(runs[part])[list(CANDIDATES)].assign(selected=own).dropna()
        excess = colors.div(colors[list(CANDIDATES)].min(axis=1), axis=0).mean() - 1
        single = excess[list(CANDIDATES)].idxmin()
        closed = 1 - excess["selected"] / excess[single] if excess[single] else np.nan
        rows.append((name, len(colors), single, excess[single], excess["selected"], closed))
    return pd.DataFrame(rows, columns=["graphs", "count", "best_single", "its_excess", "selector_excess", "gap_closed"])
