"""Every coloring method by name. Entries are imported on first use."""

import pkgutil
import sys
from pathlib import Path

from gym_gcp._utils.checks import check_choice
from gym_gcp.solvers.core.clock import off_the_clock
from gym_gcp.solvers.core.request import Method

METHODS = {
    "auto": "gym_gcp.auto:auto",
    "lomac": "gym_gcp.agents.decoding.methods:lomac",
    "lomac_anytime": "gym_gcp.agents.decoding.anytime:lomac_anytime",
    "greedy": "gym_gcp.solvers.constructive.methods:greedy",
    "largest_first": "gym_gcp.solvers.constructive.methods:largest_first",
    "smallest_last": "gym_gcp.solvers.constructive.methods:smallest_last",
    "dsatur": "gym_gcp.solvers.constructive.methods:dsatur",
    "rlf": "gym_gcp.solvers.constructive.methods:rlf",
    "tabucol": "gym_gcp.solvers.searches:tabucol",
    "partialcol": "gym_gcp.solvers.searches:partialcol",
    "hybrid_ea": "gym_gcp.solvers.searches:hybrid_ea",
    "head": "gym_gcp.solvers.searches:head",
    "antcol": "gym_gcp.solvers.searches:antcol",
    "hill_climbing": "gym_gcp.solvers.searches:hill_climbing",
    "weighting": "gym_gcp.solvers.searches:weighting",
    "metropolis": "gym_gcp.solvers.searches:metropolis",
    "annealing": "gym_gcp.solvers.searches:annealing",
    "learned_search": "gym_gcp.solvers.repair.search:learned_search",
    "backtracking_dsatur": "gym_gcp.solvers.searches:backtracking_dsatur",
    "cp_sat": "gym_gcp.solvers.exact.cp_sat:cp_sat",
    "selected": "gym_gcp.solvers.selection.selector:selected",
    "lomac_paper": "gym_gcp.agents.decoding.methods:lomac_paper",
    "eco_dqn": "gym_gcp.agents.baselines.eco_dqn:eco_dqn",
    "gnn_gcp": "gym_gcp.agents.baselines.gnn_gcp:gnn_gcp",
    "sat_drl": "gym_gcp.agents.baselines.sat_drl:sat_drl",
    "mcss": "gym_gcp.agents.baselines.mcss:mcss",
    "least_to_most": "gym_gcp.agents.baselines.prompting:least_to_most",
    "auto_cot": "gym_gcp.agents.baselines.prompting:auto_cot",
}
"""The name of each built-in method, with the ``module:function`` that implements it.

Any of the names can be the ``method`` of `color`, or of the commands ``gym-gcp color`` and ``gym-gcp bench``. Your
own method needs no entry here: pass the function itself, or its ``module:function`` name.

Example:
    >>> import gym_gcp
    >>> "tabucol" in gym_gcp.METHODS
    True
    >>> gym_gcp.METHODS["dsatur"]
    'gym_gcp.solvers.constructive.methods:dsatur'
"""
LEARNED_BASELINES = ("eco_dqn", "gnn_gcp", "sat_drl", "mcss")
WITH_TIME_LIMIT = {"lomac": "lomac_anytime"}
"""The one-pass methods that give way to another if the caller passes a ``time_limit``."""
LEARNED = ("lomac", "lomac_anytime", "lomac_paper", "selected", "learned_search", *LEARNED_BASELINES)
LANGUAGE_METHODS = ("least_to_most", "auto_cot")
LOMAC_METHODS = ("lomac", "lomac_anytime", "lomac_paper")
METHODS_TAKING = {
    "samples": (*LOMAC_METHODS, *LEARNED_BASELINES),
    "reductions": (*LOMAC_METHODS, *LEARNED_BASELINES),
    "model": (*LEARNED, *LANGUAGE_METHODS),
    "encoder_class": LOMAC_METHODS,
    "device": (*LOMAC_METHODS, *LEARNED_BASELINES, *LANGUAGE_METHODS),
}
"""For each argument of `color` that only some of `METHODS` honor, their names. The others refuse it."""
STARTING_ANYWHERE = (
    "dsatur",
    *(name for name, entry in METHODS.items() if entry.startswith("gym_gcp.solvers.searches:")),
    *("auto", "learned_search", "cp_sat", "selected"),
)
"""The methods that honor ``initial``."""


def find_method(method: str | Method) -> Method:
    """Return the function for a name, a ``module:function`` string, or the function itself."""
    if callable(method):
        return method
    if hasattr(method, "predict"):
        raise ValueError(f"a {type(method).__name__} is not a method yet: wrap it in gym_gcp.wrappers.as_method")
    entry = METHODS.get(method, method)
    if not isinstance(entry, str) or ":" not in entry:
        raise ValueError(f"unknown method {method!r}; choose from {', '.join(METHODS)}, or give module:function")
    try:
        with off_the_clock():
            function: Method = pkgutil.resolve_name(entry)
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"cannot load method {method!r}: {error}") from error
    if not callable(function):
        raise ValueError(f"method {method!r} is not a function")
    return function


def method_of_model(path: str | Path) -> str:
    """Return the method that a model's file is for, if the user names none."""
    if (suffix := Path(path).suffix) != ".safetensors":
        return "learned_search" if suffix == ".json" else "lomac"
    from gym_gcp.agents import model_files

    with model_files.opened(path) as (header, _):
        return check_choice("baseline", header["baseline"], LEARNED_BASELINES) if "baseline" in header else "lomac"


def allow_local_methods() -> None:
    """Let ``module:function`` name a file in the working folder, as it can in a script run from there."""
    sys.path.append(str(Path.cwd()))
