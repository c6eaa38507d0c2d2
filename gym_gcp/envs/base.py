"""What all environments share: graph supply, capacity, seeds, resets, invalid actions and episode ends."""

import math
import operator
from collections.abc import Collection, Mapping
from typing import Any, ClassVar, Self

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from gym_gcp._utils.arrays import Array
from gym_gcp._utils.checks import check_choice, check_flag, check_integer, check_number
from gym_gcp.envs.batch import Episode
from gym_gcp.envs.compiling import Kernels, compile_rules, specialized
from gym_gcp.envs.copying import Memo, copy_object
from gym_gcp.envs.infos import Info, single_info
from gym_gcp.envs.source import GIVEN, GraphSource, Origins, begin_stream
from gym_gcp.envs.viewer import FRAMES_PER_SECOND, RENDER_MODES, Viewer
from gym_gcp.graphs.graph import Graph, write_edges

type Observation = dict[str, Array]
type StepResult = tuple[Observation, float, bool, bool, Info]

DEFAULT_GRAPHS = "er:n=40,p=0.15"
MAX_STEPS = 1 << 62


def out_of_range(action: Any, num_actions: int) -> ValueError:
    """Return the error for an action outside the action space."""
    return ValueError(f"action {action!r} is out of range: it must be an integer from 0 to {num_actions - 1}")


def given_options(options: Any, known: Collection[str]) -> dict[str, Any]:
    """Return the options of ``reset`` that are not ``None``, and refuse any whose name is not ``known``."""
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise ValueError(f"options must be a dict, not a {type(options).__name__}")
    for name in options:
        check_choice("reset option", name, known)
    return {name: value for name, value in options.items() if value is not None}


