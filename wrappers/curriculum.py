"""A curriculum from small graphs to large ones."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
from gymnasium.vector import VectorEnv

from gym_gcp._utils.checks import check_integer, check_number
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.constructive.methods import dsatur
from gym_gcp.wrappers.episodes import EpisodeHook, on_episode_end
from gym_gcp.wrappers.statistics import baseline_colors


def size_curriculum[AnyEnv: (gym.Env[Any, Any], VectorEnv[Any, Any, Any])](
    env: AnyEnv, stages: Sequence[Any], episodes: int = 200, gap: float | None = None
) -> AnyEnv:
    """Play each stage's graphs for a number of episodes, move on to the next stage, and stay on the last.

    The last ``info`` of each episode gets ``stage``, the index of the stage that is now in force.

    Args:
        env: A single environment, or a native vector one in next-step or disabled mode. Its capacity must fit
            every stage.
        stages: A list with a value of ``graphs=`` for each stage.
        episodes: The least number of episodes in a stage.
        gap: If given, a stage also lasts until its last ``episodes`` episodes all ended with a coloring, and used on
            average at most this many colors more than DSATUR.

    Returns:
        The wrapped environment.

    Raises:
        ValueError: If a stage is over capacity, an argument is out of range, or ``env`` is of another kind.

    Example:
        >>> import gymnasium as gym
        >>> stages = ["er:n=1,p=0.2", "er:n=20,p=0.2"]
        >>> env = size_curriculum(gym.make("gym_gcp:GraphColoring-OneWay-v0", graphs=stages), stages, episodes=1)
        >>> observation, info = env.reset(seed=0)
        >>> env.step(0)[4]["stage"], int(env.reset()[0]["action_mask"].sum())
        (1, 20)
    """
    return on_episode_end(env, _Curriculum, stages=stages, episodes=episodes, gap=gap)


class _Stages:
    def __init__(self, env: Any, stages: Sequence[Any], episodes: int, gap: float | None) -> None:
        if isinstance(stages, str) or not stages:
            raise ValueError("stages must be a list with a value of graphs= for each stage")
        self._stages, self._stage = [env.source.replaced(stage) for stage in stages], 0
        self._gap = None if gap is None else check_number("gap", gap, -float("inf"))
        self._gaps: deque[float] = deque(maxlen=check_integer("episodes", episodes, 1))
        env.set_graphs(self._stages[0].items)

    def __call__(self, env: Any, graph: Graph, colors: int | None, invalid: int) -> dict[str, Any]:
        if self._stage + 1 < len(self._stages):
            if self._gap is None:
                self._gaps.append(0)
            else:
                self._gaps.append(
                    float("inf") if colors is None else colors - baseline_colors(dsatur, graph) - self._gap
                )
            if len(self._gaps) == self._gaps.maxlen and sum(self._gaps) <= 0:
                self._stage += 1
                self._gaps.clear()
                env.set_graphs(self._stages[self._stage].items)
        return {"stage": self._stage}


class _Curriculum(EpisodeHook):
    new_hook = _Stages
