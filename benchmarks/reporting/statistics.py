"""From one row per run to means, paired differences and significance tests."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from gym_gcp.graphs.generators.specs import is_spec

RIVALS = ("dsatur", "rlf")
SINGLE_GRAPHS = "single graphs"


def colors_by_graph(runs: pd.DataFrame, across: str = "method") -> pd.DataFrame:
    """Graphs down, methods across: the mean over the seeds that gave a coloring."""
    return runs["num_colors"].astype(float).groupby([runs["graph"], runs[across]], sort=False).mean().unstack()


def training_seeds(runs: pd.DataFrame) -> int:
    """Return how many rows were pooled into these runs of one method."""
    return int(runs["member"].nunique()) if "member" in runs else 1


def unit_of(runs: pd.DataFrame) -> str:
    """Return the column over which the interval of one method's mean is taken.

    The runs of one trained model are not independent trials of its training, nor are those on one graph
    independent graphs. So they are averaged first.
    """
    return "member" if training_seeds(runs) > 1 else "graph" if runs["graph"].nunique() > 1 else "seed"


def mean_over_units(runs: pd.DataFrame, column: str) -> tuple[float, float]:
    """Return the mean of one method's runs, and the half-width of its 95% interval over `unit_of`."""
    values, unit = runs[column].astype(float), unit_of(runs)
    means = values if unit == "seed" else values.groupby(runs[unit]).mean()
    return means.mean() if unit == "member" else values.mean(), mean_and_margin(means)[1]


def difference_from(own: pd.DataFrame, other: pd.DataFrame) -> tuple[float, float]:
    """Return the mean colors of one method less another's on the graphs that both colored, and its 95% half-width.

    The interval is over graphs, unless a side is pooled. Then it is over training seeds, and Welch's if both are.
    """
    ours, theirs = (colors_by_graph(runs, "member" if "member" in runs else "method") for runs in (own, other))
    if ours.shape[1] == theirs.shape[1] == 1:
        return mean_and_margin(ours.iloc[:, 0] - theirs.iloc[:, 0])
    gains, losses = (one.sub(rest.mean(axis=1), axis=0).mean() for one, rest in ((ours, theirs), (theirs, ours)))
    sides = [side for side in (gains, losses) if side.count() > 1]
    variances = np.array([side.sem() ** 2 for side in sides])
    if not variances.sum():
        return gains.mean(), 0.0 if sides else np.nan
    freedom = variances.sum() ** 2 / (variances**2 / [side.count() - 1 for side in sides]).sum()
    return gains.mean(), np.sqrt(variances.sum()) * stats.t.ppf(0.975, freedom)


def summarize(results: pd.DataFrame, reference: str | None = None) -> pd.DataFrame:
    """Return the paper's metrics, and the paired difference from ``reference`` or else the better of DSATUR and RLF.

    The match ratio counts only graphs with a proven optimum, and a failure on one as a miss. A run whose
    answer was cut off is neither a failure nor a miss.
    """
    rows = []
    for group, runs in results.groupby("group", sort=False):
        colors = colors_by_graph(runs)
        rivals = colors[[name for name in ([reference] if reference else RIVALS) if name in colors]].mean().dropna()
        rival = rivals.idxmin() if len(rivals) else None
        rival_runs = runs[runs["method"] == rival]
        for method, own in runs.groupby("method", sort=False):
            scored = own[own["status"] != "cut_off"]
            proven, counts = scored[scored["optimum"].notna()], own["num_colors"].astype(float)
            mean, interval = mean_over_units(own, "num_colors")
            row: dict[str, Any] = {
                "group": group,
                "method": method,
                "graphs": own["graph"].nunique(),
                "runs": len(own),
                "failures": int((~scored["valid"]).sum()),
                "cut_off": len(own) - len(scored),
                "colors": mean,
                "deviation": counts.std(),
                "proven": proven["graph"].nunique(),
                "match_ratio": (proven["num_colors"].astype(float) == proven["optimum"].astype(float)).mean(),
                "best_known": own["best_known"].astype(float).mean(skipna=False),
                **{name: own[name].mean() for name in ("seconds", "network_share", "predicted_colors", "iterations")},
                "difference": np.nan,
                "margin": np.nan,
                "reference": rival,
                "interval": interval,
                "training_seeds": training_seeds(own),
            }
            if method == rival or (rival and max(row["training_seeds"], training_seeds(rival_runs)) == 1):
                row["difference"], row["margin"] = mean_and_margin(colors[method] - colors[rival])
            elif rival:
                row["difference"], row["margin"] = difference_from(own, rival_runs)
            rows.append(row)
    return pd.DataFrame(rows)


def is_single(summary: pd.DataFrame) -> pd.Series:
    """Which rows of a summary are about one named graph, and not about a sample from a spec."""
    return (summary.groupby("group")["graphs"].transform("max") == 1) & ~summary["group"].map(is_spec)


def with_singles_together(runs: pd.DataFrame) -> pd.DataFrame:
    """Return the runs with all single graphs as one group, if there are several."""
    if runs.empty:
        return runs
    single = is_single(runs[["group"]].assign(graphs=runs.groupby("group")["graph"].transform("nunique")))
    return runs.assign(group=runs["group"].mask(single, SINGLE_GRAPHS)) if runs["group"][single].nunique() > 1 else runs


def mean_and_margin(values: pd.Series) -> tuple[float, float]:
    """Return the mean and the half-width of its 95% Student interval."""
    count = values.count()
    return values.mean(), values.sem() * stats.t.ppf(0.975, count - 1) if count > 1 else np.nan


def are_best(values: pd.Series, form: str, highest: bool = False) -> pd.Series:
    """Return which values are the best as they are printed. Among fewer than two, none is."""
    best = format(values.max() if highest else values.min(), form)
    return values.map(lambda value: format(value, form) == best) & np.isfinite(values) & (len(values) > 1)


def wilcoxon_tests(results: pd.DataFrame, reference: str) -> pd.DataFrame:
    """Test ``reference`` against each other method in each group of several graphs, two-sided.

    A pair is a graph that both colored, averaged over seeds. Holm's correction is over all the tests.
    """
    rows = []
    for group, runs in results.groupby("group", sort=False):
        colors = colors_by_graph(runs)
        for method in runs["method"].unique() if reference in colors else ():
            differences = (colors[reference] - colors[method]).dropna().round(9)
            if method != reference and len(differences) > 1:
                p_value = stats.wilcoxon(differences[differences != 0]).pvalue if differences.any() else 1.0
                rows.append((group, method, len(differences), differences.mean(), p_value))
    tests = pd.DataFrame(rows, columns=["group", "method", "pairs", "difference", "p_value"])
    return tests.assign(adjusted=holm(tests["p_value"].to_numpy(float)))


def holm(p_values: Any) -> Any:
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted
