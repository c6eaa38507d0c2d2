"""``GraphColoring-Repair-v0``."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from gym_gcp._numba.kernels import bare_kernel, int64
from gym_gcp._utils.arrays import Array
from gym_gcp._utils.checks import check_flag, check_integer
from gym_gcp.envs.base import DEFAULT_GRAPHS, ColoringEnv, Observation
from gym_gcp.envs.base_vector import ColoringVectorEnv
from gym_gcp.envs.batch import Episode, draw_below
from gym_gcp.envs.infos import Info
from gym_gcp.envs.viewer import ConflictViewer
from gym_gcp.solvers.repair.state import (
    CONFLICTS,
    FADING,
    UNCOLORED_COUNT,
    RepairState,
    begin,
    clear,
    insert,
    new_repair_state,
    recolor,
)

MAX_ACTIONS = 1 << 26
MAX_AGE = 1 << 24
"""A float32 counts no further."""

COLOR, OWN_CONFLICTS, AGE, REAL, PLACE, EVICTIONS = range(6)
"""The columns of ``vertices``. Those from PLACE belong to the partial form, and EVICTIONS is the first of three."""


class RepairEpisode(NamedTuple):
    """The searches' state, and the arrays of the observation, which follow it. Ages stop at ``oldest``."""

    search: RepairState
    vertices: Array
    conflicts: Array
    ages: Array
    mask: Array
    partial: bool
    focused: bool
    oldest: int


