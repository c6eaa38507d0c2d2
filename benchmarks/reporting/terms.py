"""The sentences under a table that say on what terms its methods ran."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import pandas as pd

from gym_gcp.benchmarks.reporting.pooling import pooled
from gym_gcp.benchmarks.running.contestants import SEARCH_CONTROLS
from gym_gcp.registry import METHODS, METHODS_TAKING

_EXTENSION = "lomac is our extension of LOMAC, so its figures do not reproduce the paper; lomac_paper follows it."


def _in_words(reductions: float, samples: float) -> str:
    return f"{'' if reductions else 'no '}reductions and {samples:.0f} {'sample' if samples == 1 else 'samples'}"


class Terms:
    """Describes rows by what their runs reported, and not by what the benchmark asked for."""

    def __init__(self, runs: pd.DataFrame, record: dict[str, Any]) -> None:
        self._runs = pooled(runs).reindex(columns=["group", "method", "member", "reductions", "samples"])
        self._settings = record.get("settings", {})
        self._offered = record.get("offered_terms", [])
        self._seen = record.get("seen_graphs", {})
        self._training = record.get("training")
        self._is_first_format = record.get("format_version") == 1

    def of_methods(self, names: Collection[str]) -> str:
        """Return the terms of these methods on all graphs."""
        return self.of(self._runs[self._runs["method"].isin(names)])

    def of(self, rows: pd.DataFrame) -> str:
        """Return the terms of a table whose ``rows`` have a ``group`` and a ``method``."""
        shown = rows[["group", "method"]].drop_duplicates().merge(self._runs)
        names_by_terms = defaultdict(list)
        for name, runs in shown.groupby("method", sort=False):
            names_by_terms[self._describe(name, runs)].append(name)
        pools = [
            f"{name} pools {len(members)} training seeds ({', '.join(members)}), and its intervals are over those."
            for name, members in shown.groupby("method", sort=False)["member"].unique().items()
            if len(members) > 1
        ]
        remarks = pools + self._seen_graphs(shown) + self._own_training()
        if list(names_by_terms) == [None]:
            return " ".join(["No method here is a policy, so reductions and samples do not apply.", *remarks])
        sentences = [f"{terms}: {', '.join(names)}." for terms, names in names_by_terms.items() if terms]
        if None in names_by_terms:
            sentences.append("The other methods are not policies, so neither setting applies to them.")
        names = list(shown["method"].unique())
        return " ".join(sentences + remarks + self._models(names) + [_EXTENSION] * ("lomac" in names))

    def _describe(self, name: str, runs: pd.DataFrame) -> str | None:
        reported = runs.dropna(subset=["reductions", "samples"])
        if reported.empty:
            method = self._settings.get("methods", {}).get(runs["member"].iloc[0], name)
            is_control = method.rpartition(":")[2] in SEARCH_CONTROLS
            if is_control or (method in METHODS and method not in METHODS_TAKING["reductions"]):
                return None
            if self._is_first_format:
                return "Terms not recorded (in that version, as_method got no reductions and 1 sample)"
            offered = " or ".join(_in_words(*terms) for terms in self._offered)
            return f"Offered {offered}, with no report of what was used" if offered else "Terms not recorded"
        variants = reported.groupby(["reductions", "samples"], sort=False)["group"].unique()
        if len(variants) == 1:
            return f"With {_in_words(*variants.index[0])}"
        return "With " + "; ".join(f"{_in_words(*terms)} on {', '.join(groups)}" for terms, groups in variants.items())

    def _seen_graphs(self, shown: pd.DataFrame) -> list[str]:
        sentences = []
        for (group, name), members in shown.groupby(["group", "method"], sort=False)["member"].unique().items():
            if counts := {self._seen.get(group, {}).get(member, 0) for member in members} - {0}:
                sentences.append(
                    f"The row of {name} on {group} is not a blind test: {'a' if len(members) > 1 else 'the'} "
                    f"model was trained or validated on {max(counts)} of these graphs."
                )
        return sentences

    def _own_training(self) -> list[str]:
        if not self._training:
            return []
        names, trained, validated = (self._training[key] for key in ("data_sets", "train", "validation"))
        chosen_on = f"the {validated} of the validation part" if validated else "the same graphs"
        return [
            f"Every method is scored on only the test part of {' and '.join(names)}. The row trained learned from the "
            f"{trained} graphs of the training part, and its model was chosen on {chosen_on}."
        ]

    def _models(self, names: list[str]) -> list[str]:
        models, encoders = (self._settings.get(kind, {}) for kind in ("models", "encoders"))
        return [
            f"The model of {name} is {models[name]}"
            + (f", with the encoder {encoders[name]}." if name in encoders else ".")
            for name in names
            if name in models
        ]
