"""The tables of a report."""

import math
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from gym_gcp.benchmarks.reporting.formats import Measure, Table, measure
from gym_gcp.benchmarks.reporting.statistics import RIVALS, are_best, difference_from, is_single, mean_and_margin
from gym_gcp.benchmarks.reporting.terms import Terms
from gym_gcp.benchmarks.running.suites import COLOR02, PAPER_METHODS
from gym_gcp.graphs.datasets import CITATION
from gym_gcp.graphs.splitting import SplitRule

SIGNIFICANCE = 0.05


@cache
def published() -> pd.DataFrame:
    """The LOMAC paper's Tables 1, 2, 5, 6 and 7, by group and our name for the method.

    Its figures for LOMAC are filed under ``lomac_paper``. The method ``lomac`` is our extension, and has none.
    """
    return pd.read_csv(Path(__file__).with_name("published.csv"), index_col=["group", "method"])


def _published_colors(group: str, method: str) -> str:
    return _number(published()["colors"].get((group, method)), "g")


def _number(value: Any, form: str) -> str:
    return "" if pd.isna(value) else format(value, form)


def _colors(row: Any, form: str, margin: float, paper: str = "") -> Measure:
    predicted = "" if pd.isna(row.predicted_colors) else f" (predicts {row.predicted_colors:.3g})"
    missing = {"failed": row.failures, "cut off": row.cut_off}
    remarks = "".join(f" ({count} {why})" for why, count in missing.items() if count)
    return measure(row.colors, form, margin, predicted + remarks + (f" / {paper}" if paper else ""), row.is_best)


def _with_best(summary: pd.DataFrame, form: str) -> pd.DataFrame:
    """Mark each group's fewest colors. A mean that leaves out some runs does not compete."""
    complete = summary["colors"].where(summary["failures"] + summary["cut_off"] == 0)
    return summary.assign(is_best=complete.groupby(summary["group"]).transform(are_best, form).astype(bool))


def _without_empty_columns(title: str, header: list[str], rows: list[list[str]], note: str, keys: int = 1) -> Table:
    kept = [index for index in range(len(header)) if any(row[index] for row in rows)]
    return Table(title, [header[index] for index in kept], [[row[index] for index in kept] for row in rows], note, keys)


def summary_tables(summary: pd.DataFrame, runs: pd.DataFrame, reference: str | None, terms: Terms) -> list[Table]:
    """One table for the groups of many graphs, one for the paper's real graphs and one for other single graphs.

    Without a ``reference``, the differences are from the better of DSATUR and RLF.
    """
    if summary.empty:
        return []
    single = is_single(summary)
    tables, singles = [_means(summary[~single], reference, terms)] if not single.all() else [], summary[single]
    in_paper = singles["group"].isin([*COLOR02, *CITATION])
    # Where some methods ran only on the paper's graphs, those get a table of their own, so that means compare.
    only_there = set(singles["method"][in_paper]) - set(singles["method"][~in_paper])
    if only_there:
        own = singles[in_paper & singles["method"].isin([*only_there, *PAPER_METHODS, reference])]
        tables.append(_single_graphs("The paper's real graphs", own, runs, reference, terms, beside_paper=True))
        singles = singles[~singles["method"].isin(only_there) & ~singles["group"].isin(CITATION) & (~in_paper).any()]
    return tables + ([_single_graphs("Single graphs", singles, runs, reference, terms)] if len(singles) else [])


def _means(summary: pd.DataFrame, reference: str | None, terms: Terms) -> Table:
    rivals = "/".join(name.upper() for name in RIVALS if name in set(summary["method"]))
    header = ["graphs", "method", "colors (95%)", "deviation", "paper", f"vs {reference or rivals} (95%)"]
    rows, previous = [], None
    for row in _with_best(summary, ".3f").itertuples():
        partly = f" of {row.proven}" if 0 < row.proven < row.graphs else ""
        rows.append(
            [
                "" if row.group == previous else f"{row.graphs} x {row.group}",
                row.method,
                _colors(row, ".3f", row.interval),
                _number(row.deviation, ".2f"),
                _published_colors(row.group, row.method),
                "" if pd.isna(row.margin) or row.method == reference else measure(row.difference, "+.3f", row.margin),
                _number(row.match_ratio, ".3f") + partly,
                _number(1000 * row.seconds, ".3f"),
                _number(row.network_share, ".0%"),
                _number(row.iterations, ".2f"),
            ]
        )
        previous = row.group
    header += ["match ratio", "ms", "network chose", "iterations"]
    return _without_empty_columns("Means", header, rows, terms.of(summary), keys=2)


def _single_graphs(
    title: str,
    summary: pd.DataFrame,
    runs: pd.DataFrame,
    reference: str | None,
    terms: Terms,
    beside_paper: bool = False,
) -> Table:
    methods, rows = list(summary["method"].unique()), []
    for name, own in _with_best(summary, ".4g").groupby("group", sort=False):
        theirs = {method: _published_colors(name, method) if beside_paper else "" for method in methods}
        cells: dict[str, str] = {method: f"- / {text}" if text else "" for method, text in theirs.items()}
        for row in own.itertuples():
            form, margin = (".2f", row.interval) if row.interval > 0 else (".4g", math.nan)
            cells[row.method] = _colors(row, form, margin, theirs[row.method])
        rows.append([name, _number(own["best_known"].iloc[0], ".0f"), *cells.values()])
    rows += _overall_rows(summary)
    if reference in methods:
        by_method = dict(list(runs[runs["group"].isin(summary["group"])].groupby("method")))
        differences = {name: difference_from(by_method[name], by_method[reference]) for name in methods}
        cells = {name: measure(mean, "+.2f", margin) for name, (mean, margin) in differences.items()}
        rows.append([f"vs {reference} (95%)", "", *(cells | {reference: ""}).values()])
    note = "A figure after a slash is the paper's. " * beside_paper
    note += "A graph's interval is the 95% one over seeds. " * bool((summary["interval"] > 0).any())
    return Table(title, ["graph", "best known", *methods], rows, note + terms.of(summary))


