"""What a benchmark returns."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from gym_gcp.benchmarks.report import report, write_csv
from gym_gcp.benchmarks.statistics import summarize


@dataclass(frozen=True)
class Results:
    """``runs`` has a row for each graph and method. Printing gives Markdown tables."""

    runs: pd.DataFrame
    interrupted: bool = False

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each group of graphs and method."""
        return summarize(self.runs)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write ``results.csv`` and ``summary.csv``. Earlier ones are kept under numbered names."""
        write_csv(Path(folder, "results.csv"), self.runs)
        write_csv(Path(folder, "summary.csv"), self.summary)

    def __str__(self) -> str:
        return report(self.summary)
