"""From one row per graph and method to one row per group and method."""

import numpy as np
import pandas as pd
from scipy import stats

RIVALS = ("dsatur", "rlf")


def summarize(results: pd.DataFrame) -> pd.DataFrame:
    """Return the paper's metrics, and the paired difference from the better of DSATUR and RLF.

    The match ratio counts only graphs with a proven optimum, and a failure on one as a miss.
    """
    rows = []
    for group, runs in results.groupby("group", sort=False):
        colors = runs.pivot(index="graph", columns="method", values="num_colors").astype(float)
        rivals = colors[[name for name in RIVALS if name in colors]]
        for method, own in runs.groupby("method", sort=False):
            proven = own[own["optimum"].notna()]
            row = {
                "group": group,
                "method": method,
                "graphs": len(own),
                "failures": int((~own["valid"]).sum()),
                "colors": colors[method].mean(),
                "deviation": colors[method].std(),
                "proven": len(proven),
                "match_ratio": (proven["num_colors"] == proven["optimum"]).sum() / len(proven)
                if len(proven)
                else np.nan,
                "best_known": own["best_known"].astype(float).mean(skipna=False),
                "seconds": own["seconds"].mean(),
                "network_share": own["network_share"].mean(),
                "difference": np.nan,
                "margin": np.nan,
            }
            if len(rivals.columns):
                row["difference"], row["margin"] = paired_interval(colors[method] - rivals[rivals.mean().idxmin()])
            rows.append(row)
    return pd.DataFrame(rows)


def paired_interval(differences: pd.Series) -> tuple[float, float]:
    """Return the mean and the half-width of its 95% Student interval."""
    return differences.mean(), differences.sem() * stats.t.ppf(0.975, differences.count() - 1)