def _overall_rows(singles: pd.DataFrame) -> Iterator[list[str]]:
    """Sum up each method over the single graphs. Only one that colored them all can be the best."""
    means = singles.assign(excess=singles["colors"] / singles["best_known"] - 1, ms=1000 * singles["seconds"])
    means["reached"] = (singles["colors"] <= singles["best_known"]).where(singles["best_known"].notna()).astype(float)
    by_method = means.groupby("method", sort=False)
    complete = (by_method["colors"].count() == singles["group"].nunique()) & (by_method["failures"].sum() == 0)
    for label, figures, form, best_is in (
        ("mean excess", by_method["excess"].mean(), ".1%", "lowest"),
        ("best known reached", by_method["reached"].sum(min_count=1), ".0f", "highest"),
        ("match ratio", by_method["match_ratio"].mean(), ".2f", "highest"),
        ("mean ms", by_method["ms"].mean(), ".3f", None),
        ("network chose", by_method["network_share"].mean(), ".0%", None),
    ):
        if figures.notna().any():
            best = are_best(figures.where(complete), form, best_is == "highest") & bool(best_is)
            yield [label, "", *(measure(figure, form, is_best=best[name]) for name, figure in figures.items())]


def comparison_table(summary: pd.DataFrame, terms: Terms) -> Table:
    """Each figure that the paper's Tables 1, 2, 5, 6 and 7 have, beside ours."""
    both = summary.join(published().add_suffix("_paper"), on=["group", "method"], how="inner")
    forms = {"colors": ".2f", "deviation": ".2f", "match_ratio": ".2f", "seconds": ".2g"}
    rows = [
        [
            row["group"],
            row["method"],
            *(_number(row[name + side], form) for name, form in forms.items() for side in ("", "_paper")),
        ]
        for _, row in both.iterrows()
    ]
    header = ["graphs", "method", *(title for name in forms for title in (name.replace("_", " "), "paper"))]
    note = f"The paper used its own random graphs and an RTX 4090, and did not use our reductions. {terms.of(both)}"
    return Table("Beside the paper", header, rows, note, keys=2)


def significance_table(tests: pd.DataFrame, reference: str, terms: Terms) -> Table:
    """Each other method against the reference. It has the form of the paper's Table 4, and does not reproduce it."""
    groups, rows = list(tests["group"].unique()), []
    for method, own in tests.groupby("method", sort=False):
        cells = {
            row.group: measure(
                0 - row.difference, "+.2f", remark=f" (p={row.adjusted:.2g})" + " sig." * (row.adjusted < SIGNIFICANCE)
            )
            for row in own.itertuples()
        }
        rows.append([method, *(cells.get(group, "") for group in groups)])
    note = (
        f"The mean of the method's colors (or conflicts) less {reference}'s, and the p-value of a two-sided Wilcoxon "
        f"signed-rank test over graphs, with Holm's correction for all {len(tests)} tests. Seeds are averaged first. "
        + terms.of_methods([reference, *tests["method"]])
    )
    return Table("Significance", [f"vs {reference}", *groups], rows, note)


def ablation_table(curves: pd.DataFrame) -> Table:
    """The paper's Figure 5. A variant whose name starts with ``ours_`` is compared with ``our_defaults``."""
    budgets = curves.groupby("method", sort=False)["steps"].max()
    first, last = curves[curves["steps"] == 0], curves[curves["steps"] == curves["method"].map(budgets)]
    header = ["variant", "seeds", "steps"]
    rows = {name: [name, str(sum(last["method"] == name)), f"{steps:,}"] for name, steps in budgets.items()}
    for column, graphs in {"colors": "ER-40", "larger_colors": "ER-200"}.items():
        header += [f"{graphs} untrained", "trained", "deviation", "vs its whole (95%)"]
        before, after = (points.pivot(index="seed", columns="method", values=column) for points in (first, last))
        for name, row in rows.items():
            whole = "our_defaults" if name.startswith("ours_") else "full"
            difference, margin = mean_and_margin(after[name] - after.get(whole, float("nan")))
            row += [_number(figure, ".3f") for figure in (before[name].mean(), after[name].mean(), after[name].std())]
            row.append("" if pd.isna(margin) or name == whole else measure(difference, "+.3f", margin))
    note = (
        "Mean colors on fresh graphs, before and after training on ER-40. "
        "Every variant played with no reductions and 1 sample. our_defaults is our extension, and not in the paper. "
        "A variant is compared with full, or with our_defaults if its name starts with ours."
    )
    return _without_empty_columns("Ablations", header, list(rows.values()), note)


def record_table(record: dict[str, Any]) -> Table:
    """The hardware, the versions and the settings, with a row for each model's file."""
    facts = record["hardware"] | record["versions"] | record["settings"]
    facts["reference"] = record.get("reference")
    if facts.get("split"):
        defaults = {"validation": SplitRule.validation, "test": SplitRule.test, "split_seed": SplitRule.seed}
        facts |= {name: value for name, value in defaults.items() if facts.get(name) is None}
    for kind in ("model", "encoder"):
        facts |= {f"{kind} of {name}": value for name, value in facts.pop(f"{kind}s", {}).items()}
    rows = [
        [name, ", ".join(map(str, value)) if isinstance(value, list | dict) else str(value)]
        for name, value in facts.items()
        if value is not None
    ]
    return Table("This run", ["setting", "value"], rows, keys=2)
