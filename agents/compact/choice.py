"""The compact networks' weights, and the learned choice among the ways to play a graph."""

import numpy as np
import torch
from torch import Tensor, nn

from gym_gcp._utils.arrays import Array
from gym_gcp.agents.compact.survey import NUM_GRAPH_FEATURES
from gym_gcp.agents.compact.ways import COMPACT_WAYS, Way

_HIDDEN = 16
_STEPS, _LEARNING_RATE, _SHRINKAGE = 800, 0.01, 2e-4


class CompactNetworks(nn.Module):
    """The weights of each compact way, and a perceptron that chooses a way for each graph.

    All are buffers, since Q-learning does not train them. Until it is fitted, the perceptron chooses the pseudonodes.
    """

    hidden: Tensor
    output: Tensor

    def __init__(self) -> None:
        super().__init__()
        generator = np.random.default_rng(int(torch.randint(1 << 31, ())))
        hidden = generator.standard_normal((NUM_GRAPH_FEATURES + 1, _HIDDEN)) / np.sqrt(NUM_GRAPH_FEATURES)
        for way, own in COMPACT_WAYS.items():
            self.register_buffer(way.key, torch.from_numpy(own.initial_weights(generator)))
        self.register_buffer("hidden", torch.from_numpy(hidden).float())
        self.register_buffer("output", torch.zeros(_HIDDEN + 1, len(Way)))

    def weights(self, way: Way) -> Array:
        """Return one way's weights as its compiled pass reads them."""
        return self.get_buffer(way.key).float().cpu().numpy()

    def set_weights(self, way: Way, weights: Array) -> None:
        self.get_buffer(way.key).copy_(torch.from_numpy(weights))

    def choose(self, features: Array, possible: Array) -> Array:
        """Return a `Way` for each graph, given a row of `GraphFeatures` and one of `open_ways` for each."""
        preferences = _preferences(torch.from_numpy(features), self.hidden.cpu(), self.output.cpu()).numpy()
        return np.where(possible, preferences, -np.inf).argmax(axis=1)

    def fit_choice(self, features: Array, costs: Array, steps: int = _STEPS) -> None:
        """Learn from what each way cost on each graph, which is NaN where it could not play.

        Each pair of ways counts in proportion to its difference, so the choice follows the mean cost on graphs that
        look alike.
        """
        inputs = torch.from_numpy(features)
        gains = torch.from_numpy(costs[:, None] - costs[:, :, None]).float().nan_to_num().clamp(min=0)
        hidden, output = (own.cpu().clone().requires_grad_() for own in (self.hidden, self.output))
        optimizer = torch.optim.Adam([hidden, output], _LEARNING_RATE, weight_decay=_SHRINKAGE)
        for _ in range(steps if gains.any() else 0):
            optimizer.zero_grad()
            preferences = _preferences(inputs, hidden, output)
            losses = nn.functional.softplus(preferences[:, None] - preferences[:, :, None])
            torch.autograd.backward((losses * gains).sum() / gains.sum())
            optimizer.step()
        self.hidden.copy_(hidden.detach())
        self.output.copy_(output.detach())


def _preferences(features: Tensor, hidden: Tensor, output: Tensor) -> Tensor:
    return torch.tanh(features.to(hidden.dtype) @ hidden[1:] + hidden[0]) @ output[1:] + output[0]
