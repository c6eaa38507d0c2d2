"""From each run's improvements to mean quality against time, and the Pareto front."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gym_gcp._utils.arrays import Array
from gym_gcp.benchmarks.reporting.formats import Table, measure
from gym_gcp.benchmarks.reporting.statistics import mean_and_margin, unit_of, with_singles_together

SHORTEST_SECONDS = 1e-6
_GRID_POINTS = 60
_COLUMNS = ["group", "method", "seconds", "colored", "colors", "excess", "interval", "on_front"]


def summarize_history(runs: pd.DataFrame, history: pd.DataFrame) -> pd.DataFrame:
    """Return each group's and method's means at a series of times. ``runs`` are pooled, and ``history`` is not.

    A mean over only the graphs that are colored so far would favor a method that does the easy ones first. So the
    means are empty until ``colored``, the share of runs that have a coloring, is 1.
    """
    if history.empty:
        return pd.DataFrame(columns=_COLUMNS)
    fewest = runs[["num_colors", "best_known"]].astype(float).min(axis=1).groupby(runs["graph"]).transform("min")
    seconds = history["seconds"].clip(lower=SHORTEST_SECONDS).to_numpy()
    points = np.column_stack([seconds, history["num_colors"].to_numpy(float)])
    by_run = {run: points[rows] for run, rows in history.groupby(["graph", "method", "seed"]).indices.items()}
    frames = []
    for group, own in with_singles_together(runs.assign(fewest=fewest)).groupby("group", sort=False):
        rows = pd.DataFrame(_group_rows(own, by_run), columns=_COLUMNS[1:-1], dtype=object)
        rows = rows.astype(dict.fromkeys(_COLUMNS[2:-1], float))
        frames.append(rows.assign(group=group, on_front=is_on_front(rows["seconds"], rows["excess"])))
    return pd.concat(frames, ignore_index=True)[_COLUMNS]


def _group_rows(runs: pd.DataFrame, by_run: dict[tuple[object, ...], Array]) -> Iterator[tuple[object, ...]]:
    keys = zip(runs["graph"], runs["member"], runs["seed"], strict=True)
    steps = {index: by_run.get(key, np.empty((0, 2))) for index, key in zip(runs.index, keys, strict=True)}
    if not (starts := [own[0, 0] for own in steps.values() if len(own)]):
        return
    grid = np.geomspace(min(starts), max(runs["seconds"].max(), *starts), _GRID_POINTS)
    for method, own in runs.groupby("method", sort=False):
        own_steps = [steps[index] for index in own.index]
        times = _times(own, [points for points in own_steps if len(points)], grid)
        colors = np.array([np.r_[np.nan, one[:, 1]][one[:, 0].searchsorted(times, "right")] for one in own_steps])
        expected = len(own) * runs["graph"].nunique() / own["graph"].nunique()
        fewest = own[["fewest"]].to_numpy()
        excess = pd.DataFrame(100 * (colors - fewest) / fewest.clip(min=1), index=own.index)
        by_unit = excess.groupby(own[unit_of(own)]).mean()
        for column, time in enumerate(times):
            colored = np.isfinite(colors[:, column]).sum() / expected
            means = colors[:, column].mean(), *mean_and_margin(by_unit[column])
            yield method, time, colored, *(means if colored == 1 else [np.nan] * 3)


def _times(runs: pd.DataFrame, steps: list[Array], grid: Array) -> Array:
    """Return when to look at a method: once if it makes one pass, and otherwise until its last run has ended."""
    if not steps:
        return np.empty(0)
    all_colored, last_gain = (max(points[place, 0] for points in steps) for place in (0, -1))
    if max(map(len, steps)) == 1 and not runs["checks"].sum():
        return np.array([all_colored])
    first, end = min(points[0, 0] for points in steps), max(runs["seconds"].max(), last_gain)
    return np.union1d(grid[(grid >= first) & (grid < end)], [all_colored, last_gain, end])


def is_on_front(seconds: pd.Series, quality: pd.Series) -> pd.Series:
    """Return which points are better than every point that is as fast. Lower is better, and an empty one never is."""
    ordered = (
        pd.DataFrame({"seconds": seconds, "quality": quality.round(9)}).dropna().sort_values(["seconds", "quality"])
    )
    leads = ordered["quality"] < ordered["quality"].cummin().shift(fill_value=np.inf)
    return leads.reindex(seconds.index, fill_value=False)


def front_table(anytime: pd.DataFrame) -> Table:
    """Read the Pareto front at each power of ten, since close methods take turns on it many times."""
    rows = []
    for group, front in anytime[anytime["on_front"]].groupby("group", sort=False):
        front = front.sort_values("seconds")
        leaders = front.assign(within=10 ** np.ceil(np.log10(1000 * front["seconds"]))).groupby("within").tail(1)
        for place, point in enumerate(leaders.itertuples()):
            budget = f"{np.format_float_positional(point.within, 3, trim='-')} ms"
            excess = measure(point.excess, ".2f", point.interval)
            figures = f"{1000 * point.seconds:,.3f}", f"{point.colors:.3f}", excess
            rows.append(["" if place else group, budget, point.method, *figures])
    header = ["graphs", "within", "best method", "reached at ms", "colors", "% over fewest known (95%)"]
    note = "The method with the least mean excess, given that time for each graph. A time with no gain has no row."
    return Table("Pareto front", header, rows, note, keys=3)
