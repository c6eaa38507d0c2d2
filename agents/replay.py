"""Prioritized n-step replay (Eqs. 7 and 8) over stored episodes."""

from typing import NamedTuple

import numpy as np

from gym_gcp.agents.episodes import EpisodeStore
from gym_gcp.agents.priorities import find_slots, leaves, new_tree, set_priorities, set_priority
from gym_gcp.agents.states import States
from gym_gcp.compiled import Array, kernel
from gym_gcp.graphs.graph import Graph

PRIORITY_FLOOR = 1e-3
"""The epsilon of Eq. 7."""

TRANSITION = np.dtype(
    [
        ("first_row", np.int64),  # with size and colored, the state
        ("size", np.int64),
        ("colored", np.int64),
        ("next_colored", np.int64),
        ("action", np.int64),
        ("explored", np.bool_),
        ("rewards", np.float32, 2),  # one for each Q head
        ("discounts", np.float32, 2),  # what the next state's value is multiplied by
        ("successor", np.int64),  # the slot of the episode's next transition, or -1
    ],
    align=True,
)
PLAYER = np.dtype(
    [("first_row", np.int64), ("size", np.int64), ("colored", np.int64), ("pending", np.bool_), ("last", np.int64)],
    align=True,
)


class Step(NamedTuple):
    """One step of every environment.

    Attributes:
        decided: Whether the agent chose. A forced move extends the transition before it.
        explored: Whether the choice was random.
        colors: The color of the action's vertex after the step.
        colored: Vertices colored after the step.
        rewards, discounts: (environments, 2).
    """

    actions: Array
    decided: Array
    explored: Array
    colors: Array
    colored: Array
    rewards: Array
    discounts: Array
    done: Array


class Sample(NamedTuple):
    """A batch: each head's target is ``rewards + discounts * value(next_states)``."""

    slots: Array
    states: States
    actions: Array
    rewards: Array
    discounts: Array
    next_states: States
    weights: Array


class PrioritizedReplay:
    """A ring of transitions, each about 80 bytes whatever the size of its graph."""

    def __init__(self, buffer_size: int) -> None:
        self.buffer_size = buffer_size
        self.episodes = EpisodeStore()
        self.transitions = np.zeros(buffer_size, TRANSITION)
        self.tree = new_tree(buffer_size)
        self.max_priority = 1.0
        self.added = 0
        self.seat_players(0)

    def seat_players(self, n_envs: int) -> None:
        """Abandon all unfinished episodes, and expect steps from ``n_envs`` environments."""
        self._players = np.zeros(n_envs, PLAYER)
        self._pending = np.zeros(n_envs, TRANSITION)

    def size(self) -> int:
        return min(self.added, self.buffer_size)

    def begin_episode(self, env: int, graph: Graph) -> None:
        self._players[env] = (self.episodes.next_row, graph.num_vertices, 0, False, -1)
        if not self.episodes.has_room(graph):
            playing = self._players["first_row"][self._players["size"] > 0]
            stored = self.transitions["first_row"][: self.size()]
            self.episodes.make_room(graph, int(stored.min(initial=playing.min())))
        self.episodes.add(graph)

    def current_states(self) -> States:
        return self.episodes.states(self._players["first_row"], self._players["size"], self._players["colored"])

    def add(self, step: Step) -> None:
        before = self._players["colored"]
        valid = step.colored > before
        self.episodes.paint((self._players["first_row"] + step.actions)[valid], step.colors[valid], before[valid])
        self.added = _record(
            self.transitions, self.tree, self.max_priority, self.added, self._players, self._pending, step
        )

    def sample(
        self, batch_size: int, n_steps: int, importance_exponent: float, generator: np.random.Generator
    ) -> Sample:
        """Draw by priority, one transition from each equal slice of the total."""
        slots = find_slots(self.tree, (np.arange(batch_size) + generator.random(batch_size)) / batch_size)
        rewards, discounts, next_colored = _n_step_returns(self.transitions, slots, n_steps)
        drawn = self.transitions[slots]
        weights = leaves(self.tree)[slots] ** -importance_exponent
        return Sample(
            slots,
            self.episodes.states(drawn["first_row"], drawn["size"], drawn["colored"]),
            drawn["action"].copy(),
            rewards,
            discounts,
            self.episodes.states(drawn["first_row"], drawn["size"], next_colored),
            (weights / weights.mean()).astype(np.float32),
        )

    def update_priorities(self, slots: Array, squared_errors: Array, exponent: float) -> None:
        """Set the priorities of Eq. 7, raised to ``exponent``. New transitions get the largest so far."""
        priorities = (squared_errors.astype(np.float64) + PRIORITY_FLOOR) ** exponent
        self.max_priority = max(self.max_priority, float(priorities.max()))
        set_priorities(self.tree, slots, priorities)

    def export(self) -> dict[str, Array]:
        """Return the finished transitions and their episodes as plain arrays."""
        stored = self.transitions[: self.size()]
        return {
            **self.episodes.export(),
            **{name: stored[name].copy() for name in TRANSITION.names or ()},
            "priorities": leaves(self.tree)[: self.size()],
            "counters": np.array([self.buffer_size, self.added]),
            "max_priority": np.array([self.max_priority]),
        }

    @classmethod
    def restore(cls, arrays: dict[str, Array]) -> "PrioritizedReplay":
        buffer_size, added = arrays["counters"].tolist()
        replay = cls(buffer_size)
        replay.added, replay.max_priority = added, float(arrays["max_priority"][0])
        stored = replay.transitions[: replay.size()]
        for name in TRANSITION.names or ():
            stored[name] = arrays[name]
        priorities = arrays["priorities"].astype(np.float64).reshape(len(stored))
        if added < 0 or (stored["successor"] >= len(stored)).any() or not (priorities > 0).all():
            raise ValueError("its transitions are inconsistent")
        replay.episodes.restore(arrays, stored["first_row"], stored["size"])
        set_priorities(replay.tree, np.arange(len(stored)), priorities)
        return replay


