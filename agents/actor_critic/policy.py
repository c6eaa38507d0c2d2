"""`PseudonodeActorCritic` as a policy for SB3's PPO and A2C."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.distributions import CategoricalDistribution
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.common.utils import get_device
from torch import Tensor

from gym_gcp._utils.arrays import Array
from gym_gcp.agents.actor_critic.module import FORBIDDEN, Q_NETWORK_SETTINGS, PseudonodeActorCritic
from gym_gcp.agents.torch_runtime import one_thread
from gym_gcp.agents.views.catalog import check_observation_keys
from gym_gcp.agents.views.states import as_batch


class PseudonodeActorCriticPolicy(ActorCriticPolicy):
    """A policy for SB3's PPO and A2C with one logit for each vertex. It never plays an invalid action.

    The algorithm builds it. The arguments from ``optimizer_class`` on come from the algorithm's ``policy_kwargs``.

    Args:
        observation_space: The environment's observation space.
        action_space: The environment's action space.
        lr_schedule: The function that gives the learning rate.
        use_sde: It must be ``False``, since the actions are discrete.
        optimizer_class: A ``torch.optim.Optimizer`` class.
        optimizer_kwargs: The optimizer's arguments, besides the parameters and the learning rate.
        **network: The arguments of `PseudonodeActorCritic`, such as ``view`` and ``encoder_class``.

    Raises:
        ValueError: If the environment is not the one-way one with edges, or if the network refuses an argument.

    Example:
        >>> from stable_baselines3 import PPO
        >>> from gym_gcp.agents import PseudonodeActorCriticPolicy
        >>> model = PPO(PseudonodeActorCriticPolicy, "GraphColoring-OneWay-v0", n_steps=64, n_epochs=1, device="cpu")
        >>> model.learn(64).num_timesteps
        64
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        use_sde: bool = False,
        optimizer_class: type[torch.optim.Optimizer] = torch.optim.Adam,
        optimizer_kwargs: dict[str, Any] | None = None,
        **network: Any,
    ) -> None:
        if use_sde:
            raise ValueError("use_sde needs continuous actions")
        # The parent's constructor would build its perceptrons, whose size depends on the graph's.
        BasePolicy.__init__(self, observation_space, action_space)
        self._arguments = network | {"optimizer_class": optimizer_class, "optimizer_kwargs": optimizer_kwargs}
        self.network = PseudonodeActorCritic(**network)
        check_observation_keys(self.network.view, getattr(observation_space, "spaces", {}))
        options: dict[str, Any] = {"lr": lr_schedule(1), **(optimizer_kwargs or {})}
        self.optimizer = optimizer_class(self.parameters(), **options)

    def _evaluate(self, observation: Any, action_masks: Any) -> tuple[CategoricalDistribution, Tensor]:
        with one_thread():
            logits, values = self.network(observation)
        if action_masks is not None:
            # Lower still, so that the caller's mask wins where it leaves none of the network's actions.
            allowed = torch.as_tensor(action_masks, dtype=torch.bool, device=self.device).view_as(logits)
            logits = logits.masked_fill(~allowed, 2 * FORBIDDEN)
            logits = logits - logits.detach().amax(1, keepdim=True)
        return CategoricalDistribution(logits.shape[1]).proba_distribution(logits), values

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        distribution, values = self._evaluate(obs, action_masks)
        actions = distribution.get_actions(deterministic)
        return actions, values, distribution.log_prob(actions)

    def evaluate_actions(self, obs: Any, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        distribution, values = self._evaluate(obs, action_masks)
        return values, distribution.log_prob(actions), distribution.entropy()

    def get_distribution(self, obs: Any, action_masks: Any = None) -> Any:
        return self._evaluate(obs, action_masks)[0]

    def predict_values(self, obs: Any) -> Tensor:
        return self._evaluate(obs, None)[1]

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Array | None = None,
        deterministic: bool = False,
        action_masks: Array | None = None,
    ) -> tuple[Array, Any]:
        """Return the action for one observation or a batch, of any capacity."""
        batch, batched = as_batch(observation)
        if self.training:
            self.set_training_mode(False)
        with torch.no_grad():
            actions = np.asarray(self.get_distribution(batch, action_masks).get_actions(deterministic).cpu().numpy())
        return actions if batched else actions.squeeze(0), state

    @classmethod
    def load(cls, path: str, device: torch.device | str = "auto") -> Self:
        """Open a file from the policy's own ``save``. As in Stable-Baselines3, that can run code from the file."""
        saved = torch.load(path, map_location=get_device(device), weights_only=False)
        policy = cls(**usable_arguments(saved["data"]))
        policy.load_state_dict(saved["state_dict"])
        return policy.to(get_device(device))

    def _get_constructor_parameters(self) -> dict[str, Any]:
        shared = {"observation_space": self.observation_space, "action_space": self.action_space}
        return shared | {"lr_schedule": self._dummy_schedule} | self._arguments


def usable_arguments(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Return a stored policy's arguments without those of a Q-network, which version 0.1.0 saved and never read."""
    return {name: value for name, value in stored.items() if name not in Q_NETWORK_SETTINGS}
