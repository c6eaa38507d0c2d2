import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gym_gcp.benchmarks.report import markdown
from gym_gcp.benchmarks.statistics import summarize


def test_metrics():
    colors = {"dsatur": [4, 5, 5, 6], "rlf": [5, 5, 4, 5], "ours": [4, 4, 4, 5], "flaky": [None, 4, 4, 5]}
    rows = [
        {
            "group": "g",
            "graph": graph,
            "method": method,
            "num_colors": count,
            "valid": count is not None,
            "optimum": optimum,
        }
        for method, counts in colors.items()
        for graph, count, optimum in zip("abcd", counts, [4, 4, 4, None], strict=True)
    ]
    results = pd.DataFrame(rows).assign(seconds=1.0, best_known=np.nan, network_share=np.nan)
    summary = summarize(results).set_index("method")
    assert summary["match_ratio"].tolist() == pytest.approx([1 / 3, 1 / 3, 1, 2 / 3])
    assert summary["failures"].tolist() == [0, 0, 0, 1]
    difference, margin = summary.loc["ours", ["difference", "margin"]]
    interval = stats.ttest_rel(colors["ours"], colors["rlf"]).confidence_interval()
    assert (difference - margin, difference + margin) == pytest.approx(interval)


def test_names_stay_text_in_tables():
    assert markdown(["name"], [["a|<b>\nc"]]).splitlines()[2] == r"| a\|\<b\> c |"
