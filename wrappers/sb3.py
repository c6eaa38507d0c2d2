"""The native vector environment as a Stable-Baselines3 ``VecEnv``."""

import inspect
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from stable_baselines3.common.vec_env import VecEnv, VecMonitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from gym_gcp._utils.arrays import Array
from gym_gcp.envs.base import given_options
from gym_gcp.envs.base_vector import ColoringVectorEnv
from gym_gcp.envs.infos import Info, copy_row, split_info

_EPISODE_ATTRIBUTES = ("graph", "graph_index", "state", "invalid_actions", "np_random", "np_random_seed", "viewer")
_FIXED_ATTRIBUTES = ("observation_space", "action_space", "num_actions", "render_mode", "spec")


class SB3VecEnv(VecEnv):
    """Make a native vector environment look like a Stable-Baselines3 ``VecEnv``. `make_sb3_vec` builds one for you.

    It resets finished episodes itself, so that wrappers see their last observations too, and keeps the ``info`` of
    each copy's latest reset, with its ``graph_index``, in ``reset_infos``. ``get_attr`` and
    ``env_method`` answer for each copy, as SB3's ``DummyVecEnv`` does for each single environment. The copies share
    one set of settings, so a change to a setting, such as ``env_method("set_graphs", ...)``, must be for all of them.

    Args:
        envs: The result of ``gym.make_vec(..., autoreset_mode="Disabled")``, with any Gymnasium vector wrappers.

    Raises:
        ValueError: If ``envs`` is not native, has another autoreset mode, or has ``copy=False``.

    Example:
        >>> import gymnasium as gym
        >>> envs = SB3VecEnv(gym.make_vec("gym_gcp:GraphColoring-OneWay-v0", 2, autoreset_mode="Disabled"))
        >>> envs.get_attr("action_space")
        [Discrete(40), Discrete(40)]
    """

    def __init__(self, envs: VectorEnv[Any, Any, Any]) -> None:
        core = envs.unwrapped
        if not (isinstance(core, ColoringVectorEnv) and core.autoreset_mode is AutoresetMode.DISABLED and core.copy):
            raise ValueError('make the native vector environment with autoreset_mode="Disabled" and without copy=False')
        self.envs, self._core, self._wrappers = envs, core, list(_wrappers_of(envs))
        self._added: list[dict[str, Any]] = [{} for _ in range(envs.num_envs)]  # by `set_attr`, under new names
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self.metadata["render_fps"] = envs.metadata["render_fps"]

    def reset(self) -> Any:
        observation, self.reset_infos = self._reset(np.ones(self.num_envs, np.bool_), self._seeds, self._options)
        self._reset_seeds()
        self._reset_options()
        return observation

    def _reset(self, wanted: Array, seeds: Any, options: list[Any]) -> tuple[Any, list[Info]]:
        """``seeds`` and ``options`` are in SB3's form, with an item for each copy."""
        given = [given_options(own, ("graph", *self._core.single.reset_options)) for own in options]
        by_name = {name: [own.get(name) for own in given] for name in set().union(*given)}
        observation, info = self.envs.reset(seed=seeds, options=by_name | {"reset_mask": wanted})
        infos: list[Info] = [{} for _ in range(self.num_envs)]
        split_info(info, infos)
        return observation, infos

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observation, rewards, terminated, truncated, info = self.envs.step(self._actions)
        dones = terminated | truncated
        infos: list[Info] = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
        split_info(info, infos)
        if ended := dones.nonzero()[0].tolist():
            for env in ended:
                infos[env]["TimeLimit.truncated"] = not terminated[env]
                infos[env]["terminal_observation"], self.reset_infos[env] = copy_row(observation, env), {}
            observation, info = self.envs.reset(options={"reset_mask": dones})
            split_info(info, self.reset_infos)
        return observation, rewards.astype(np.float32), dones, infos

    def close(self) -> None:
        self.envs.close()

    def get_images(self) -> Any:
        return self.envs.render()

    def _chosen(self, indices: VecEnvIndices) -> list[int]:
        everyone = list(range(self.num_envs))
        return everyone if indices is None else [everyone[env] for env in self._get_indices(indices)]

    def _wrapper_with(self, name: str) -> VectorWrapper | None:
        """Return the outermost vector wrapper that has this attribute, unless every wrapper has it."""
        for wrapper in self._wrappers:
            if hasattr(wrapper, name) and not hasattr(VectorWrapper, name):
                return wrapper
        return None

    def _attribute(self, name: str, env: int) -> Any:
        if name in self._added[env]:
            return self._added[env][name]
        if name in ("observation_space", "action_space", "render_mode"):
            return getattr(self.envs, name if name == "render_mode" else f"single_{name}")
        if name == "np_random_seed":
            return self._core.seeds[env]
        value = getattr(self._wrapper_with(name) or self._core.view(env), name)
        return partial(self._call_one, name, env) if inspect.ismethod(value) else value

    def _call_one(self, name: str, env: int, /, *arguments: Any, **keywords: Any) -> Any:
        return self.env_method(name, *arguments, indices=[env], **keywords)[0]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Read an attribute, as each copy would have it as a single environment.

        Args:
            attr_name: The attribute's name.
            indices: The copies to ask. By default, all of them.

        Returns:
            Its value for each chosen copy.

        Raises:
            AttributeError: If there is no such attribute.
        """
        return [self._attribute(attr_name, env) for env in self._chosen(indices)]

    def has_attr(self, attr_name: str) -> bool:
        return all(self._has(attr_name, env) for env in range(self.num_envs))

    def _has(self, name: str, env: int) -> bool:
        return name in self._added[env] or hasattr(self._wrapper_with(name) or self._core.view(env), name)

    def _check_all(self, name: str, chosen: list[int]) -> None:
        if len(set(chosen)) != self.num_envs:
            raise ValueError(f"the environments are one object, so {name} cannot apply to only some of them")

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Change a setting of all copies, or attach a new attribute to some.

        Args:
            attr_name: The attribute's name.
            value: Its new value.
            indices: The copies to change. By default, all of them.

        Raises:
            ValueError: If the attribute is fixed, belongs to an episode, or is a setting and some copies are left out.
        """
        if attr_name in _EPISODE_ATTRIBUTES + _FIXED_ATTRIBUTES:
            raise ValueError(f"{attr_name} cannot be set: use the constructor's arguments, seed() or set_options()")
        owner, chosen = self._wrapper_with(attr_name) or self._core.single, self._chosen(indices)
        if attr_name in dir(owner):
            self._check_all(attr_name, chosen)
            setattr(owner, attr_name, value)
        else:
            for env in chosen:
                self._added[env][attr_name] = value

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        """Call a method, as each copy would have it as a single environment.

        Args:
            method_name: The method's name.
            *args: The method's positional arguments.
            indices: The copies to ask. By default, all of them.
            **kwargs: The method's keyword arguments.

        Returns:
            The result for each chosen copy.

        Raises:
            ValueError: If the method is ``step``, or changes a setting and some copies are left out.
        """
        chosen = self._chosen(indices)
        if method_name == "action_masks":  # MaskablePPO asks at every step
            masks = (self._wrapper_with(method_name) or self._core).action_masks(*args, **kwargs)  # type: ignore[union-attr]
            return [masks[env] for env in chosen]
        if method_name == "step":
            raise ValueError("the environments step together: call step() on the VecEnv")
        of_every_env: dict[str, Callable[..., list[Any]]] = {
            "get_wrapper_attr": self._get_wrapper_attr,
            "has_wrapper_attr": self._has_wrapper_attr,
            "set_wrapper_attr": self._set_wrapper_attr,
            "reset": self._reset_chosen,
        }
        if method_name in of_every_env:
            return of_every_env[method_name](chosen, *args, **kwargs)
        if (wrapper := self._wrapper_with(method_name)) or method_name in ("set_graphs", "close"):
            self._check_all(method_name, chosen)
            return [getattr(wrapper or self._core, method_name)(*args, **kwargs)] * len(chosen)
        return self._call_views(method_name, chosen, args, kwargs)

    def _call_views(self, name: str, chosen: list[int], arguments: tuple[Any, ...], keywords: Info) -> list[Any]:
        """Call a method of each single environment, and keep the settings that it changes."""
        results: list[Any] = []
        changes: dict[str, Any] = {}
        for env in chosen:
            view = self._core.view(env)
            before = vars(view).copy()
            method = self._added[env][name] if name in self._added[env] else getattr(view, name)
            results.append(method(*arguments, **keywords))
            changes |= {key: new for key, new in vars(view).items() if key not in before or before[key] is not new}
        if changes:
            self._check_all(name, chosen)
            vars(self._core.single).update(changes)
        return results

    def _get_wrapper_attr(self, chosen: list[int], name: str) -> list[Any]:
        return self.get_attr(name, chosen)

    def _has_wrapper_attr(self, chosen: list[int], name: str) -> list[Any]:
        return [self._has(name, env) for env in chosen]

    def _set_wrapper_attr(self, chosen: list[int], name: str, value: Any, *, force: bool = True) -> list[Any]:
        if changed := [env for env in chosen if force or self._has(name, env)]:
            self.set_attr(name, value, changed)
        return [env in changed for env in chosen]

    def _reset_chosen(self, chosen: list[int], *, seed: int | None = None, options: Any = None) -> list[Any]:
        count = self.num_envs
        observation, infos = self._reset(np.isin(np.arange(count), chosen), [seed] * count, [options] * count)
        return [(copy_row(observation, env), infos[env]) for env in chosen]

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [any(isinstance(wrapper, wrapper_class) for wrapper in self._wrappers)] * len(self._chosen(indices))


