"""`ValidationCallback`: scoring a model on fixed graphs as it trains, and keeping the best."""

import logging
import math
import os
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from gym_gcp._utils.arrays import Array
from gym_gcp._utils.atomic import set_aside
from gym_gcp._utils.checks import check_flag, check_integer
from gym_gcp._utils.global_seeds import globally_seeded
from gym_gcp._utils.interrupts import Interrupted
from gym_gcp.agents import model_files
from gym_gcp.agents.lomac.algorithm import LOMAC
from gym_gcp.agents.seen_in_training import TrainingRecord
from gym_gcp.agents.torch_runtime import evaluating, one_thread
from gym_gcp.agents.validation.best_file import save_atomically, wearing_weights
from gym_gcp.agents.validation.held_out import draw_validation
from gym_gcp.agents.validation.scoring import UNFINISHED, Wrappers, new_scorer
from gym_gcp.envs.source import parse_graphs
from gym_gcp.graphs.collection import GraphSet
from gym_gcp.graphs.generators.specs import Spec
from gym_gcp.graphs.graph import Graph
from gym_gcp.graphs.seen import SeenGraphs, graph_digests
from gym_gcp.solvers.constructive.heuristics import dsatur_count

_VALIDATIONS, _FEWEST_STEPS_BETWEEN = 20, 500
_LOG = logging.getLogger("gym_gcp")


