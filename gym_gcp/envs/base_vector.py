"""The native vector form that all environments share, which ``gym.make_vec`` builds."""

import copy
import dataclasses
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from gym_gcp._utils.arrays import Array
from gym_gcp._utils.checks import check_integer
from gym_gcp.envs.base import MAX_STEPS, ColoringEnv, Observation, given_options, out_of_range
from gym_gcp.envs.batch import draw_graphs, episode_of, new_batch, store_graph
from gym_gcp.envs.compiling import Function, specialized
from gym_gcp.envs.copying import Memo, copy_object
from gym_gcp.envs.infos import Info, vector_info
from gym_gcp.envs.source import GIVEN, GraphSource, begin_stream
from gym_gcp.envs.states import enlarged, row_of, stacked
from gym_gcp.graphs.graph import Graph, trusted_graph

_VECTOR_ARGUMENTS = ("num_envs", "vectorization_mode", "autoreset_mode", "copy", "disable_env_checker")


class ColoringVectorEnv(VectorEnv[Observation, Array, Array]):
    """Many copies of an environment, which one compiled call steps. A subclass only names its ``single_class``.

    Copy i plays exactly as the single environment does with the seed ``seed + i``.

    Args:
        num_envs: The number of copies.
        autoreset_mode: When a finished episode is replaced, as in Gymnasium: an ``AutoresetMode``, or one of
            ``"NextStep"``, ``"SameStep"`` and ``"Disabled"``.
        copy: With ``False``, observations are read-only views, which the next call overwrites.
        max_episode_steps: Truncates each episode after this many steps, as ``gym.make`` does. It applies besides
            the environment's ``step_limit``. ``None`` and -1 set no such limit.
        disable_env_checker: Taken as in ``gym.make``, but it cannot be ``False``, since Gymnasium has no checker
            for vector environments.
        **arguments: Those of the single environment.

    Attributes:
        single_class: The class of the single environment.
        single: An environment of that class, which holds the settings of all copies and plays no episode.
        states: The states of all copies, with one leading axis on each array.
        seeds: The seed of each copy.

    Raises:
        ValueError: If an argument is out of range, or a graph is empty, has fixed colors or is over capacity.

    Example:
        >>> import gymnasium as gym
        >>> envs = gym.make_vec("gym_gcp:GraphColoring-OneWay-v0", num_envs=3, max_episode_steps=1)
        >>> observations, info = envs.reset(seed=0)
        >>> observations, rewards, terminated, truncated, info = envs.step([0, 1, 2])
        >>> truncated.tolist()
        [True, True, True]
    """

    single_class: ClassVar[type[ColoringEnv]]
    metadata = ColoringEnv.metadata

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        copy: bool = True,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,
        **arguments: Any,
    ) -> None:
        if disable_env_checker is False:
            raise ValueError('disable_env_checker=False checks single environments: add vectorization_mode="sync"')
        self.single = single = self.single_class(**arguments)
        self.num_envs = count = check_integer("num_envs", num_envs, 1, 1 << 24)
        self.autoreset_mode, self.copy, self.render_mode = AutoresetMode(autoreset_mode), copy, single.render_mode
        steps = MAX_STEPS if max_episode_steps in (None, -1) else max_episode_steps
        self._limits = int(single.num_actions), check_integer("max_episode_steps", steps, 1, MAX_STEPS)
        self.metadata = single.metadata | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space, self.single_action_space = single.observation_space, single.action_space
        self.observation_space = batch_space(single.observation_space, count)
        self.action_space = batch_space(single.action_space, count)
        edge_space, room = single.observation_space.spaces.get("edges"), single.source.likely_edges
        self._batch = new_batch(count, single.max_vertices, room, 0 if edge_space is None else edge_space.shape[0])
        self.states = stacked(single.new_state(room), count)
        self.seeds: list[int | None] = [None] * count
        self._generators: list[Any] = [None] * count
        self._viewers = [single.viewer_class(self.render_mode) for _ in range(count)] if self.render_mode else []
        self._started, self._any_waiting = False, False
        self._names, self._drawn_from = [""] * count, single.source
        self._machine_code: dict[Function, Function] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_machine_code": {}}

    def __deepcopy__(self, memo: Memo) -> Self:
        return copy_object(self, memo, [self.spec], _machine_code=self._machine_code.copy())

    def _run(self, kernel: Function, *arguments: Any) -> Any:
        """Call a kernel whose arguments have the same types each time, without finding them again."""
        if (code := self._machine_code.get(kernel)) is None:
            code = self._machine_code[kernel] = specialized(kernel, *arguments)
        return code(*arguments)

    @property
    def source(self) -> GraphSource:
        """Where the episodes get their graphs."""
        return self.single.source

    def set_graphs(self, graphs: Any) -> None:
        """Draw the later episodes of all copies from other graphs.

        Args:
            graphs: Anything that the constructor's ``graphs`` takes.

        Raises:
            ValueError: If the graphs are over the environment's capacity.

        Example:
            >>> import networkx as nx
            >>> from gym_gcp.envs import OneWayVectorEnv
            >>> envs = OneWayVectorEnv(2, graphs=nx.path_graph(3))
            >>> envs.set_graphs(nx.path_graph(2))
            >>> envs.reset(seed=0)[0]["action_mask"].tolist()
            [[1, 1, 0], [1, 1, 0]]
        """
        self.single.set_graphs(graphs)

    def graph(self, env: int) -> Graph:
        """Get the graph that one copy is playing.

        Args:
            env: The index of a copy.

        Returns:
            A copy of the graph under the same name, with its vertices numbered from 0.

        Example:
            >>> import networkx as nx
            >>> from gym_gcp.envs import OneWayVectorEnv
            >>> envs = OneWayVectorEnv(2, graphs=nx.path_graph(3))
            >>> _ = envs.reset(seed=0)
            >>> envs.graph(1).edges.tolist()
            [[0, 1], [1, 2]]
        """
        indptr = self._batch.indptr[env, : self._batch.size[env] + 1].copy()
        indices = self._batch.indices[env, : indptr[-1]].copy()
        return trusted_graph(indptr, indices, range(len(indptr) - 1), self._graph_name(env))

    def _graph_name(self, env: int) -> str:
        """A kernel cannot store a name, so that of a graph from the pool is looked up only when it is wanted."""
        batch = self._batch
        return self._drawn_from.name_of(batch.graph_index[env]) if batch.from_pool[env] else self._names[env]

    @property
    def num_colored(self) -> Array:
        """The number of vertices that have a color, in each environment."""
        counts: Array = (self.single.colors(self.states) >= 0).sum(-1, dtype=np.int32)
        return counts

    @property
    def invalid_actions(self) -> Array:
        """The number of invalid actions in each environment's current episode."""
        return self._batch.invalid_actions.copy()

    def action_masks(self) -> Array:
        """Say which actions are valid.

        Returns:
            A boolean array with a row for each copy, which is true for each valid action.

        Example:
            >>> import networkx as nx
            >>> from gym_gcp.envs import OneWayVectorEnv
            >>> envs = OneWayVectorEnv(2, graphs=nx.path_graph(3))
            >>> _ = envs.reset(seed=0)
            >>> envs.action_masks().shape
            (2, 3)
        """
        return self.single.observe(self.states)["action_mask"].astype(bool)

    def view(self, env: int) -> ColoringEnv:
        """Look at one copy as a single environment.

        Args:
            env: The index of a copy.

        Returns:
            An environment whose attributes hold until the next step. It cannot step.

        Example:
            >>> import networkx as nx
            >>> from gym_gcp.envs import OneWayVectorEnv
            >>> envs = OneWayVectorEnv(2, graphs=nx.path_graph(3))
            >>> _ = envs.reset(seed=0)
            >>> envs.view(0).num_colored
            0
        """
        single = copy.copy(self.single)
        single.spec = self.spec and _single_spec(self.spec)
        if self._viewers:
            single.viewer = self._viewers[env]
        if self._batch.size[env]:
            single.graph, single.state = self.graph(env), row_of(self.states, env)
            single.graph_index = int(self._batch.graph_index[env])
            single.np_random, single.invalid_actions = self._generators[env], int(self._batch.invalid_actions[env])
        return single

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        """Start new episodes.

        Args:
            seed: An integer, which gives copy i the seed ``seed + i``, or a list with a seed or ``None`` for each.
            options: ``"reset_mask"`` is a boolean array that picks the copies to reset. Every option of the single
                environment, such as ``"graph"``, is one value for all copies, or a list with a value or ``None``
                for each.

        Returns:
            The observations of all copies, and ``info``. It has each copy's ``graph_index``, as does the ``info`` of
            every step. ``_graph_index`` marks the copies whose episode has just begun.

        Raises:
            ValueError: If an option is unknown, a list has the wrong length, or a graph is over capacity.

        Example:
            >>> import networkx as nx
            >>> from gym_gcp.envs import OneWayVectorEnv
            >>> envs = OneWayVectorEnv(2, graphs=nx.path_graph(3))
            >>> observations, info = envs.reset(options={"graph": [None, nx.path_graph(2)]})
            >>> observations["action_mask"].tolist()
            [[1, 1, 1], [1, 1, 0]]
        """
        given = given_options(options, ("graph", "reset_mask", *self.single.reset_options))
        wanted = np.array(given.pop("reset_mask")) if "reset_mask" in given else np.ones(self.num_envs, np.bool_)
        if wanted.shape != (self.num_envs,) or wanted.dtype != np.bool_ or not (self._started or wanted.all()):
            raise ValueError(f"reset_mask must be {self.num_envs} booleans, and all true in the first reset")
        graphs = self._admit(given.pop("graph")) if "graph" in given else {}
        own_options = {name: self._for_each(name, value) for name, value in given.items()}
        if seed is not None or not self._started:
            self._seed(seed, wanted)
        drawn = self._restart(wanted, graphs, own_options)
        self._any_waiting = bool(np.count_nonzero(self._batch.waiting))
        return self._observe(self.copy), vector_info(self.single.step_info(self.states), wanted) | drawn

    def _for_each(self, name: str, value: Any) -> list[Any]:
        if isinstance(value, list) and len(value) != self.num_envs:
            raise ValueError(f"a list of {name}s needs one for each of {self.num_envs} environments, not {len(value)}")
        return value if isinstance(value, list) else [value] * self.num_envs

    def _admit(self, given: Any) -> dict[int, Graph]:
        if not isinstance(given, list):
            return dict.fromkeys(range(self.num_envs), self.source.admit(given))
        return {env: self.source.admit(g) for env, g in enumerate(self._for_each("graph", given)) if g is not None}

    def _seed(self, seed: Any, wanted: Array) -> None:
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(seed, seed + self.num_envs)
        for env, own in enumerate(self._for_each("seed", None if seed is None else list(seed))):
            if wanted[env] and (own is not None or self._generators[env] is None):
                self._generators[env], self.seeds[env] = seeding.np_random(None if own is None else int(own))
                self._batch.random[env, 1] = self._generators[env].bit_generator.random_raw()

    def _restart(self, wanted: Array, graphs: dict[int, Graph], options: dict[str, list[Any]]) -> Info:
        """Begin the ``wanted`` episodes, on the given ``graphs`` or else on drawn ones. Return which those are."""
        self._started = False  # stays so if a callable raises, or a graph or an option is refused
        single, source, drawn = self.single, self.source, wanted.copy()
        if source is not self._drawn_from:
            self._names, self._drawn_from = list(map(self._graph_name, range(self.num_envs))), source
            self._batch.from_pool[:] = False
        for env, graph in graphs.items():
            if wanted[env]:
                drawn[env] = False
                begin_stream(self._batch.random[env])
                self._store(env, GIVEN, graph)
        for env in self._run(draw_graphs, self._batch, source.pool, drawn, source.max_edges).tolist():
            self._store(env, *source.draw_indexed(self._generators[env], self._batch.random[env]))
        limits = single.step_limit or 0, single.steps_per_vertex
        self._run(single.kernels().start_all, self._batch, self.states, wanted, *limits)
        for env in np.flatnonzero(wanted).tolist() if options or self._viewers else ():
            state = row_of(self.states, env)
            if own := {name: values[env] for name, values in options.items() if values[env] is not None}:
                single.apply_options(episode_of(self._batch, env), state, own)
            if self._viewers:
                self._viewers[env].begin(self.graph(env), single.colors(state))
        self._started = True
        return self._graph_info(wanted)

    def _graph_info(self, begun: Array) -> Info:
        return {"graph_index": self._batch.graph_index.copy(), "_graph_index": begun}

    def _store(self, env: int, index: int, graph: Graph) -> None:
        if (missing := 2 * graph.num_edges - self._batch.indices.shape[1]) > 0:
            self.states = enlarged(self.states, self.single.new_state(graph.num_edges))
            self._batch = self._batch._replace(indices=np.pad(self._batch.indices, [(0, 0), (0, missing)]))
            self._machine_code.clear()
        store_graph(self._batch, env, graph.num_vertices, graph.edges)
        self._batch.graph_index[env], self._batch.from_pool[env], self._names[env] = index, False, graph.name

    def step(self, actions: Any) -> tuple[Observation, Array, Array, Array, Info]:
        """Carry out one action in each copy.

        Args:
            actions: One integer for each copy.

        Returns:
            The observations, the rewards, which episodes terminated, which were truncated, and ``info``.

        Raises:
            ValueError: If an action is outside the action space. No copy has then been stepped.
            gymnasium.error.ResetNeeded: If some copy has no episode to play.

        Example:
            >>> import networkx as nx
            >>> from gym_gcp.envs import OneWayVectorEnv
            >>> envs = OneWayVectorEnv(2, graphs=nx.path_graph(3))
            >>> _ = envs.reset(seed=0)
            >>> observations, rewards, terminated, truncated, info = envs.step([0, 1])
            >>> rewards.tolist()
            [0.5, 1.0]
        """
        count, mode, single = self.num_envs, self.autoreset_mode, self.single
        if not self._started or (self._any_waiting and mode is AutoresetMode.DISABLED):
            raise gym.error.ResetNeeded("call reset() before step()")
        given = np.asarray(actions)
        if given.shape != (count,) or given.dtype.kind not in "iu":
            raise ValueError(f"actions must be {count} integers, not {given.dtype} of shape {given.shape}")
        outcome = rewards, terminated, truncated = np.zeros(count), np.zeros(count, np.bool_), np.zeros(count, np.bool_)
        penalty, step_all = float(single.invalid_action_penalty), single.kernels().step_all
        num_ended = self._run(
            step_all, self._batch, self.states, given.astype(np.int64), self._limits, penalty, outcome
        )
        if num_ended < 0:
            raise out_of_range(given[-1 - num_ended].item(), single.num_actions)
        for env in np.flatnonzero(~self._batch.waiting).tolist() if self._viewers else ():
            self._viewers[env].follow(single.colors(row_of(self.states, env)))
        info = self._end_episodes(terminated, terminated | truncated) if num_ended or self._any_waiting else {}
        if "graph_index" not in info:  # TorchRL expects every step to have the keys that reset had
            info |= self._graph_info(np.zeros(count, np.bool_))
        if entries := single.step_info(self.states):
            info |= vector_info(entries, np.ones(count, np.bool_))
        return self._observe(self.copy), rewards, terminated, truncated, info

    def _end_episodes(self, terminated: Array, ended: Array) -> Info:
        """Return the ``info`` of the episodes that just ended, and begin those that the autoreset mode asks for."""
        info = self._final_info(terminated) if np.count_nonzero(terminated) else {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP:
            info = self._same_step_info(ended, vector_info(self.single.step_info(self.states), ended) | info)
            return info | self._restart(ended, {}, {})
        if self._any_waiting:
            info |= self._restart(self._batch.waiting.copy(), {}, {})
        self._batch.waiting[:], self._any_waiting = ended, bool(np.count_nonzero(ended))
        return info

    def _final_info(self, terminated: Array) -> Info:
        single, states = self.single, self.states
        succeeded = terminated & single.succeeded(states)
        return (
            vector_info(single.final_info(states), terminated)
            | vector_info({"num_colors": single.count_colors(states).astype(np.int64)}, succeeded)
            | vector_info({"coloring": single.colors(states).astype(np.int32)}, succeeded, blank=-1)
        )

    def _same_step_info(self, ended: Array, final_info: Info) -> Info:
        parts = {key: value[ended] for key, value in self._observe(False).items()}
        final = np.full(self.num_envs, None)
        final[ended] = [dict(zip(parts, row, strict=True)) for row in zip(*parts.values(), strict=True)]
        return {"final_obs": final, "_final_obs": ended.copy(), "final_info": final_info, "_final_info": ended.copy()}

    def _observe(self, copied: bool) -> Observation:
        parts = self.single.observe(self.states)
        if self._batch.edges.shape[1]:
            parts["edges"] = self._batch.edges
        return {key: part.copy() if copied else _read_only(part) for key, part in parts.items()}

    def render(self) -> Any:
        """Return a tuple with what each copy renders, or ``None`` without a ``render_mode``."""
        return tuple(viewer.render() for viewer in self._viewers) or None

    def close_extras(self, **_: Any) -> None:
        """Close the windows, if there are any."""
        for viewer in getattr(self, "_viewers", ()):
            viewer.close()


def _read_only(array: Array) -> Array:
    view = array.view()
    view.setflags(write=False)
    return view


def _single_spec(spec: EnvSpec) -> EnvSpec:
    arguments = {name: value for name, value in spec.kwargs.items() if name not in _VECTOR_ARGUMENTS}
    steps = arguments.pop("max_episode_steps", None)
    return dataclasses.replace(spec, kwargs=arguments, max_episode_steps=None if steps == -1 else steps)
