"""Names as a paper prints them, for figures and LaTeX tables. A name of the user's own stays as it is."""

import re

_METHODS = {
    **{"dsatur": "DSATUR", "rlf": "RLF", "greedy": "Greedy", "largest_first": "Largest first"},
    **{"smallest_last": "Smallest last", "tabucol": "TabuCol", "partialcol": "PartialCol", "hybrid_ea": "HEA"},
    **{"head": "HEAD", "antcol": "AntCol", "hill_climbing": "Hill climbing", "weighting": "Edge weighting"},
    **{"metropolis": "Metropolis", "annealing": "Annealing", "learned_search": "Learned search", "cp_sat": "CP-SAT"},
    **{"backtracking_dsatur": "Backtracking DSATUR", "auto": "Portfolio (auto)", "selected": "Selector"},
    **{"lomac": "LOMAC (extended)", "lomac_anytime": "LOMAC (anytime)", "lomac_paper": "LOMAC (paper)"},
    **{"eco_dqn": "ECO-DQN", "gnn_gcp": "GNN-GCP", "sat_drl": "SAT-DRL", "mcss": "MCSS", "plain_rule": "Plain rule"},
    **{"least_to_most": "Least-to-most", "auto_cot": "Auto-CoT", "trained": "Trained", "untrained": "Untrained"},
    **{"untrained_search": "Untrained search", "noise_tuned_search": "Noise-tuned search"},
}
_FAMILIES = {"er": "ER", "ba": "BA", "gnm": "G", "geometric": "Geometric"}
_SPEC = re.compile(rf"({'|'.join(_FAMILIES)}):(\w+=[\d.]+(?:,\w+=[\d.]+)*)")


def method_label(name: str) -> str:
    if name.startswith("untrained_") and (trained := _METHODS.get(name.removeprefix("untrained_"))):
        return f"{trained} (untrained)"
    return _METHODS.get(name, name)


def group_label(name: str) -> str:
    """Write ``er:n=40,p=0.15`` as ``ER(n=40, p=0.15)``, wherever it is in the name."""
    return _SPEC.sub(lambda spec: f"{_FAMILIES[spec[1]]}({spec[2].replace(',', ', ')})", name)
