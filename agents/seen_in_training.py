"""Recording in a model's notes the graphs that its environments are given."""

from typing import Any

from stable_baselines3.common.vec_env import VecEnv

from gym_gcp.graphs.graph import Graph
from gym_gcp.graphs.seen import SeenGraphs, graph_digest


class TrainingRecord:
    """Records every graph that the environments list, and each played one that came from a function or from ``reset``.

    A spec's graphs are left out, since it never runs out of fresh ones.
    """

    def __init__(self, notes: dict[str, Any], envs: VecEnv) -> None:
        self._seen, self._envs, self._listed = SeenGraphs(notes, "train"), envs, frozenset[str]()
        self._is_ours = envs.has_attr("graph_origins")
        for origins in envs.get_attr("graph_origins") if self._is_ours else ():
            self._add_listed(origins.listed)

    def begin_episode(self, env: int, graph: Graph) -> None:
        """Ask the environment again if the graph is new, since a curriculum may have changed its list."""
        if self._is_ours and (digest := graph_digest(graph)) not in self._seen:
            [origins] = self._envs.get_attr("graph_origins", [env])
            self._add_listed(origins.listed)
            if origins.plays_others:
                self._seen.add([digest])

    def _add_listed(self, listed: frozenset[str]) -> None:
        if listed is not self._listed:
            self._seen.add(listed)
            self._listed = listed
