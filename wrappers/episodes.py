"""One hook on the ends of episodes, for single and vector environments alike."""

from collections.abc import Callable
from typing import Any, TypeAlias

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper

from gym_gcp.graphs.graph import Graph
from gym_gcp.wrappers.observations import AnyEnv

Hook: TypeAlias = Callable[[Any, Graph, int | None, int], dict[str, Any]]
"""Takes the unwrapped environment, the graph, its colors unless it was left unfinished, and the steps that
colored nothing. Returns entries for ``info``."""


def on_episode_end(env: AnyEnv, hook: Hook) -> AnyEnv:
    return _VectorEpisodeHook(env, hook) if isinstance(env, VectorEnv) else _EpisodeHook(env, hook)


class _EpisodeHook(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    def __init__(self, env: gym.Env[Any, Any], hook: Hook) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, hook=hook)
        super().__init__(env)
        self._hook, self._steps = hook, 0

    def reset(self, **arguments: Any) -> Any:
        self._steps = 0
        return self.env.reset(**arguments)

    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._steps += 1
        if terminated or truncated:
            core: Any = self.unwrapped
            info = info | self._hook(core, core.graph, info.get("num_colors"), self._steps - core.num_colored)
        return observation, reward, terminated, truncated, info


class _VectorEpisodeHook(VectorWrapper):
    def __init__(self, env: VectorEnv[Any, Any, Any], hook: Hook) -> None:
        super().__init__(env)
        if env.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP or not hasattr(env.unwrapped, "num_colored"):
            raise ValueError("wrap the native vector environment in next-step or disabled mode, or each single one")
        self._hook, self._steps = hook, np.zeros(env.num_envs, np.int64)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        self._steps[(options or {}).get("reset_mask", ...)] = 0
        return self.env.reset(seed=seed, options=options)

    def step(self, actions: Any) -> Any:
        observation, rewards, terminated, truncated, info = self.env.step(actions)
        self._steps += 1
        core: Any = self.unwrapped
        for env in np.flatnonzero(terminated | truncated).tolist():
            colors = int(info["num_colors"][env]) if "num_colors" in info and info["_num_colors"][env] else None
            entries = self._hook(core, core.graph(env), colors, int(self._steps[env] - core.num_colored[env]))
            info = self.env.unwrapped._add_info(info, entries, env)
            self._steps[env] = -1  # the next step only resets it
        return observation, rewards, terminated, truncated, info
