"""One hook on the ends of episodes, for single and vector environments alike."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper

from gym_gcp.envs.base_vector import ColoringVectorEnv
from gym_gcp.envs.copying import Memo, copy_object
from gym_gcp.envs.infos import Info
from gym_gcp.graphs.graph import Graph

type Hook = Callable[[Any, Graph, int | None, int], Info]
"""Takes the unwrapped environment, the graph, its colors unless it was left unfinished, and the number of invalid
actions. Returns numbers for ``info``."""


class EpisodeHook(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Calls a hook at the end of each episode.

    It records the hook's arguments and not the hook, so that each environment made from its spec starts afresh.

    Attributes:
        new_hook: Makes the hook from the unwrapped environment and the arguments. A subclass sets it.
    """

    new_hook: ClassVar[Callable[..., Hook]]

    def __init__(self, env: gym.Env[Any, Any], **arguments: Any) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, **arguments)
        super().__init__(env)
        self._hook = type(self).new_hook(env.unwrapped, **arguments)

    def __deepcopy__(self, memo: Memo) -> Self:
        # Both only record how the environment was made, which may take long lists of graphs.
        return copy_object(self, memo, [vars(self).get("_saved_kwargs"), vars(self).get("_cached_spec")])

    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, info = self.env.step(action)
        if terminated or truncated:
            core: Any = self.unwrapped
            info = info | self._hook(core, core.graph, info.get("num_colors"), core.invalid_actions)
        return observation, reward, terminated, truncated, info


def on_episode_end[AnyEnv: (gym.Env[Any, Any], VectorEnv[Any, Any, Any])](
    env: AnyEnv, wrapper: type[EpisodeHook], **arguments: Any
) -> AnyEnv:
    """Wrap a single environment in ``wrapper``, or a vector one in the same hook."""
    if not isinstance(env, VectorEnv):
        return wrapper(env, **arguments)
    if env.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP or not isinstance(env.unwrapped, ColoringVectorEnv):
        raise ValueError("wrap the native vector environment in next-step or disabled mode, or each single one")
    return _VectorEpisodeHook(env, wrapper.new_hook(env.unwrapped, **arguments))


class _VectorEpisodeHook(VectorWrapper):
    def __init__(self, env: VectorEnv[Any, Any, Any], hook: Hook) -> None:
        super().__init__(env)
        self._hook = hook

    def step(self, actions: Any) -> Any:
        observation, rewards, terminated, truncated, info = self.env.step(actions)
        core: Any = self.unwrapped
        ended, invalid_actions, added = terminated | truncated, core.invalid_actions, {}
        for env in np.flatnonzero(ended).tolist():
            colors = int(info["num_colors"][env]) if "num_colors" in info and info["_num_colors"][env] else None
            for key, value in self._hook(core, core.graph(env), colors, int(invalid_actions[env])).items():
                if key not in added:
                    added[key], added[f"_{key}"] = np.zeros(self.num_envs, type(value)), ended.copy()
                added[key][env] = value
        return observation, rewards, terminated, truncated, info | added