@kernel
def _record(
    transitions: Array, tree: Array, priority: float, added: int, players: Array, pending: Array, step: Step
) -> int:
    """Extend each environment's pending transition, and store it at the next decision or the end."""
    for env in range(len(players)):
        player, transition = players[env], pending[env]
        if step.decided[env]:
            added = _store(transitions, tree, priority, added, players, pending, env)
            player.pending = True
            transition.first_row, transition.size, transition.colored = (player.first_row, player.size, player.colored)
            transition.action, transition.explored, transition.successor = (step.actions[env], step.explored[env], -1)
            transition.rewards[:], transition.discounts[:] = 0, 1
        for head in range(2):
            transition.rewards[head] += transition.discounts[head] * step.rewards[env, head]
            transition.discounts[head] *= step.discounts[env, head]
        player.colored = transition.next_colored = step.colored[env]
        if step.done[env]:
            added = _store(transitions, tree, priority, added, players, pending, env)
    return added


@kernel
def _store(
    transitions: Array, tree: Array, priority: float, added: int, players: Array, pending: Array, env: int
) -> int:
    player = players[env]
    if not player.pending:
        return added
    slot = added % len(transitions)
    transitions[slot] = pending[env]
    set_priority(tree, slot, priority)
    if player.last >= 0 and added - player.last < len(transitions):
        transitions[player.last % len(transitions)].successor = slot
    player.last, player.pending = added, False
    return added + 1


@kernel
def _n_step_returns(transitions: Array, slots: Array, n_steps: int) -> tuple[Array, Array, Array]:
    """Follow each episode for up to ``n_steps``, stopping before an exploratory action."""
    rewards, discounts = np.zeros((len(slots), 2), np.float32), np.ones((len(slots), 2), np.float32)
    next_colored = np.empty(len(slots), np.int64)
    for index in range(len(slots)):
        transition = transitions[slots[index]]
        for _ in range(n_steps):
            for head in range(2):
                rewards[index, head] += discounts[index, head] * transition.rewards[head]
                discounts[index, head] *= transition.discounts[head]
            next_colored[index] = transition.next_colored
            if transition.successor < 0 or transitions[transition.successor].explored:
                break
            transition = transitions[transition.successor]
    return rewards, discounts, next_colored
