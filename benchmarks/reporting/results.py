"""What a benchmark returns, and the files that it writes."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from gym_gcp.benchmarks.file_names import ANYTIME, CONFLICTS, CURVES, HISTORY, RUNS, SUMMARY, TESTS
from gym_gcp.benchmarks.reporting.anytime import front_table, summarize_history
from gym_gcp.benchmarks.reporting.conflicts import conflict_tables, degree_sweeps, summarize_conflicts
from gym_gcp.benchmarks.reporting.formats import Table, to_markdown
from gym_gcp.benchmarks.reporting.pooling import (
    Pools,
    check_distinct_runs,
    check_reference,
    default_reference,
    pooled,
    pools_of,
)
from gym_gcp.benchmarks.reporting.statistics import RIVALS, summarize, wilcoxon_tests, with_singles_together
from gym_gcp.benchmarks.reporting.tables import (
    ablation_table,
    comparison_table,
    record_table,
    significance_table,
    summary_tables,
)
from gym_gcp.benchmarks.reporting.terms import Terms
from gym_gcp.benchmarks.running.completeness import NOT_FINISHED

_COLUMNS = {
    **{"graph": object, "method": object, "seed": "Int64", "num_colors": "Int64", "seconds": float, "valid": bool},
    **{"status": object, "error": object, "group": object},
    **dict.fromkeys(("num_vertices", "num_edges", "optimum", "best_known", "checks", "checks_to_best"), "Int64"),
    **dict.fromkeys(("seconds_to_best", "network_share", "predicted_colors", "iterations"), float),
    **dict.fromkeys(("allowed_colors", "conflicts"), "Int64"),
}
_HISTORY_COLUMNS = {"graph": object, "method": object, "seed": int, "seconds": float, "num_colors": int}


def history_frame(points: Sequence[Any] = ()) -> pd.DataFrame:
    return pd.DataFrame(list(points), columns=list(_HISTORY_COLUMNS)).astype(_HISTORY_COLUMNS)


def _to_write(folder: Path, frames: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """An empty table is written only over an earlier one, which would otherwise pass for part of these results."""
    return {name: frame for name, frame in frames.items() if len(frame) or (folder / name).exists()}


@dataclass(frozen=True)
class Results:
    """The outcome of a benchmark, from `benchmark` or `read_results`. Printing it gives the main tables in Markdown.

    Attributes:
        runs: A row for each graph, method and seed. ``num_colors`` and ``seconds`` are the measurements. ``status``
            is ``ok``, ``failed``, ``timeout``, ``crashed`` or ``cut_off``, and ``error`` explains any but the first.
            For a policy, ``reductions`` and ``samples`` are the terms that it played under. A run with a
            fixed number of colors has ``allowed_colors`` and ``conflicts`` in place of ``num_colors``. If
            training seeds are pooled, ``pool`` names the row that the run counts for.
        curves: The learning curves of the ablations, if the suite has them.
        record: The settings, the library versions and the hardware.
        interrupted: Whether the benchmark stopped before all of its runs were done.
        history: With ``anytime``, a row for each improvement of each run, with its ``seconds`` and ``num_colors``.

    Example:
        >>> from gym_gcp.benchmarks import benchmark
        >>> results = benchmark("myciel3", methods=["dsatur", "rlf"], workers=0)
        >>> results.summary[["method", "colors"]].to_numpy().tolist()
        [['dsatur', 4.0], ['rlf', 4.0]]
        >>> results.status()
        '2 runs: 2 ok.'
    """

    runs: pd.DataFrame
    curves: pd.DataFrame
    record: dict[str, Any]
    interrupted: bool = False
    history: pd.DataFrame = field(default_factory=history_frame)

    @classmethod
    def from_rows(cls, runs: list[Any], curves: list[Any], record: dict[str, Any], interrupted: bool = False) -> Self:
        """Build results from a mapping for each run, and one for each point of a learning curve.

        Args:
            runs: The rows of ``runs``. A column that a row lacks is left empty.
            curves: The rows of ``curves``.
            record: The settings, the library versions and the hardware.
            interrupted: Whether the benchmark stopped early.

        Returns:
            The results, with each column in its proper type.
        """
        columns = list(_COLUMNS | dict.fromkeys(key for row in runs for key in row))
        table = pd.DataFrame(runs, columns=columns).astype(_COLUMNS)
        points = pd.DataFrame(curves, columns=["method", "seed", "steps", "colors", "larger_colors"])
        return cls(table, points.astype({"larger_colors": float}), record, interrupted)

    def compared(self, reference: str | None = None, pool: Pools | None = None) -> Self:
        """Compare the same runs in another way, without measuring anything.

        Args:
            reference: The method that differences and tests are against. By default it stays as it is.
            pool: For the name of each new row, the rows that are its training seeds. Give a list of their names,
                or a pattern such as ``"trained:gin*"``. Other pools stay as they are.

        Returns:
            Results with the same runs, whose summaries and reports follow these choices.

        Raises:
            ValueError: If ``reference`` is not among the rows, or a pool has fewer than two.

        Example:
            >>> from gym_gcp.benchmarks import benchmark
            >>> results = benchmark("er:n=30,p=0.3", methods=["dsatur", "rlf"], count=5, workers=0)
            >>> results.compared(reference="rlf").tests[["reference", "method"]].to_numpy().tolist()
            [['rlf', 'dsatur']]
        """
        names = dict.fromkeys([*self.record.get("settings", {}).get("methods", ()), *self.runs["method"]])
        members = self.runs.reindex(columns=["method", "pool"]).dropna()
        earlier = self.record.get("pools", {}) | dict(zip(members["method"], members["pool"], strict=True))
        pools = pools_of(names, {} if pool is None else pool, earlier)
        if pool:
            check_distinct_runs(pools, self.record.get("settings", {}).get("models", {}))
        reference = self.record.get("reference") if reference is None else reference
        check_reference(reference, names, pools)
        runs = self.runs.assign(pool=self.runs["method"].map(pools)) if pools else self.runs
        return replace(self, runs=runs, record=self.record | {"reference": reference, "pools": pools})

    @cached_property
    def reference(self) -> str | None:
        """The method that the tests are against: the chosen one, or ``lomac``, or your own first, or the first."""
        return self.record.get("reference") or default_reference(list(self._pooled_runs["method"].unique()))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each group of graphs and method, with the mean colors, the match ratio and the mean seconds.

        ``interval`` is the half-width of the 95% interval of ``colors``. ``margin`` is that of ``difference``, which
        is from the method in ``reference``.
        """
        return summarize(self._proper_runs, self._differences_from)

    @cached_property
    def anytime(self) -> pd.DataFrame:
        """With ``anytime``, a row for each group of graphs, method and a series of ``seconds``.

        ``colored`` is the share of runs that have a coloring by then. Once all have, ``colors`` is their mean, and
        ``excess`` their mean percent over each graph's fewest known, with the half-width ``interval``. ``on_front``
        marks the Pareto front.
        """
        return summarize_history(self._proper_runs, self.history)

    @cached_property
    def conflicts(self) -> pd.DataFrame:
        """For the runs with a fixed number of colors, the mean conflicts, the share solved and the median seconds."""
        return summarize_conflicts(self._conflict_runs)

    @cached_property
    def tests(self) -> pd.DataFrame:
        """Paired Wilcoxon tests of `reference` against every other method. ``difference`` is its mean less theirs.

        With a chosen reference, the single graphs are tested too, as one group, and so are conflicts.
        """
        runs = self._proper_runs
        if self.record.get("reference"):
            limited = with_singles_together(self._conflict_runs)
            limited = limited.assign(
                num_colors=limited["conflicts"], group=limited["group"].map("{} (conflicts)".format)
            )
            runs = pd.concat([with_singles_together(runs), *[limited] * bool(len(limited))])
        return wilcoxon_tests(runs, self.reference or "").assign(reference=self.reference)

    @cached_property
    def _pooled_runs(self) -> pd.DataFrame:
        return pooled(self.runs)

    @property
    def _proper_runs(self) -> pd.DataFrame:
        return self._pooled_runs[self.runs["allowed_colors"].isna()]

    @property
    def _conflict_runs(self) -> pd.DataFrame:
        return self._pooled_runs[self.runs["allowed_colors"].notna()]

    @property
    def _differences_from(self) -> str | None:
        """``None`` stands for the better of DSATUR and RLF, which is the default where they ran."""
        rows = set(self._pooled_runs["method"])
        return self.record.get("reference") or (self.reference if len(rows) > 1 and rows.isdisjoint(RIVALS) else None)

    @cached_property
    def _terms(self) -> Terms:
        return Terms(self.runs, self.record)

    def _main_tables(self) -> list[Table]:
        tables = summary_tables(self.summary, self._proper_runs, self._differences_from, self._terms)
        tables += conflict_tables(self.conflicts, self._terms)
        tables += [front_table(self.anytime)] if self.anytime["on_front"].any() else []
        return tables + ([ablation_table(self.curves)] if len(self.curves) else [])

    def __str__(self) -> str:
        return to_markdown(self._main_tables()) + (f"\n\n{self.status()}" if self.interrupted else "")

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the runs and summaries as CSV, the report as Markdown, LaTeX and HTML, and its figures as PDF and PNG.

        Args:
            folder: Where to write. It is created if need be, and files of the same names are replaced.

        Raises:
            OSError: If a file cannot be written.

        Example:
            >>> from gym_gcp.benchmarks import benchmark
            >>> benchmark("myciel3", methods=["dsatur"], workers=0).save("saved")
        """
        self._write_runs(Path(folder))
        self._write_report(Path(folder))

    def _write_runs(self, folder: Path) -> None:
        from gym_gcp.benchmarks.reporting.files import write_frames

        write_frames(folder, {RUNS: self.runs} | _to_write(folder, {HISTORY: self.history}))

    def _write_report(self, folder: Path) -> None:
        from gym_gcp.benchmarks.reporting import charts
        from gym_gcp.benchmarks.reporting.files import write_frames, write_report
        from gym_gcp.benchmarks.reporting.style import paper_style

        frames = {SUMMARY: self.summary, TESTS: self.tests, CURVES: self.curves, CONFLICTS: self.conflicts}
        write_frames(folder, _to_write(folder, frames | {ANYTIME: self.anytime}))
        tables = self._main_tables()
        more = [comparison_table(self.summary, self._terms)] if len(self.summary) else []
        more += [significance_table(self.tests, self.reference or "", self._terms)] if len(self.tests) else []
        more += [record_table(self.record)] if "settings" in self.record else []
        with paper_style():
            drawn = [charts.colors_against_time(self.summary)] if self._proper_runs["valid"].any() else []
            if self.anytime["on_front"].any():
                drawn.append(charts.quality_against_time(self.anytime, list(self.summary["method"].unique())))
            drawn += [charts.solved_against_degree(sweeps)] if len(sweeps := degree_sweeps(self.conflicts)) else []
            drawn += [charts.learning_curves(self.curves)] if len(self.curves) else []
        write_report(folder, self.status(), tables + [table for table in more if table.rows], drawn)

    def status(self) -> str:
        """Count the runs.

        Returns:
            A sentence with the number of runs of each status, and another if the benchmark is not finished.
        """
        counts = ", ".join(f"{count:,} {status}" for status, count in self.runs["status"].value_counts().items())
        return f"{len(self.runs):,} runs: {counts or 'none'}." + (f" {NOT_FINISHED}" if self.interrupted else "")