class ColoringEnv(gym.Env[Observation, Any]):
    """The base class of the environments. A subclass gives the rules of one episode, and inherits all the rest.

    A subclass calls `set_spaces` in its constructor, and implements `new_state`, `start`, `play`, `observe`,
    `colors` and `count_vertices`. It may override the other methods that take a state or an observation. Those
    methods also serve the vector form, whose arrays have one more leading axis, so they index from the end, as in
    ``state.vertices[..., 0]``.

    Args:
        graphs: A generator's spec, a graph, a file, a folder, a glob pattern, a `GraphSet`, a function of a NumPy
            generator, or a list of these. Each episode picks one spec, graph or function uniformly.
        max_vertices: The most vertices that a graph may have. By default, what ``graphs`` needs.
        max_edges: The most edges that a graph may have. By default, what ``graphs`` needs.
        edges: Whether the observation has the key ``edges``.
        invalid_action_penalty: The reward for an invalid action. It is at most 0.
        step_limit: The steps after which an episode is truncated. By default, ``steps_per_vertex`` for each vertex.
        render_mode: ``"ansi"``, ``"rgb_array"``, ``"human"`` or ``None``.

    Attributes:
        graph: The graph of the current episode.
        graph_index: The position in ``graphs`` of the item that this graph came from, as in the ``info`` of `reset`.
        state: The state of the current episode, in the form that `new_state` returns.
        invalid_actions: The number of invalid actions in the current episode.
        vertex_keys: The keys of `observe` that have a row, or an equal run of entries, for each vertex.
        graph_keys: The other keys of `observe`.
        scaled_keys: The keys that `scale` brings into the range from 0 to 1.
        reset_options: The names of the options of `reset`, besides ``graph``, which go to `apply_options`.
        steps_per_vertex: The default step limit, for each vertex of the episode's graph.
        viewer_class: The class that renders an episode.

    Raises:
        ValueError: If an argument is out of range, or a graph is empty, has fixed colors or is over capacity.

    Example:
        >>> import gymnasium as gym
        >>> isinstance(gym.make("gym_gcp:GraphColoring-OneWay-v0"), ColoringEnv)
        True
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": FRAMES_PER_SECOND}  # noqa: RUF012
    vertex_keys: ClassVar[tuple[str, ...]] = ("vertices", "action_mask")
    graph_keys: ClassVar[tuple[str, ...]] = ()
    scaled_keys: ClassVar[tuple[str, ...]] = ("vertices",)
    reset_options: ClassVar[tuple[str, ...]] = ()
    steps_per_vertex: ClassVar[int] = 4
    viewer_class: ClassVar[type[Viewer]] = Viewer
    observation_space: Any
    graph: Graph
    graph_index: int
    state: Any

    def __init__(
        self,
        graphs: Any = DEFAULT_GRAPHS,
        *,
        max_vertices: int | None = None,
        max_edges: int | None = None,
        edges: bool = True,
        invalid_action_penalty: float = -1.0,
        step_limit: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        self.source = GraphSource(graphs, max_vertices, max_edges, needs_edge_capacity=check_flag("edges", edges))
        self.invalid_action_penalty = check_number("invalid_action_penalty", invalid_action_penalty, -math.inf, 0)
        self.step_limit = None if step_limit is None else check_integer("step_limit", step_limit, 1, MAX_STEPS)
        self.render_mode, self.invalid_actions = render_mode, 0
        self.viewer = None if render_mode is None else self.viewer_class(render_mode)
        self._edges = np.empty((max(self.source.max_edges, 1), 2), np.int32) if edges else None
        self._random = np.zeros(2, np.uint64)
        self._seeded_by: np.random.Generator | None = None
        self._room = -1  # the most edges that the state has room for
        self._open_actions = 0  # none until a reset succeeds, so that one comparison checks both

    # What a subclass must implement.

    def new_state(self, max_edges: int) -> Any:
        """Return a named tuple with everything that `start` and `play` need.

        Its arrays belong to one episode. They are zeros of at least one dimension, and later episodes reuse them.
        Numbers and flags in it are settings that never change.

        Args:
            max_edges: The most edges that the state must serve. A new state is made when a larger graph comes.
        """
        raise NotImplementedError

    @staticmethod
    def start(episode: Episode, state: Any) -> None:
        """Write the beginning of an episode over whatever an earlier one left in the state. Numba compiles this.

        Args:
            episode: The graph and the random numbers.
            state: One episode's state.
        """
        raise NotImplementedError

    @staticmethod
    def play(episode: Episode, state: Any, action: int) -> tuple[float, bool, bool]:
        """Carry out one action. Numba compiles this.

        Args:
            episode: The graph and the random numbers.
            state: One episode's state.
            action: An action within the action space.

        Returns:
            The reward, whether the action was valid, and whether the episode has terminated. The reward of an
            invalid action is replaced by ``invalid_action_penalty``.
        """
        raise NotImplementedError

    def observe(self, state: Any) -> Observation:
        """Describe a state to the agent.

        Args:
            state: One episode's state, or the states of a vector environment.

        Returns:
            A new dict with ``vertices``, ``action_mask`` and the environment's own keys, but not ``edges``. The arrays
            may be those of the state, since they are copied before anyone else sees them.
        """
        raise NotImplementedError

    def colors(self, state: Any) -> Array:
        """Read the colors out of a state.

        Args:
            state: One episode's state, or the states of a vector environment.

        Returns:
            The color of each of the ``max_vertices`` rows, with -1 for an uncolored vertex or padding.
        """
        raise NotImplementedError

    @staticmethod
    def count_vertices(observation: Any) -> Any:
        """Tell a graph's vertices from its padding.

        Args:
            observation: A batch of observations, which `to_pyg` passes as torch tensors.

        Returns:
            The number of vertices of each graph.
        """
        raise NotImplementedError

    # What a subclass may override.

    def apply_options(self, episode: Episode, state: Any, options: dict[str, Any]) -> None:
        """Check the options of `reset`, and change one episode's state by them. It runs after `start`.

        Args:
            episode: The graph and the random numbers.
            state: One episode's state.
            options: Those of the ``reset_options`` that were given, by name.

        Raises:
            ValueError: If an option has a value that the environment cannot use.
        """
        raise NotImplementedError

    def step_info(self, state: Any) -> Info:
        """Add to the ``info`` of every reset and step.

        Args:
            state: One episode's state, or the states of a vector environment.

        Returns:
            A new dict of entries. By default it is empty.
        """
        return {}

    def final_info(self, state: Any) -> Info:
        """Add to the ``info`` of a step that terminates an episode.

        Args:
            state: One episode's state, or the states of a vector environment.

        Returns:
            A dict of entries. By default it is empty.
        """
        return {}

    def succeeded(self, state: Any) -> Any:
        """Judge a terminated episode. Only a success gets ``num_colors`` and ``coloring`` in its last ``info``.

        Args:
            state: One episode's state, or the states of a vector environment.

        Returns:
            Whether the episode has a complete, proper coloring. By default every one has.
        """
        return True

    def count_colors(self, state: Any) -> Any:
        """Count the different colors in use.

        Args:
            state: One episode's state, or the states of a vector environment.

        Returns:
            The count, for each episode.
        """
        return np.count_nonzero(np.diff(np.sort(self.colors(state)), prepend=-1), axis=-1)

    @staticmethod
    def acted_vertex(state: Any, action: int) -> int:
        """Say whose neighbors `play` will read, so that a vector step can fetch them early. Numba compiles this.

        Args:
            state: One episode's state.
            action: An action within the action space.

        Returns:
            A vertex from 0 to ``max_vertices``. It affects only speed.
        """
        return 0

    @classmethod
    def scale(cls, observation: Observation, parts: Mapping[str, Any]) -> Observation:
        """Scale an observation for `scale_attributes`. By default, the bounds of each key's space become 0 and 1.

        Args:
            observation: One observation, or a batch of them.
            parts: The space of each key of one observation.

        Returns:
            The ``scaled_keys``, as float32 from 0 to 1.

        Raises:
            ValueError: If a space has no bounds.
        """
        scaled = {}
        for key in cls.scaled_keys:
            low, high = parts[key].low, parts[key].high
            if not parts[key].is_bounded():
                raise ValueError(f"the space of {key!r} has no bounds to scale by: give it some, or override scale()")
            scaled[key] = ((observation[key] - low) / np.where(high > low, high - low, 1)).astype(np.float32)
        return scaled

    # What all environments share.

    def set_spaces(self, num_actions: int, **parts: gym.Space[Any]) -> None:
        """Define the action space and the observation space. A subclass calls this in its constructor.

        Args:
            num_actions: The size of the discrete action space.
            **parts: The space of each key of `observe`, except ``action_mask``.

        Raises:
            ValueError: If these are not the keys that ``vertex_keys`` and ``graph_keys`` list.
        """
        if (keys := {"action_mask", *parts}) != {*self.vertex_keys, *self.graph_keys}:
            raise ValueError(f"vertex_keys and graph_keys must together list {', '.join(sorted(keys))}")
        self.num_actions, self.action_space = num_actions, spaces.Discrete(num_actions)
        if self._edges is not None:
            parts["edges"] = spaces.Box(-1, self.max_vertices - 1, self._edges.shape, np.int32)
        self.observation_space = spaces.Dict(parts | {"action_mask": spaces.MultiBinary(num_actions)})

    @classmethod
    def kernels(cls) -> Kernels:
        """Return the compiled forms of `start` and `play`."""
        return compile_rules(cls.start, cls.play, cls.acted_vertex)

    def env_class(self) -> type[ColoringEnv]:
        """Return this class, so that a wrapper can ask for it even if the environment is in another process."""
        return type(self)

    def capacity(self) -> dict[str, Any]:
        """Return the arguments that give another environment of this class observations of the same shape."""
        return {"max_vertices": self.max_vertices, "max_edges": self.source.max_edges, "edges": self._edges is not None}

    @property
    def max_vertices(self) -> int:
        """The most vertices that a graph may have, which is the number of rows of ``vertices``."""
        return self.source.max_vertices

    @property
    def graph_origins(self) -> Origins:
        """Digests of the graphs in ``graphs``, from which a model records what it was trained on."""
        return self.source.origins(getattr(self, "graph_index", None))

    @property
    def num_colored(self) -> int:
        """The number of vertices that have a color."""
        return int(np.count_nonzero(self.colors(self.state) >= 0))

    def action_masks(self) -> Array:
        """Say which actions are valid, under the name that MaskablePPO asks for.

        Returns:
            A boolean array that is true for each valid action.

        Example:
            >>> import networkx as nx
            >>> from gym_gcp.envs import OneWayEnv
            >>> env = OneWayEnv(nx.path_graph(3))
            >>> _ = env.reset(seed=0)
            >>> _ = env.step(1)
            >>> env.action_masks().tolist()
            [True, False, True]
        """
        return self.observe(self.state)["action_mask"].astype(bool)

    def set_graphs(self, graphs: Any) -> None:
        """Draw later episodes from other graphs.

        Args:
            graphs: Anything that the constructor's ``graphs`` takes.

        Raises:
            ValueError: If the graphs are over the environment's capacity.

        Example:
            >>> import networkx as nx
            >>> from gym_gcp.envs import OneWayEnv
            >>> env = OneWayEnv(nx.path_graph(3))
            >>> env.set_graphs(nx.path_graph(2))
            >>> _ = env.reset(seed=0)
            >>> env.graph.num_vertices
            2
        """
        self.source = self.source.replaced(graphs)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Info]:
        """Start an episode.

        Args:
            seed: A seed for this episode and the following ones.
            options: ``"graph"`` is a graph to play in place of the next one from ``graphs``. An environment lists
                any other options that it takes in ``reset_options``.

        Returns:
            The first observation, and ``info``. Its ``graph_index`` is the position in ``graphs`` of the item that
            was drawn, where each graph of a file, folder or set counts as one item. It is -1 with ``"graph"``.

        Raises:
            ValueError: If an option is unknown, or the graph is over capacity.

        Example:
            >>> import networkx as nx
            >>> from gym_gcp.envs import OneWayEnv
            >>> env = OneWayEnv(nx.path_graph(3))
            >>> observation, info = env.reset(options={"graph": nx.path_graph(2)})
            >>> observation["action_mask"].tolist()
            [1, 1, 0]
        """
        given = given_options(options, ("graph", *self.reset_options))
        graph = self.source.admit(given.pop("graph")) if "graph" in given else None
        super().reset(seed=seed)
        if self._seeded_by is not self.np_random:
            self._seeded_by = self.np_random
            self._random[1] = self.np_random.bit_generator.random_raw()
        begin_stream(self._random)
        index, graph = self.source.draw_indexed(self.np_random, self._random) if graph is None else (GIVEN, graph)
        self.graph_index = index
        self._begin(graph, given)
        if self.viewer:
            self.viewer.begin(self.graph, self.colors(self.state))
        info = self.step_info(self.state)
        if info:
            info = single_info(info)
        info["graph_index"] = index
        return self._observe(), info

    def _begin(self, graph: Graph, options: dict[str, Any]) -> None:
        self._open_actions, self.graph, self.invalid_actions = 0, graph, 0
        indptr, indices = np.ascontiguousarray(graph.indptr, np.int64), np.ascontiguousarray(graph.indices, np.int32)
        self._episode = Episode(indptr, indices, self._random)
        if graph.num_edges > self._room:
            self.state = self.new_state(graph.num_edges)
            self._specialize()
            self._room = graph.num_edges
        self._start(self._episode, self.state)
        if options:
            self.apply_options(self._episode, self.state, options)
        if self._edges is not None:
            write_edges(indptr, indices, self._edges)
        self._steps_left = self.step_limit or self.steps_per_vertex * graph.num_vertices
        self._open_actions = self.num_actions

    def step(self, action: Any) -> StepResult:
        """Carry out one action.

        Args:
            action: An integer from the action space.

        Returns:
            The observation, the reward, whether the episode terminated, whether it was truncated, and ``info``.

        Raises:
            ValueError: If the action is outside the action space.
            gymnasium.error.ResetNeeded: If no episode has been started.

        Example:
            >>> import networkx as nx
            >>> from gym_gcp.envs import OneWayEnv
            >>> env = OneWayEnv(nx.path_graph(3))
            >>> _ = env.reset(seed=0)
            >>> [env.step(vertex)[2] for vertex in range(3)]
            [False, False, True]
        """
        try:
            index = operator.index(action)
        except TypeError:
            index = -1
        if not 0 <= index < self._open_actions:
            if not self._open_actions:
                raise gym.error.ResetNeeded("call reset() before step()")
            raise out_of_range(action, self.num_actions)
        state = self.state
        reward, valid, terminated = self._play(self._episode, state, index)
        if not valid:
            reward = self.invalid_action_penalty
            self.invalid_actions += 1
        self._steps_left -= 1
        if self.viewer:
            self.viewer.follow(self.colors(state))
        info = self.step_info(state)
        if not terminated:
            return self._observe(), reward, False, self._steps_left <= 0, single_info(info) if info else info
        if entries := info | self.final_info(state):
            info = single_info(entries)
        if self.succeeded(state):
            # Padded like the observation: libraries stack the infos of graphs of different sizes.
            info.update(num_colors=int(self.count_colors(state)), coloring=self.colors(state).astype(np.int32))
        return self._observe(), reward, True, False, info

    def _observe(self) -> Observation:
        observation = self.observe(self.state)
        for key in observation:
            observation[key] = observation[key].copy()
        if self._edges is not None:
            observation["edges"] = self._edges.copy()
        return observation

    def render(self) -> Any:
        """Show the current state, as ``render_mode`` says.

        Returns:
            Text for ``"ansi"``, an RGB array for ``"rgb_array"``, and otherwise ``None``.

        Raises:
            gymnasium.error.ResetNeeded: If there is a render mode, and no episode has been started.
        """
        return self.viewer.render() if self.viewer else None

    def close(self) -> None:
        """Close the window, if there is one."""
        if self.viewer:
            self.viewer.close()

    def _specialize(self) -> None:
        kernels = self.kernels()
        self._start = specialized(kernels.start, self._episode, self.state)
        self._play = specialized(kernels.play, self._episode, self.state, 0)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_start", "_play")}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        if self._room >= 0 and "_play" not in attributes:
            self._specialize()

    def __deepcopy__(self, memo: Memo) -> Self:
        if self._room < 0:
            return copy_object(self, memo, [self.spec])
        # The spec holds the constructor's arguments, and so the list of graphs.
        shared = self.spec, self._episode.indptr, self._episode.indices
        return copy_object(self, memo, shared, _start=self._start, _play=self._play)
