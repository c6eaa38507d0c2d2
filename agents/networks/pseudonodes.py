"""The paper's graph network, Eqs. 9 to 15."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gym_gcp._utils.arrays import Array
from gym_gcp._utils.checks import check_choice, check_flag, check_integer, check_number
from gym_gcp.agents.networks.layers import LocalUpdate, Perceptron, PseudonodeExchange
from gym_gcp.agents.networks.neighbor_scaling import AGGREGATIONS, neighbor_factors
from gym_gcp.agents.networks.neighborhoods import Neighborhoods
from gym_gcp.agents.transfers import to_device
from gym_gcp.agents.views.rows import Rows, empty_rows
from gym_gcp.agents.views.tensor_rows import TensorRows, row_arrays
from gym_gcp.agents.views.tensor_rows import edge_index as edges_of

_LIMITS = {
    **dict.fromkeys(("steps", "hops"), (1, 64)),
    **dict.fromkeys(("message_dim", "position_dim"), (1, 4096)),
    "pseudonodes": (0, 1 << 16),
    "pieces": (1, 1 << 16),
}


def check_sizes(arguments: Mapping[str, Any]) -> None:
    """Check the encoder's arguments that decide its memory, which is estimated before it is built."""
    for name, limits in _LIMITS.items():
        check_integer(name, arguments[name], *limits)
    check_number("dropout", arguments["dropout"], 0, 0.99)
    check_flag("edge_messages", arguments["edge_messages"])