class ValidationCallback(BaseCallback):
    """An SB3 callback that scores a model by its mean colors on fixed graphs, and keeps the best model.

    An episode's return grows with the size of its graph, so it cannot compare models that played different graphs.
    This callback always plays the same graphs, in one greedy pass each: before the training, at intervals between
    updates, and at the end. Of models with equal scores it keeps the later. It changes none of the training's random
    numbers. It serves `LOMAC`, and any other SB3 algorithm that trains on the one-way environment.

    It logs ``validation/colors``, ``validation/best_colors``, ``validation/colors_dsatur`` and
    ``validation/unfinished``. The last counts the graphs that invalid actions left uncolored, each of which scores
    one color for each vertex.

    The model's ``notes`` record the validation graphs and those that its environment lists, so that `benchmark` can
    refuse them as test graphs. A model without ``notes`` gets that attribute, which SB3 saves with it.

    Args:
        graphs: A `GraphSet`, a folder, a pattern, a file, a graph, a spec, or a list of these. A spec always gives
            the same graphs, which are not those of a benchmark.
        path: The file for the best model, which is replaced in one step. It gets ``.zip`` if it has no suffix. A file
            that is already there is renamed, unless ``resume`` is set. With ``None``, nothing is saved.
        every: The environment steps between validations, over all copies of the environment. By default it is a
            twentieth of the ``learn`` call, and at least 500.
        count: The number of graphs to draw from the specs. By default it is 200, or down to 10 for large graphs.
        reductions: Whether the model gets the graph reductions, as in `LOMAC.color` and `as_method`. With ``False``
            it colors whole graphs, which for other models than LOMAC is also much faster.
        wrappers: The wrappers that changed the observations in training, as in `as_method`.
        resume: Whether the model that is already in ``path`` is the one to beat. It is scored again, on these graphs.

    Attributes:
        graphs: The validation graphs, as a `GraphSet`.
        history: The timesteps and the mean colors of each validation so far.
        best_colors: The lowest mean so far. It is infinite before the first validation.
        best_timesteps: The timesteps of that model, or ``None`` if they are not known.

    Raises:
        ValueError: If an argument is invalid. Also from ``learn``, before its first step, if the model cannot play
            the graphs, or if the file to resume holds another kind of model.

    Example:
        >>> from gym_gcp.agents import LOMAC, ValidationCallback
        >>> validation = ValidationCallback("er:n=40,p=0.15", "best.zip", every=64, count=10)
        >>> _ = LOMAC("PseudonodePolicy", "GraphColoring-OneWay-v0", seed=0).learn(128, validation)
        >>> [timesteps for timesteps, colors in validation.history]
        [0, 64, 128]
        >>> results = LOMAC.load("best.zip").color(list(validation.graphs))
        >>> sum(result.num_colors for result in results) / 10 == validation.best_colors
        True
    """

    def __init__(
        self,
        graphs: Any,
        path: str | os.PathLike[str] | None = None,
        *,
        every: int | None = None,
        count: int | None = None,
        reductions: bool = True,
        wrappers: Wrappers = (),
        resume: bool = False,
    ) -> None:
        super().__init__()
        self.graphs = _fixed_graphs(graphs, None if count is None else check_integer("count", count, 1))
        self._path = None if path is None else model_files.archive_path(path)
        self._every = None if every is None else check_integer("every", every, 1)
        self._reductions, self._wrappers = check_flag("reductions", reductions), tuple(wrappers)
        self._resume = check_flag("resume", resume)
        if resume and path is None:
            raise ValueError("resume needs the path of the best model so far")
        self.history: list[tuple[int, float]] = []
        self.best_colors = math.inf
        self.best_timesteps: int | None = None
        self._dsatur_colors = float(np.mean([dsatur_count(graph) for graph in self.graphs]))

    def _on_training_start(self) -> None:
        if self._path and self._path.suffix == ".safetensors" and not isinstance(self.model, LOMAC):
            raise ValueError(f"{type(self.model).__name__} is saved as a .zip file, not as {self._path}")
        self._play = new_scorer(self.model, self.graphs, self._reductions, self._wrappers)
        self._notes = vars(self.model).setdefault("notes", {})
        SeenGraphs(self._notes, "validation").add(graph_digests(self.graphs))
        steps = self.locals["total_timesteps"] - self.model.num_timesteps
        self._interval = self._every or max(steps // _VALIDATIONS, _FEWEST_STEPS_BETWEEN)
        self._started_at = self.model.num_timesteps
        if self._path and self._path.is_file() and not self.history:
            if self._resume:
                with wearing_weights(self.model, self._path) as self.best_timesteps:
                    self.best_colors = self._mean(self._counts())
            else:
                _LOG.warning("kept the previous best model as %s", set_aside(self._path))
        self.validate()

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        now, last = (steps - self._started_at for steps in (self.model.num_timesteps, self.history[-1][0]))
        if now // self._interval > last // self._interval:
            self.validate()

    def _on_training_end(self) -> None:
        stopping = isinstance(self.model, LOMAC) and self.model.stop_requested
        if self.model.num_timesteps > self.history[-1][0] and not stopping:
            self.validate()

    def validate(self) -> float:
        """Score the model as it is now, log the result, and keep the model if none has been better.

        Returns:
            The mean colors.

        Raises:
            ValueError: If the callback has not yet been passed to ``learn``, and so has no model.
        """
        if not hasattr(self, "_play"):
            raise ValueError("this callback has no model yet: pass it to learn() first")
        if not isinstance(self.model, LOMAC):  # which keeps this record itself
            TrainingRecord(self._notes, self.training_env)
        counts, timesteps = self._counts(), self.model.num_timesteps
        colors = self._mean(counts)
        if colors <= self.best_colors:
            if self._path:
                save_atomically(self.model, self._path)
            self.best_colors, self.best_timesteps = colors, timesteps
        self.history.append((timesteps, colors))
        self.logger.record("validation/colors", colors)
        self.logger.record("validation/best_colors", self.best_colors)
        self.logger.record("validation/colors_dsatur", self._dsatur_colors)
        self.logger.record("validation/unfinished", int(np.count_nonzero(counts == UNFINISHED)))
        self.logger.dump(timesteps)
        return colors

    def _counts(self) -> Array:
        with globally_seeded(0), one_thread(), evaluating(self.model.policy):
            try:
                return self._play()
            except Interrupted:  # its result is a coloring, where whoever called learn expects the model
                raise KeyboardInterrupt from None

    def _mean(self, counts: Array) -> float:
        return float(np.where(counts == UNFINISHED, [graph.num_vertices for graph in self.graphs], counts).mean())


def _fixed_graphs(graphs: Any, count: int | None) -> GraphSet:
    items = parse_graphs(graphs)
    if not all(isinstance(item, Spec | Graph) for item in items):
        raise ValueError("validation needs fixed graphs, so it takes no function: pass a list of its graphs")
    drawn = draw_validation(items, count)
    if count is not None and not drawn:
        raise ValueError("count applies only to specs: all the graphs of a file, folder or list are played")
    return GraphSet([item for item in items if isinstance(item, Graph)] + drawn, "validation")
