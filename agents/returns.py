"""What the Q heads learn: their rewards, and their temporal-difference errors (Eq. 8)."""

import numpy as np
import torch
from torch import Tensor

from gym_gcp.agents.class_view import ENDGAME
from gym_gcp.agents.network import PseudonodeNetwork
from gym_gcp.agents.replay import Sample
from gym_gcp.agents.view import TensorView, View, best_rows, rows_of
from gym_gcp.compiled import Array
from gym_gcp.envs.chain import VALID_COLORS

COLOR_ERROR_SCALE = 4.0
"""Brings the second head's errors, in colors, to about the size of the first's."""


def head_rewards(
    gains: Array | None, rewards: Array, vertices: Array, terminated: Array, gamma: float
) -> tuple[Array, Array]:
    """Return each head's reward and discount for one step, as (environments, 2) arrays.

    Without ``gains`` the only head learns the environment's reward. With them, Eq. 5 is split in two. The
    first head earns the class weight, its edge term, until the class closes. The second loses 1 for each
    class that closes, to the end of the episode: the only part of Eq. 5's return that play can change.
    """
    earned, discounts = np.zeros((2, len(rewards), 2), np.float32)
    discounts[~terminated] = gamma
    if gains is None:
        earned[:, 0] = rewards
    else:
        closed = ~vertices[:, :, VALID_COLORS].any(axis=1)
        earned[:, 0], earned[closed, 1], discounts[closed, 0] = gains, -1, 0
    return earned, discounts


def td_errors(online: PseudonodeNetwork, target: PseudonodeNetwork, sample: Sample, masked: bool) -> Tensor:
    """Return each head's target minus its Q-value, (B, heads), with gradients through ``online``."""
    device, heads = online.device, online.architecture.heads
    view, next_view = online.look(sample.states, masked)[0], target.look(sample.next_states, masked)[0]
    known = np.stack([sample.rewards, sample.discounts, np.ones_like(sample.rewards)])[:, :, :heads]
    if online.builds_classes:
        # Colors are learned in the endgame only. Before it, no single move's effect shows through the noise.
        known[2, :, 1] = (
            COLOR_ERROR_SCALE * _is_endgame(view) * (_is_endgame(next_view) | (sample.discounts[:, 1] == 0))
        )
    rewards, discounts, scale = torch.from_numpy(known).to(device)
    if len(next_view.vertex):
        with torch.no_grad():
            rewards = rewards + discounts * _q_values(target, next_view, None)
    errors: Tensor = (rewards - _q_values(online, view, sample.actions)) * scale
    return errors


def _is_endgame(view: View) -> Array:
    return np.append(view.features[:, ENDGAME], 0)[view.starts[:-1]] > 0


def _q_values(network: PseudonodeNetwork, view: View, actions: Array | None) -> Tensor:
    """Return the Q-value of each state's action, or of its best one."""
    tensors = TensorView(view, network.device)
    embeddings = network(tensors)
    if network.architecture.dueling and actions is None:
        return network.values(tensors, embeddings)
    advantages, scores = network.advantages(tensors, embeddings)
    best = best_rows(view.starts, view.allowed, scores.detach().contiguous().cpu().numpy())
    taken = best if actions is None else rows_of(view.starts, view.vertex, actions)
    at_best, at_taken = advantages[torch.from_numpy(np.stack([best, taken])).to(network.device)]
    if network.architecture.dueling:
        return network.values(tensors, embeddings) + at_taken - at_best
    return at_taken
