"""Class-by-class play on a tiny graph, so that another process can compile it. See `compiling_ahead`."""

import numpy as np

from gym_gcp.agents.views.class_features import class_rows
from gym_gcp.agents.views.class_play import advance_classes, commit_to_classes
from gym_gcp.agents.views.classes import EXCLUDED, empty_classes, read_classes, successors
from gym_gcp.agents.views.progress import Progress
from gym_gcp.agents.views.states import States


def _one_edge() -> tuple[States, Progress]:
    states = States(np.arange(3), np.array([1, 0], np.int32), np.array([0]), np.array([0, 2]), np.full(2, -1, np.int32))
    return states, Progress(np.empty(2, np.int32), *np.zeros((5, 1), np.int64))


def opening_classes() -> None:
    (states, progress), classes = _one_edge(), empty_classes(2)
    classes.role[:] = EXCLUDED
    advance_classes(states, classes, progress, True)


def filling_classes() -> None:
    (states, progress), classes = _one_edge(), empty_classes(2)
    commit_to_classes(states, classes, progress, class_rows(states, classes, 1), np.empty(0, np.float32), 0)


def replaying_classes() -> None:
    states, first = _one_edge()[0], np.zeros(1, np.int64)
    successors(states, read_classes(states)[0], first, first.astype(np.int32), np.ones(1, np.bool_))