class RepairEnv(ColoringEnv):
    """Remove the conflicts from a coloring with K colors. Its id is ``GraphColoring-Repair-v0``.

    A *conflict* is an edge whose ends have the same color. Every vertex starts with a random color, or with the one
    in ``reset(options={"coloring": ...})``.

    With ``partial=True`` there are never any conflicts. Every vertex starts without a color, and a vertex that takes
    one *evicts* the neighbors that have it, which leaves them uncolored.

    ## Actions
    The space is ``Discrete(N * K)``. The action ``vertex * K + color`` gives the vertex that color.

    ## Observation
    - ``vertices`` (N, 4) float32 has each vertex's color or -1, its conflicts, the steps since it last changed, and
      1, where padding has 0. The partial form adds four columns: the vertex's place in the list of uncolored
      vertices or -1, and three counts of its evictions, which fade at different rates.
    - ``conflicts`` (N, K) float32 has the number of each vertex's neighbors that have each color.
    - ``ages`` (N, K) float32 has the steps since each vertex last left each color, or since the start.
    - ``action_mask`` (N * K,) int8 is 1 for each color that a vertex does not have.
    - ``edges`` is as in `OneWayEnv`.

    ## Rewards
    The reward is the number of conflicts that the step removes, which may be negative. In the partial form it is the
    fall in the number of uncolored vertices. A masked action earns ``invalid_action_penalty`` and changes nothing.

    ## Episode end
    The episode terminates when the coloring is complete and has no conflict. If it starts that way, the first action
    ends it and changes nothing. It is truncated after ``step_limit`` steps. Every ``info`` has ``conflicts``, and in
    the partial form also ``uncolored``. After termination it has ``num_colors`` and ``coloring`` too.

    Args:
        graphs: A generator's spec, a graph, a file, a function of a NumPy generator, or a list of these.
        num_colors: K, which is at least 2.
        partial: Whether a move evicts neighbors, in place of making conflicts.
        focused: Whether only the vertices that have a conflict, or no color, may move.
        max_vertices: The most vertices that a graph may have, which is N. By default, what ``graphs`` needs.
        max_edges: The most edges that a graph may have. By default, what ``graphs`` needs.
        edges: Whether the observation has the key ``edges``.
        invalid_action_penalty: The reward for an invalid action. It is at most 0.
        step_limit: The steps after which an episode is truncated. By default, ten for each vertex.
        render_mode: ``"ansi"``, ``"rgb_array"``, ``"human"`` or ``None``.

    Raises:
        ValueError: If an argument is out of range, or a graph is empty, has fixed colors or is over capacity.

    Example:
        >>> import gymnasium as gym
        >>> import networkx as nx
        >>> env = gym.make("gym_gcp:GraphColoring-Repair-v0", graphs=nx.path_graph(3), num_colors=2)
        >>> observation, info = env.reset(options={"coloring": [0, 0, 0]})
        >>> info["conflicts"]
        2
        >>> observation, reward, terminated, truncated, info = env.step(1 * 2 + 1)
        >>> reward, terminated, info["coloring"].tolist()
        (2.0, True, [0, 1, 0])
    """

    vertex_keys = ("vertices", "conflicts", "ages", "action_mask")
    scaled_keys = ("vertices", "conflicts", "ages")
    reset_options = ("coloring",)
    steps_per_vertex = 10
    viewer_class = ConflictViewer

    def __init__(
        self,
        graphs: Any = DEFAULT_GRAPHS,
        *,
        num_colors: int = 4,
        partial: bool = False,
        focused: bool = False,
        max_vertices: int | None = None,
        max_edges: int | None = None,
        edges: bool = True,
        invalid_action_penalty: float = -1.0,
        step_limit: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(
            graphs,
            max_vertices=max_vertices,
            max_edges=max_edges,
            edges=edges,
            invalid_action_penalty=invalid_action_penalty,
            step_limit=step_limit,
            render_mode=render_mode,
        )
        size = self.max_vertices
        self._num_colors = k = check_integer("num_colors", num_colors, 2, MAX_ACTIONS // size)
        self._partial, self._focused = check_flag("partial", partial), check_flag("focused", focused)
        self._oldest = oldest = min(self.step_limit or self.steps_per_vertex * size, MAX_AGE)
        bounds: list[tuple[float, float]] = [(-1, k - 1), (0, size), (0, oldest), (0, 1)]
        bounds += [(-1, size - 1), *((0, min(oldest, size / (1 - rate))) for rate in FADING)] if partial else []
        low, high = (np.tile(np.array(side, np.float32), (size, 1)) for side in zip(*bounds, strict=True))
        self.set_spaces(
            size * k,
            vertices=spaces.Box(low, high),
            conflicts=spaces.Box(0, size, (size, k)),
            ages=spaces.Box(0, oldest, (size, k)),
        )

    @property
    def num_colors(self) -> int:
        """K, the number of colors."""
        return self._num_colors

    def new_state(self, max_edges: int) -> RepairEpisode:
        size, k = self.max_vertices, self.num_colors
        return RepairEpisode(
            search=new_repair_state(size, k, max_degree=size),
            vertices=np.zeros(self.observation_space["vertices"].shape, np.float32),
            conflicts=np.zeros((size, k), np.float32),
            ages=np.zeros((size, k), np.float32),
            mask=np.zeros(size * k, np.int8),
            partial=self._partial,
            focused=self._focused,
            oldest=self._oldest,
        )

    @staticmethod
    def start(episode: Episode, state: RepairEpisode) -> None:
        for vertex in range(len(episode.indptr) - 1):
            state.vertices[vertex, COLOR] = -1 if state.partial else draw_below(episode, len(state.search.counts))
        _set_up(episode, state)

    def apply_options(self, episode: Episode, state: RepairEpisode, options: dict[str, Any]) -> None:
        size, colors, lowest = len(episode.indptr) - 1, np.asarray(options["coloring"]), -int(self._partial)
        if colors.shape == (self.max_vertices,) and (colors[size:] == -1).all():
            colors = colors[:size]  # as `info["coloring"]` pads it
        if colors.shape != (size,) or colors.dtype.kind not in "iu":
            raise ValueError(f"coloring must be {size} integers, not {colors.dtype} of shape {colors.shape}")
        if colors.min() < lowest or colors.max() >= self.num_colors:
            raise ValueError(f"coloring must have colors from {lowest} to {self.num_colors - 1}")
        state.vertices[:size, COLOR] = colors
        _set_up(episode, state)
        if self._partial and state.search.totals[CONFLICTS]:
            raise ValueError("with partial=True, coloring must have no conflict: give -1 to one end of each")

    @staticmethod
    def play(episode: Episode, state: RepairEpisode, action: int) -> tuple[float, bool, bool]:
        indptr, indices, search = episode.indptr, episode.indices, state.search
        before = search.totals[CONFLICTS] + search.totals[UNCOLORED_COUNT]
        if not (before and state.mask[action]):
            return 0.0, not before, not before
        vertex, color = divmod(action, len(search.counts))
        _grow_older(state, len(indptr) - 1)
        _note_change(state, vertex)
        if state.partial:
            for index in range(insert(indptr, indices, search, vertex, color)):
                _note_change(state, int64(search.holders[index]))
        else:
            recolor(indptr, indices, search, vertex, color)
        after = search.totals[CONFLICTS] + search.totals[UNCOLORED_COUNT]
        if state.partial or not after:
            _show_all(state, len(indptr) - 1)
        else:
            _show(state, vertex)
            for neighbor in indices[indptr[vertex] : indptr[vertex + 1]]:
                _show(state, int64(neighbor))
        return float(before - after), True, not after

    @staticmethod
    def acted_vertex(state: RepairEpisode, action: int) -> int:
        return action // len(state.search.counts)

    def observe(self, state: RepairEpisode) -> Observation:
        return {"vertices": state.vertices, "conflicts": state.conflicts, "ages": state.ages, "action_mask": state.mask}

    def colors(self, state: RepairEpisode) -> Array:
        return state.vertices[..., COLOR]

    def step_info(self, state: RepairEpisode) -> Info:
        totals = state.search.totals.T
        if self._partial:
            return {"conflicts": totals[CONFLICTS], "uncolored": totals[UNCOLORED_COUNT]}
        return {"conflicts": totals[CONFLICTS]}

    @staticmethod
    def count_vertices(observation: Any) -> Any:
        return (observation["vertices"][..., REAL] > 0).sum(-1)


class RepairVectorEnv(ColoringVectorEnv):
    """Many copies of `RepairEnv`. It takes the arguments of `ColoringVectorEnv`.

    Example:
        >>> import gymnasium as gym
        >>> envs = gym.make_vec("gym_gcp:GraphColoring-Repair-v0", num_envs=8, num_colors=5)
        >>> envs.reset(seed=0)[0]["conflicts"].shape
        (8, 40, 5)
    """

    single_class = RepairEnv


@bare_kernel
def _set_up(episode: Episode, state: RepairEpisode) -> None:
    """Begin from the colors in the first column of ``vertices``."""
    size = len(episode.indptr) - 1
    clear(state.search)
    for vertex in range(size):
        begin(episode.indptr, episode.indices, state.search, vertex, int64(state.vertices[vertex, COLOR]))
    state.vertices[:] = state.conflicts[:] = state.ages[:] = state.mask[:] = 0
    for vertex in range(len(state.vertices)):
        state.vertices[vertex, COLOR], state.vertices[vertex, REAL] = -1, vertex < size
        if state.partial:
            state.vertices[vertex, PLACE] = -1
    _show_all(state, size)


@bare_kernel
def _grow_older(state: RepairEpisode, size: int) -> None:
    oldest, one = np.float32(state.oldest), np.float32(1)
    for vertex in range(size):
        state.vertices[vertex, AGE] = min(state.vertices[vertex, AGE] + one, oldest)
    ages = state.ages.flat
    for cell in range(size * len(state.search.counts)):
        ages[cell] = min(ages[cell] + one, oldest)


@bare_kernel
def _note_change(state: RepairEpisode, vertex: int) -> None:
    """Start a vertex's ages again, while ``vertices`` still has the color that it leaves."""
    state.vertices[vertex, AGE] = 0
    if state.vertices[vertex, COLOR] >= 0:
        state.ages[vertex, int64(state.vertices[vertex, COLOR])] = 0


@bare_kernel
def _show_all(state: RepairEpisode, size: int) -> None:
    for vertex in range(size):
        _show(state, vertex)


@bare_kernel
def _show(state: RepairEpisode, vertex: int) -> None:
    """Bring a vertex's rows of the observation up to date, except for its ages."""
    search, k, v = state.search, len(state.search.counts), np.uint64(vertex)
    own = int64(search.colors[v])
    conflicts = int64(search.counts[np.uint64(own), v]) if own < k else 0
    state.vertices[v, COLOR], state.vertices[v, OWN_CONFLICTS] = own if own < k else -1, conflicts
    # With nothing left to repair, a focused mask would be empty, which algorithms cannot sample from.
    is_solved = search.totals[CONFLICTS] + search.totals[UNCOLORED_COUNT] == 0
    may_move = (not state.focused) | (conflicts > 0) | (own == k) | is_solved
    for color in range(k):
        state.conflicts[v, color] = search.counts[color, v]
        state.mask[np.uint64(vertex * k + color)] = may_move & (color != own)
    if state.partial:
        state.vertices[v, PLACE] = search.place[v] if own == k else -1
        for rate in range(len(FADING)):
            state.vertices[v, EVICTIONS + rate] = search.evictions[v, rate]
