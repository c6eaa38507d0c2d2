"""The study's random forests, and the selector's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import r2_score

from gym_gcp.solvers.searches import SEARCHES
from gym_gcp.solvers.selection.features import CLIQUE_FEATURES, RATIO_FEATURES, SIZE_FEATURES, ratios
from gym_gcp.solvers.selection.selector import Selector

TARGETS = {"colors": "num_colors", "seconds": "seconds_to_best", "checks": "checks_to_best"}
INPUTS = {
    "control": (*SIZE_FEATURES, "random_colors"),
    "cliques": CLIQUE_FEATURES,
    "both": SIZE_FEATURES + CLIQUE_FEATURES + RATIO_FEATURES,
    "dsatur": (*SIZE_FEATURES, *CLIQUE_FEATURES, *RATIO_FEATURES, "dsatur_colors", "dsatur_per_clique"),
}
# The paper's forest, "cliques", predicts colors directly. The others predict the log of their ratio to this.
_COLOR_UNITS = {"control": "random_colors", "both": "clique_max", "dsatur": "dsatur_colors"}
TREES, REPEATS = 100, 10
_RESAMPLES = 1000
SELECTOR_FEATURES = [
    *(name for name in INPUTS["both"] if name != "clique_seconds"),  # it would make the choice depend on the machine
    *("dsatur_colors", "dsatur_per_clique", "degree_variation"),
]
_MAX_REGRET = 0.1
"""A search that happens on a hidden coloring wins by far, and by luck: such cases must not steer the forest."""
_VALUE_SHRINK = 10  # so that the splits follow the regrets more than the colors


class _Forest:
    def __init__(self, runs: pd.DataFrame, column: str, name: str) -> None:
        self._features, self._unit = list(INPUTS[name]), _COLOR_UNITS.get(name) if column == "num_colors" else None
        truth = runs[column].to_numpy(float)
        target = np.log(truth / runs[self._unit]) if self._unit else truth
        self._forest = RandomForestRegressor(TREES, random_state=0).fit(runs[self._features].to_numpy(), target)

    def predict(self, runs: pd.DataFrame) -> Any:
        predicted = self._forest.predict(runs[self._features].to_numpy())
        return np.exp(predicted) * runs[self._unit].to_numpy() if self._unit else predicted


def _r2_interval(truth: Any, predicted: Any) -> Any:
    """Return the ends of the 95% bootstrap interval of R², over the graphs."""
    drawn = np.random.default_rng(0).integers(len(truth), size=(len(truth), _RESAMPLES))
    return np.quantile(r2_score(truth[drawn], predicted[drawn], multioutput="raw_values"), (0.025, 0.975))


def score_forests(runs: pd.DataFrame, solvers: Sequence[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return held-out R² for each solver, target and set of inputs, and the importances in the paper's forest."""
    scores, importances, generator = [], [], np.random.default_rng(0)
    for solver in solvers:
        own = runs[runs["method"] == solver]
        own = own.assign(**ratios(own))
        train, test = own[~own["held_out"]], own[own["held_out"]]
        for target, column in TARGETS.items():
            if len(test) < 2 or own[column].nunique() < 2:
                continue
            place, truth = {"solver": solver, "target": target}, test[column].to_numpy(float)
            fitted = {name: _Forest(train, column, name) for name in INPUTS}
            predicted = {name: forest.predict(test) for name, forest in fitted.items()}
            row = {name: r2_score(truth, values) for name, values in predicted.items()}
            for name, values in predicted.items():
                row[f"{name} low"], row[f"{name} high"] = _r2_interval(truth, values)
            scores.append(place | {"trained on": len(train), "held out": len(test)} | row)
            copies = pd.concat([test[list(CLIQUE_FEATURES)]] * REPEATS)
            for feature in CLIQUE_FEATURES:
                shuffled = generator.permuted(copies[feature].to_numpy().reshape(REPEATS, -1), axis=1)
                predictions = fitted["cliques"].predict(copies.assign(**{feature: shuffled.ravel()}))
                left = np.mean([r2_score(truth, predicted) for predicted in predictions.reshape(REPEATS, -1)])
                importances.append(place | {"feature": feature, "importance": row["cliques"] - left})
    return pd.DataFrame(scores), pd.DataFrame(importances)


def _colors(runs: pd.DataFrame) -> pd.DataFrame:
    return runs.pivot(index="graph", columns="method", values="num_colors").astype(float)


def train_selector(runs: pd.DataFrame, solvers: Sequence[str], seconds: float) -> Selector:
    """Fit one forest to all solvers' colors and regrets."""
    colors = _colors(runs)[list(solvers)].dropna()
    features = runs.assign(**ratios(runs)).groupby("graph")[SELECTOR_FEATURES].first().loc[colors.index]
    multiples = colors.div(features["dsatur_colors"], axis=0)
    regrets = (colors.div(colors[list(SEARCHES)].min(axis=1), axis=0) - 1).clip(0, _MAX_REGRET)
    forest = RandomForestRegressor(40, min_samples_leaf=2, max_features=0.5, random_state=0)
    forest.fit(features.to_numpy(), np.column_stack([multiples / _VALUE_SHRINK, regrets]))
    return Selector(_as_arrays([tree.tree_ for tree in forest.estimators_]), SELECTOR_FEATURES, list(solvers), seconds)


def _as_arrays(trees: list[Any]) -> dict[str, Any]:
    roots = np.cumsum([0, *(tree.node_count for tree in trees)])
    children = [np.column_stack([tree.children_left, tree.children_right]) for tree in trees]
    children = [
        root + np.where(own < 0, np.arange(len(own))[:, None], own) for root, own in zip(roots, children, strict=False)
    ]
    values, regrets = np.hsplit(np.concatenate([tree.value[:, :, 0] for tree in trees]), 2)
    return {
        "roots": roots[:-1].astype(np.int32),
        "children": np.concatenate(children).astype(np.int32),
        "feature": np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.int32),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "value": (values * _VALUE_SHRINK).astype(np.float16),
        "regret": regrets.astype(np.float16),
    }


def gaps_closed(runs: pd.DataFrame, selected: pd.DataFrame) -> pd.DataFrame:
    """Compare the selector's own runs with the best single search, by mean excess over each graph's best search.

    The single search is the best on the very graphs that it is scored on, which favors it.
    """
    rows, own = [], _colors(selected)["selected"]
    searches = [name for name in SEARCHES if name in runs["method"].unique()]
    for name, part in {"unseen generated": runs["generated"] & runs["held_out"], "DIMACS": ~runs["generated"]}.items():
        colors = _colors(runs[part])[searches].assign(selected=own).dropna()
        excess = colors.div(colors[searches].min(axis=1), axis=0).mean() - 1
        single = excess[searches].idxmin()
        closed = 1 - excess["selected"] / excess[single] if excess[single] else np.nan
        rows.append((name, len(colors), single, excess[single], excess["selected"], closed))
    return pd.DataFrame(rows, columns=["graphs", "count", "best_single", "its_excess", "selector_excess", "gap_closed"])