def _wrappers_of(envs: VectorEnv[Any, Any, Any]) -> Iterator[VectorWrapper]:
    while isinstance(envs, VectorWrapper):
        yield envs
        envs = envs.env


def make_sb3_vec(
    env_id: str = "GraphColoring-OneWay-v0", num_envs: int = 1, wrappers: Any = (), **kwargs: Any
) -> VecEnv:
    """Make many copies of an environment for Stable-Baselines3, which one compiled call steps.

    Args:
        env_id: The id of a registered environment.
        num_envs: The number of copies.
        wrappers: Functions that wrap a Gymnasium vector environment, such as `flat_box`. They apply in order.
        **kwargs: Arguments for the environment, and ``max_episode_steps``.

    Returns:
        An `SB3VecEnv` inside SB3's ``VecMonitor``, which records the returns and lengths of episodes.

    Raises:
        ValueError: If the environment refuses an argument.

    Example:
        >>> envs = make_sb3_vec("GraphColoring-OneWay-v0", num_envs=4, graphs="er:n=10,p=0.3")
        >>> envs.reset()["vertices"].shape
        (4, 10, 6)
    """
    envs = gym.make_vec(env_id, num_envs, autoreset_mode=AutoresetMode.DISABLED, **kwargs)
    for wrapper in wrappers:
        envs = wrapper(envs)
    return VecMonitor(SB3VecEnv(envs))
