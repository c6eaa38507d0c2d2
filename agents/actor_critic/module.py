"""A graph network as an actor and a critic, for any policy-gradient loop."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gym_gcp._utils.arrays import Array
from gym_gcp._utils.checks import check_number
from gym_gcp.agents.networks.architecture import Architecture
from gym_gcp.agents.networks.base import ViewNetwork
from gym_gcp.agents.networks.layers import Perceptron
from gym_gcp.agents.torch_runtime import evaluating, one_thread
from gym_gcp.agents.views.base import Decision, View
from gym_gcp.agents.views.rows import owners
from gym_gcp.agents.views.states import as_batch
from gym_gcp.envs.partial_coloring import UNCOLORED_DEGREE

FORBIDDEN = -1e8
"""The logit of a vertex that is not an action. Minus infinity would make entropies NaN."""

Q_NETWORK_SETTINGS = ("dueling", "dueling_mean", "known_return", "temperature", "color_weight", "compact")
"""The entries of LOMAC's ``policy_kwargs`` that only its Q-network reads."""

_PROGRESS_FEATURES = 6


class PseudonodeActorCritic(ViewNetwork):
    """A torch module that maps observations of the one-way environment, of any capacity, to logits and values.

    Colored and padding vertices get a logit so low that they are never drawn. With the default ``view="class"``,
    so does any vertex that cannot take the newest color while another can.

    Args:
        gamma: The algorithm's discount. The critic starts from the discounted count of uncolored vertices,
            which Eq. 5 pays whatever the play, and learns the rest.
        **architecture: ``view``, the graph view's ``scaling`` and ``colored_rows``, ``encoder_class``,
            ``encoder_kwargs``, or arguments of `PseudonodeEncoder`, as in the ``policy_kwargs`` of `LOMAC`.

    Raises:
        ValueError: If an argument is unknown, out of range or only for a Q-network, such as ``dueling``, or if the
            encoder cannot be built or called.

    Example:
        >>> import gymnasium as gym
        >>> from gym_gcp.agents import PseudonodeActorCritic
        >>> observations, _ = gym.make_vec("GraphColoring-OneWay-v0", 8).reset(seed=0)
        >>> logits, values = PseudonodeActorCritic(view="graph")(observations)
        >>> tuple(logits.shape), tuple(values.shape)
        ((8, 40), (8, 1))
    """

    def __init__(self, gamma: float = 0.99, **architecture: Any) -> None:
        if unused := [name for name in architecture if name in Q_NETWORK_SETTINGS]:
            raise ValueError(f"remove {', '.join(unused)}: an actor-critic has no Q-network, so only LOMAC takes that")
        super().__init__(Architecture.from_kwargs(architecture))
        if self.view.env_id != View.env_id:
            raise ValueError(f'the actor-critic plays {View.env_id}, so it cannot take view="{self.view.name}"')
        self.gamma, width = check_number("gamma", gamma, 0, 1), self.width
        self.actor = nn.Linear(width, 1)
        self.critic = nn.Sequential(Perceptron(width + _PROGRESS_FEATURES, 2 * width, 0), nn.Linear(2 * width, 1))

    def forward(self, observation: Mapping[str, Any]) -> tuple[Tensor, Tensor]:
        """Evaluate a batch of B observations of capacity N.

        Args:
            observation: The batch, as arrays or tensors.

        Returns:
            The logits, (B, N), and the values, (B, 1).

        Raises:
            ValueError: If the observation is not the one-way environment's own.
        """
        arrays, device = as_batch(observation)[0], self.actor.weight.device
        decision = self.view.observe_ahead(self.read(arrays), self.block)
        (rows, forced, _), (count, capacity) = decision, arrays["action_mask"].shape
        logits = torch.full((count * capacity,), FORBIDDEN, device=device)
        logits[torch.from_numpy((np.arange(count) * capacity + forced)[forced >= 0])] = 0
        summary = torch.zeros(count, self.width, device=device)
        if len(rows.vertex):
            tensors, owner = self.on_device(rows), owners(rows)
            embeddings = self.embed(tensors)
            summary = tensors.pool(tensors.share, embeddings)[:, 0]
            actions = np.flatnonzero(rows.allowed & (forced[owner] < 0))
            chosen, places = torch.from_numpy(np.stack([actions, owner[actions] * capacity + rows.vertex[actions]])).to(
                device
            )
            logits = logits.index_put((places,), self.actor(embeddings[chosen])[:, 0])
        progress, sure = torch.from_numpy(self._progress(arrays, decision)).to(device).split(_PROGRESS_FEATURES, 1)
        return logits.view(count, capacity), sure + self.critic(torch.cat([summary, progress], 1))

    def predict(self, observation: Any, deterministic: bool = True) -> tuple[Array, None]:
        """Choose an action as SB3's models do, with dropout and batch norm in evaluation mode.

        Args:
            observation: One observation or a batch.
            deterministic: Whether to take the most likely action, or to draw one.

        Returns:
            The action or the batch of actions, and ``None``.
        """
        batch, batched = as_batch(observation)
        with torch.no_grad(), one_thread(), evaluating(self, self.depends_on_mode):
            logits = self(batch)[0]
        chosen = logits.argmax(1) if deterministic else torch.distributions.Categorical(logits=logits).sample()
        return (chosen if batched else chosen[0]).cpu().numpy(), None

    def _progress(self, arrays: Mapping[str, Array], decision: Decision) -> Array:
        """Return what the critic needs beside the rows, then the part of the value that is known."""
        uncolored, opened = arrays["action_mask"].sum(1, dtype=np.float32), decision.opened
        degrees = arrays["vertices"][:, :, UNCOLORED_DEGREE].sum(1)
        edges_left = degrees / np.maximum(2 * (arrays["edges"][:, :, 0] >= 0).sum(1), 1)
        discount = self.gamma**uncolored
        count = uncolored if self.gamma == 1 else (1 - discount) / (1 - self.gamma)
        features = [np.log1p(uncolored) / 2, np.log1p(degrees / (uncolored + 1)), edges_left, discount, opened]
        return np.column_stack([*features, decision.rows.sizes > 0, count - opened]).astype(np.float32)
