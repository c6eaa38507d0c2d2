"""``PseudonodePolicy``: the Q-network and its target, behind SB3's policy interface."""

import copy
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from gym_gcp.agents.hardware import one_thread
from gym_gcp.agents.network import Architecture, PseudonodeNetwork
from gym_gcp.agents.states import States, check_observation_keys, observed_states
from gym_gcp.agents.view import best_rows
from gym_gcp.compiled import Array


class Exploration(NamedTuple):
    """With probability ``rate``, draw from the softmax at ``temperature``, or uniformly if that is None."""

    rate: float
    temperature: float | None
    generator: np.random.Generator


class Choice(NamedTuple):
    """An action for each state.

    Attributes:
        decided: False where the move was forced.
        explored: True where it was drawn at random and is not the best one.
        gains: The class weight of each action's vertex, for a network that builds classes.
    """

    actions: Array
    decided: Array
    explored: Array
    gains: Array | None


class PseudonodePolicy(BasePolicy):
    """Chooses the vertex of highest Q-value. ``architecture`` holds the fields of `Architecture`."""

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        **architecture: Any,
    ) -> None:
        super().__init__(observation_space, action_space)
        self.q_net = PseudonodeNetwork(Architecture(**architecture))
        self.q_net_target = copy.deepcopy(self.q_net).requires_grad_(False)
        self.optimizer = torch.optim.Adam(self.q_net.parameters(), lr_schedule(1), fused=True)
        self.eval()

    def set_training_mode(self, mode: bool) -> None:
        # Only dropout depends on the mode, and walking the modules costs as much as a forward pass.
        if self.q_net.architecture.dropout and mode != self.training:
            self.train(mode)
            self.q_net_target.eval()

    def choose(self, states: States, exploration: Exploration | None = None, masked: bool = True) -> Choice:
        """Return each state's action. A finished state gets vertex 0."""
        view, forced, weights = self.q_net.look(states, masked)
        decided, explored = (forced < 0) & (view.starts[1:] > view.starts[:-1]), np.zeros(len(forced), bool)
        actions = np.maximum(forced, 0)
        if decided.any():
            scores = self.q_net.scores(view)
            rows = best_rows(view.starts, view.allowed, scores)
            if exploration and (exploring := exploration.generator.random(len(rows)) < exploration.rate).any():
                noise, allowed = exploration.generator.gumbel(size=len(scores)), view.allowed
                if not masked:
                    allowed = allowed & (
                        states.colors[view.vertex + np.repeat(states.starts[:-1], np.diff(view.starts))] < 0
                    )
                if exploration.temperature is not None:
                    noise = scores + exploration.temperature * noise
                drawn = best_rows(view.starts, allowed, noise.astype(np.float32))
                explored = exploring & (drawn != rows)
                rows = np.where(exploring, drawn, rows)
            actions = np.where(decided, view.vertex[rows], actions)
        return Choice(actions, decided, explored, None if weights is None else weights[states.starts[:-1] + actions])

    def act(self, observation: Any, exploration: Exploration | None = None) -> Array:
        """Return the action for one observation or a batch, of any capacity."""
        if not isinstance(observation, Mapping):
            raise ValueError(f"expected the environment's observation, a dict, not a {type(observation).__name__}")
        check_observation_keys(observation)
        batched = np.ndim(observation["vertices"]) == 3
        batch = {key: np.asarray(value)[... if batched else None] for key, value in observation.items()}
        self.set_training_mode(False)
        with one_thread():
            actions = self.choose(observed_states(batch), exploration).actions
        return actions if batched else actions.squeeze(0)

    def predict(
        self, observation: Any, state: Any = None, episode_start: Array | None = None, deterministic: bool = False
    ) -> tuple[Array, Any]:
        return self.act(observation), state

    def _predict(self, observation: Any, deterministic: bool = True) -> Tensor:
        arrays = {key: value.cpu().numpy() for key, value in observation.items()}
        return torch.as_tensor(self.act(arrays), device=self.device)

    forward = _predict

    def _get_constructor_parameters(self) -> dict[str, Any]:
        shared = {"observation_space": self.observation_space, "action_space": self.action_space}
        return shared | {"lr_schedule": self._dummy_schedule} | asdict(self.q_net.architecture)
