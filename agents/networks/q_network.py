"""An encoder with Q heads, Eq. 16."""

import numpy as np
import torch
from torch import Tensor, nn

from gym_gcp._utils.arrays import Array
from gym_gcp.agents.compact.choice import CompactNetworks
from gym_gcp.agents.networks.architecture import Architecture
from gym_gcp.agents.networks.base import ViewNetwork
from gym_gcp.agents.networks.known_return import KnownReturn, ReturnSplit, value_inputs
from gym_gcp.agents.networks.layers import Perceptron
from gym_gcp.agents.views.rows import SUMMARY_WIDTH, Rows, owners
from gym_gcp.agents.views.tensor_rows import TensorRows

_RISK_SCALE = 0.1


class QNetwork(ViewNetwork):
    """Predicts each of the view's returns for every action. R rows belong to B states."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        width, heads = self.width, self.view.heads
        self.advantage = nn.Linear(width, heads)
        if architecture.dueling and architecture.known_return:
            self.value = nn.Sequential(Perceptron(2 * width + SUMMARY_WIDTH, 2 * width, 0), nn.Linear(2 * width, heads))
            self.row_risk, self.state_risk = nn.Linear(width, width), nn.Linear(SUMMARY_WIDTH, width)
        elif architecture.dueling:
            self.value = nn.Sequential(Perceptron(2 * width, 2 * width, 0), nn.Linear(2 * width, heads))
            self.row_value = nn.Linear(width, 1)
        self.known_return = KnownReturn() if architecture.known_return else None
        if architecture.known_return:  # what is left to learn is small, and so are the first guesses
            with torch.no_grad():
                self.advantage.weight *= 0.1
        self.compact = CompactNetworks() if architecture.compact else None

    @property
    def device(self) -> torch.device:
        return self.advantage.weight.device

    def inputs(self, rows: Rows) -> dict[str, Array]:
        arrays = super().inputs(rows)
        if self.architecture.known_return:
            arrays["summary"] = value_inputs(rows)
        return arrays

    def advantages(self, rows: TensorRows, embeddings: Tensor) -> tuple[Tensor, Tensor]:
        """Return Eq. 16 for each head, (R, heads), and the score that ranks actions, (R,)."""
        heads: Tensor = self.advantage(embeddings)
        return heads, self.view.combine_heads(rows.features, heads)

    def values(self, rows: TensorRows, embeddings: Tensor) -> Tensor:
        """Return each state's value, (B, heads). The first head's grows with the graph, so it is mostly a sum."""
        if self.architecture.known_return:
            return self._final_colors(rows, embeddings)
        prior = rows.prior
        summary = rows.pool(torch.cat([rows.share, prior], 1), embeddings)
        total = rows.pool(prior, 1 + self.row_value(embeddings))[:, 0]
        weighted_mean = summary[:, 1] / (rows.pool(prior, torch.ones_like(prior))[:, 0] + 1e-6)
        values: Tensor = self.value(torch.cat([summary[:, 0], weighted_mean], 1))
        return values + nn.functional.pad(total, (0, self.view.heads - 1))

    def _final_colors(self, rows: TensorRows, embeddings: Tensor) -> Tensor:
        """The value that a known return leaves. It adds up each uncolored vertex's risk of forcing another color.

        That risk depends on absolute counts, which relative scaling hides, so this head also reads the state's summary.
        """
        summary = rows.tensors["summary"]
        risks = nn.functional.leaky_relu(self.row_risk(embeddings) + rows.per_row(self.state_risk(summary)))
        pooled = rows.pool(rows.share, embeddings)[:, 0], rows.pool(rows.prior * _RISK_SCALE, risks)[:, 0]
        values: Tensor = self.value(torch.cat([*pooled, summary], 1))
        return values

    def return_split(self) -> ReturnSplit:
        """Return how a Q-value follows from what `forward` gives."""
        return ReturnSplit() if self.known_return is None else self.known_return.split

    def forward(self, rows: TensorRows, embeddings: Tensor, wanted: Tensor | None = None) -> Tensor:
        """Return the learned Q-values of the ``wanted`` rows, or else each state's value, (rows, heads)."""
        dueling = self.architecture.dueling
        if dueling and wanted is None:
            return self.values(rows, embeddings)
        advantages, scores = self.advantages(rows, embeddings)
        if wanted is None or not dueling:
            return advantages[rows.best(scores) if wanted is None else wanted]
        states = self.values(rows, embeddings) - self._baseline(rows, advantages, scores)
        return states[rows.state_of(wanted)] + advantages[wanted]

    def _baseline(self, rows: TensorRows, advantages: Tensor, scores: Tensor) -> Tensor:
        """Return the advantage that each state's value stands for: the best one, or the mean of exploring play.

        Measured from that mean, the best actions teach the ranking too, and an error in the value does not bias it.
        """
        temperature, share = self.architecture.temperature, self.architecture.dueling_mean
        chosen = (
            rows.mean(rows.softmax_weights(scores, temperature), advantages)
            if temperature
            else advantages[rows.best(scores)]
        )
        return chosen.lerp(rows.mean(rows.prior, advantages), share) if share else chosen

    def q_values(self, rows: Rows) -> Array:
        """Return the Q-values of every row, (R, heads), without gradients."""
        with torch.inference_mode():
            tensors, split = self.on_device(rows), self.return_split()
            learned = self(tensors, self.embed(tensors), torch.arange(tensors.num_rows, device=self.device))
        return np.asarray(split.known(rows)[owners(rows), None] + split.unit * learned.cpu().double().numpy())

    def scores(self, rows: Rows) -> Array:
        """Return the score of every row, without gradients."""
        if not len(rows.vertex):
            return np.empty(0, np.float32)
        with torch.inference_mode():
            tensors = self.on_device(rows)
            return self.advantages(tensors, self.embed(tensors))[1].contiguous().cpu().numpy()