class PseudonodeEncoder(nn.Module):
    """The LOMAC paper's graph network, as an ordinary PyTorch Geometric model.

    Each vertex has a *position*, a vector that the layers move and that ends up as its embedding. A *pseudonode*
    is a learned extra node that hears from every vertex of its graph and replies to every vertex, so that news
    crosses the graph in one step. The time is linear in vertices plus edges, and no weight depends on the graph's size.

    One round computes a message from each position, adds the pseudonodes' replies if the round has an exchange
    (Eqs. 11 to 13), sums the messages of each vertex's neighbors (Eq. 14), and moves the positions (Eq. 15).

    Args:
        in_channels: The number of input features of a vertex.
        steps: The paper's T: the number of exchanges with the pseudonodes.
        hops: The rounds of messages along edges in each step. The exchange happens in the middle one.
        message_dim: The width of a message, which the paper calls the hidden dimension.
        position_dim: The width of a position and of the output, which the paper calls the Q-space dimension.
        pseudonodes: The paper's n_p. 0 leaves the pseudonodes out.
        pieces: The paper's Q-units: the number of vectors in each pseudonode's position.
        edge_messages: Whether Eq. 14 is computed once for each edge, as in the paper. Otherwise messages are
            computed once for each vertex and summed by a sparse product, which is faster.
        aggregation: How a sum over neighbors is kept the same size in any graph. ``"mean"`` divides it by the degree
            plus one, as in the paper. The other two divide it by about the square root of the degree, and so keep more
            of its signal in a dense graph. Before that, ``"centered"`` takes the graph's mean message off each term,
            and ``"standardized"`` takes off the graph's mean sum, which keeps the differences in degree. The default
            is ``"centered"``, or ``"mean"`` with ``edge_messages``.
        dropout: The dropout rate of every perceptron.

    Raises:
        ValueError: If a size is out of range, or if ``edge_messages`` are to be ``"centered"``.

    Example:
        >>> import torch
        >>> from gym_gcp.agents import PseudonodeEncoder
        >>> encoder = PseudonodeEncoder(in_channels=5, position_dim=16)
        >>> edge_index = torch.tensor([[0, 1, 2, 3], [1, 0, 3, 2]])
        >>> encoder(torch.randn(4, 5), edge_index, batch=torch.tensor([0, 0, 1, 1])).shape
        torch.Size([4, 16])
    """

    def __init__(
        self,
        in_channels: int,
        steps: int = 1,
        hops: int = 3,
        message_dim: int = 32,
        position_dim: int = 32,
        pseudonodes: int = 4,
        pieces: int = 1,
        edge_messages: bool = False,
        aggregation: str | None = None,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        counts = {"steps": steps, "hops": hops, "pseudonodes": pseudonodes, "pieces": pieces}
        sizes = counts | {"message_dim": message_dim, "position_dim": position_dim}
        check_sizes(sizes | {"dropout": dropout, "edge_messages": edge_messages})
        self.steps, self.hops, self.num_pseudonodes, self.pieces = map(int, counts.values())
        self.message_dim = d = int(message_dim)
        self.out_channels = q = int(position_dim)
        self.dropout, self.edge_messages = float(dropout), edge_messages
        default = "mean" if edge_messages else "centered"
        self.aggregation = check_choice("aggregation", default if aggregation is None else aggregation, AGGREGATIONS)
        if aggregation == "centered" and edge_messages:
            raise ValueError('edge_messages cannot be centered: pass aggregation="mean" or "standardized"')
        self.embed = nn.Linear(check_integer("in_channels", in_channels, 1), q)
        self.pseudonodes = nn.Parameter(torch.randn(1, pseudonodes, 1, q))
        self.messages = nn.ModuleList(Perceptron(q, d, dropout) for _ in range(steps * hops))
        self.updates = nn.ModuleList(LocalUpdate(q, d, edge_messages, dropout) for _ in range(steps * hops))
        self.exchanges = nn.ModuleList(
            PseudonodeExchange(q, d, pieces, dropout) for _ in range(steps if pseudonodes else 0)
        )
        self.readout = Perceptron(q, q, 0)

    @property
    def block(self) -> int:
        """The rows in each block of a batch that `forward_rows` is fastest on."""
        return max(8, self.num_pseudonodes)

    def forward(self, x: Tensor, edge_index: Tensor, batch: Tensor | None = None) -> Tensor:
        """Embed the vertices of a batch of graphs.

        Args:
            x: The features, (vertices, ``in_channels``).
            edge_index: (2, edges). Messages go from the first row to the second.
            batch: The graph of each vertex, in any order. By default there is one graph.

        Returns:
            The embeddings, (vertices, ``position_dim``).

        Raises:
            ValueError: If the shapes do not agree, or an edge names a vertex that ``x`` does not have.
        """
        graph_of = np.zeros(len(x), np.int64) if batch is None else batch.cpu().numpy()
        edges = edge_index.cpu().numpy()
        if graph_of.shape != (len(x),) or edges.ndim != 2 or len(edges) != 2 or ((edges < 0) | (edges >= len(x))).any():
            raise ValueError(f"batch and edge_index, of shape (2, edges), must describe the {len(x)} vertices of x")
        if not len(x):
            return x.new_zeros(0, self.out_channels)
        arrays = empty_rows(np.unique(graph_of, return_counts=True)[1], edges.shape[1], 0, self.block)
        row_of = np.empty(len(x), np.int64)
        row_of[np.argsort(graph_of, kind="stable")] = np.flatnonzero(arrays.share)
        sources, targets = row_of[edges]
        arrays.indptr[1:] = np.bincount(targets, minlength=len(arrays.share)).cumsum()
        arrays.indices[:-1] = sources[np.argsort(targets, kind="stable")]
        (tensors,) = to_device([self.inputs(arrays) | {"places": row_of}], x.device)
        tensors["share"], places = tensors["share"].to(x.dtype), tensors["places"]
        tensors["features"] = x.new_zeros(len(arrays.share), x.shape[1]).index_copy(0, places, x)
        return self.forward_rows(TensorRows(arrays, tensors), symmetric=False)[places]

    def inputs(self, rows: Rows) -> dict[str, Array]:
        """Return the arrays that `forward_rows` reads."""
        arrays = row_arrays(rows)
        arrays["indptr"], arrays["indices"] = rows.indptr, rows.indices[: rows.indptr[-1]]
        arrays["factors"] = neighbor_factors(rows.indptr, rows.starts, rows.sizes, AGGREGATIONS.index(self.aggregation))
        if self.edge_messages:
            arrays["edge_index"] = edges_of(rows)
        return arrays

    def forward_rows(self, rows: TensorRows, symmetric: bool = True) -> Tensor:
        """The fast path, for a batch that is laid out in blocks already. It returns one embedding for each row."""
        neighborhoods = Neighborhoods(rows, self.aggregation, symmetric)
        positions = self.embed(rows.features)
        pseudonodes = self.pseudonodes.expand(rows.num_states, -1, self.pieces, -1)
        exchanges = iter(self.exchanges)
        for index, (emit, update) in enumerate(zip(self.messages, self.updates, strict=True)):
            messages = emit(positions)
            if self.num_pseudonodes and index % self.hops == self.hops // 2:
                replies, pseudonodes = next(exchanges)(rows, positions, messages, pseudonodes)
                messages = messages + replies
            positions = update(neighborhoods, positions, messages)
        embeddings: Tensor = self.readout(positions)
        return embeddings
