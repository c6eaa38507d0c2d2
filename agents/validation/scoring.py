"""The colors that a model in training needs for some graphs."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.base_class import BaseAlgorithm

from gym_gcp._utils.arrays import Array
from gym_gcp.agents.actor_critic.policy import PseudonodeActorCriticPolicy
from gym_gcp.agents.lomac.algorithm import LOMAC
from gym_gcp.envs.one_way import OneWayEnv
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.core.request import Request
from gym_gcp.solvers.core.result import MethodFailedError
from gym_gcp.solvers.core.running import run_method
from gym_gcp.wrappers.methods import as_method

type Wrappers = Sequence[Callable[[Any], Any]]

UNFINISHED = -1
_PLAYED_TOGETHER = 64


def new_scorer(
    model: BaseAlgorithm, graphs: Sequence[Graph], reductions: bool, wrappers: Wrappers
) -> Callable[[], Array]:
    """Return a function that gives each graph's colors in one greedy pass of ``model``, or `UNFINISHED`.

    Raises:
        ValueError: If the model cannot play these graphs.
    """
    if not isinstance(model, LOMAC):
        player = _Player(model, graphs, wrappers)
        return player.play_reduced if reductions else player.play_whole
    if wrappers:
        raise ValueError("LOMAC reads the environment's own observations, so its validation takes no wrappers")
    return lambda: np.array([own.num_colors for own in model.color(list(graphs), reductions=reductions)])


class _Player:
    """Plays any SB3 model in a one-way environment like the one that it trains in."""

    def __init__(self, model: BaseAlgorithm, graphs: Sequence[Graph], wrappers: Wrappers) -> None:
        self._model, self._graphs, self._wrappers = model, graphs, wrappers
        self._arguments: dict[str, Any] = {"color_rule": "first_fit"}
        env: Any = model.get_env()
        if not env.has_attr("env_class") or not issubclass(env.env_method("env_class")[0], OneWayEnv):
            raise ValueError(f"{type(model).__name__} can be validated only if it trains on GraphColoring-OneWay-v0")
        if (normalizer := model.get_vec_normalize_env()) and normalizer.norm_obs:
            raise ValueError("validation cannot repeat VecNormalize: use norm_obs=False, and scale_attributes")
        any_size = isinstance(model.policy, PseudonodeActorCriticPolicy)
        if not any_size:
            self._arguments |= env.env_method("capacity")[0]
        space = self._new_env(list(graphs)).observation_space  # this refuses a graph that is over capacity
        if not any_size and space != model.observation_space:
            raise ValueError("the model reads other observations than the environment's: pass its wrappers=")

    def _new_env(self, graphs: Any, **capacity: int) -> Any:
        env = OneWayEnv(graphs, **capacity | self._arguments)  # type: ignore[arg-type]
        for wrapper in self._wrappers:
            env = wrapper(env)
        return env

    def play_reduced(self) -> Array:
        method = as_method(self._model, self._wrappers, **self._arguments)
        counts = np.full(len(self._graphs), UNFINISHED)
        for index, graph in enumerate(self._graphs):
            try:
                counts[index] = run_method(method, graph, Request()).num_colors
            except MethodFailedError:
                continue
        return counts

    def play_whole(self) -> Array:
        starts = range(0, len(self._graphs), _PLAYED_TOGETHER)
        return np.concatenate([self._play_together(self._graphs[start : start + _PLAYED_TOGETHER]) for start in starts])

    def _play_together(self, graphs: Sequence[Graph]) -> Array:
        """Play one episode on each graph, with one call of the model for each step of them all."""
        vertices, edges = max(graph.num_vertices for graph in graphs), max(graph.num_edges for graph in graphs)
        envs = [self._new_env(graph, max_vertices=vertices, max_edges=edges) for graph in graphs]
        playing = {index: env.reset(seed=0)[0] for index, env in enumerate(envs)}
        counts, predict = np.full(len(graphs), UNFINISHED), self._model.predict
        takes_masks = "action_masks" in inspect.signature(predict).parameters
        while playing:
            masks: dict[str, Any] = {}
            if takes_masks:
                masks["action_masks"] = np.stack([envs[index].unwrapped.action_masks() for index in playing])
            actions = predict(_stacked(list(playing.values())), deterministic=True, **masks)[0]
            for index, action in zip(list(playing), actions, strict=True):
                playing[index], _, terminated, truncated, info = envs[index].step(action)
                if terminated or truncated:
                    counts[index] = info.get("num_colors", UNFINISHED)
                    del playing[index]
        return counts


def _stacked(observations: list[Any]) -> Any:
    if isinstance(observations[0], dict):
        return {key: np.stack([own[key] for own in observations]) for key in observations[0]}
    return np.stack(observations)
