"""Observations as PyTorch Geometric's graphs, without padding."""

import pkgutil
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import gymnasium as gym

from gym_gcp._utils.pyg_import import importing_pyg
from gym_gcp.envs.base import ColoringEnv
from gym_gcp.wrappers.observations import class_of, require_keys


def to_pyg(observation: Mapping[str, Any], env: Any = None) -> Any:
    """Turn one observation, or a batch of them, into a PyTorch Geometric ``Batch`` without padding.

    The observation may hold NumPy arrays, as from a single or a vector environment, or torch tensors, such as the
    float32 ones that Stable-Baselines3 gives to a policy. The result is on the device of those tensors.

    Args:
        observation: The environment's dict, with ``edges``. It may have passed through `scale_attributes`.
        env: The Gymnasium environment that made the observation, or its class. It is needed only where two kinds
            of environment have the same keys, since the keys otherwise tell.

    Returns:
        A ``Batch`` with one graph for each observation. ``x`` has the real rows of ``vertices``, and ``edge_index``
        has each edge in both directions, in ascending order. Every other key keeps its name, and has a row for each
        real vertex if it describes vertices, or else a row for each graph. ``action_mask`` is boolean. It describes
        vertices in the one-way environment, and has a row of colors for each graph in the conventional one.

    Raises:
        ValueError: If the observation lacks a key, has the wrong shapes, or has an edge to a missing vertex.

    Example:
        >>> import gymnasium as gym
        >>> import networkx as nx
        >>> envs = gym.make_vec("gym_gcp:GraphColoring-OneWay-v0", num_envs=2)
        >>> observations, info = envs.reset(options={"graph": [nx.path_graph(3), nx.cycle_graph(4)]})
        >>> batch = to_pyg(observations)
        >>> tuple(batch.x.shape), batch.num_edges, batch.batch.tolist()
        ((7, 6), 12, [0, 0, 0, 1, 1, 1, 1])
    """
    import torch

    if not hasattr(observation, "keys"):
        raise ValueError(f"expected the environment's observation, a dict, not a {type(observation).__name__}")
    keys = list(observation.keys())
    require_keys(keys, "vertices", "edges")
    kind: type[ColoringEnv] = _class_with_keys(keys) if env is None else env if isinstance(env, type) else class_of(env)
    require_keys(keys, *kind.vertex_keys, *kind.graph_keys)
    # An array is copied, since it may be read-only, or be overwritten by the next step.
    parts = {key: part if torch.is_tensor(part := observation[key]) else torch.tensor(part) for key in keys}
    if parts["vertices"].ndim == 2:
        parts = {key: part[None] for key, part in parts.items()}
    vertices, edges = parts["vertices"], parts.pop("edges").long()
    if vertices.ndim != 3 or edges.ndim != 3 or edges.shape[::2] != (len(vertices), 2) or not len(vertices):
        shapes = f"{tuple(vertices.shape)} and {tuple(edges.shape)}"
        raise ValueError(f"vertices and edges must have the shapes (B, N, features) and (B, edges, 2), not {shapes}")
    return _as_batch(kind, parts, edges)


def as_data(kind: type[ColoringEnv], parts: dict[str, Any], size: int, edge_index: Any) -> Any:
    """Return the ``Data`` of one observation's tensors, whose first ``size`` vertices are real."""
    with importing_pyg():
        from torch_geometric.data import Data

    fields = _without_padding(kind, {key: part[None] for key, part in parts.items()}, (0, slice(size)))
    return Data(edge_index=edge_index, **fields)


def _as_batch(kind: type[ColoringEnv], parts: dict[str, Any], edges: Any) -> Any:
    """Return what ``Batch.from_data_list`` would, without making a ``Data`` for each graph."""
    import torch

    with importing_pyg():
        from torch_geometric.data import Batch
        from torch_geometric.utils import cumsum

    sizes, rows = kind.count_vertices(parts).long(), parts["vertices"].shape[1]
    is_edge = edges[..., 0] != edges[..., 1]  # padding is (-1, -1), and TorchRL blanks a last observation with zeros
    if (sizes > rows).any() or (((edges < 0) | (edges >= sizes[:, None, None])) & is_edge[..., None]).any():
        raise ValueError("the observation's edges and vertices do not agree: a wrapper may have changed them")
    starts, graphs = cumsum(sizes), torch.arange(len(sizes) + 1, device=edges.device)
    real = (torch.arange(rows, device=edges.device) < sizes[:, None]).nonzero(as_tuple=True)
    fields = _without_padding(kind, parts, real)
    edge_index = _in_both_directions((edges + starts[:-1, None, None]).flatten(0, 1), is_edge.flatten())
    batch = Batch(edge_index=edge_index, batch=real[0], ptr=starts, **fields)
    # Indexing a batch reads where each graph's part of a field starts, and what was added to its values.
    slices = {key: starts if key == "x" or key in kind.vertex_keys else graphs for key in fields}
    batch._slice_dict = {key: own.cpu() for key, own in (slices | {"edge_index": cumsum(2 * is_edge.sum(1))}).items()}
    batch._inc_dict = dict.fromkeys(fields, torch.zeros(len(sizes), dtype=torch.long)) | {
        "edge_index": starts[:-1].cpu()
    }
    return batch


def _without_padding(kind: type[ColoringEnv], parts: dict[str, Any], real: tuple[Any, Any]) -> dict[str, Any]:
    """Return the fields of a batch of tensors. ``real`` indexes the observations and their real vertices."""
    graphs, rows = parts["vertices"].shape[:2]
    fields = dict(parts)
    for key in kind.vertex_keys:
        fields[key] = (parts[key] if parts[key].shape[1] == rows else parts[key].reshape(graphs, rows, -1))[real]
    fields["action_mask"] = fields["action_mask"] > 0
    return {"x": fields.pop("vertices"), **fields}


def _in_both_directions(pairs: Any, is_edge: Any) -> Any:
    """Return the edges among (pairs, 2) as a sorted ``edge_index``."""
    import torch

    first, second = pairs.T
    keys = torch.cat([(first << 32 | second).masked_select(is_edge), (second << 32 | first).masked_select(is_edge)])
    if keys.is_cpu:
        keys.numpy().sort()  # many times as fast as PyTorch's
    else:
        keys = keys.sort().values
    return torch.stack([keys >> 32, keys & 0xFFFFFFFF])


def _class_with_keys(keys: Collection[str]) -> type[ColoringEnv]:
    """Return the environment that accounts for the most of these keys, and has no others."""
    for spec in list(gym.registry.values()):
        if str(spec.entry_point).startswith("gym_gcp.envs."):
            pkgutil.resolve_name(str(spec.entry_point))
    # A class that is defined again, as in a notebook, replaces its earlier self.
    kinds = {(kind.__qualname__, kind.vertex_keys, kind.graph_keys): kind for kind in _subclasses(ColoringEnv)}.values()
    own_keys = {kind: {*kind.vertex_keys, *kind.graph_keys} for kind in kinds}
    fitting = [k for k in kinds if own_keys[k] <= set(keys) and k.count_vertices is not ColoringEnv.count_vertices]
    most = max((len(own_keys[kind]) for kind in fitting), default=0)
    best = [kind for kind in fitting if len(own_keys[kind]) == most]
    if not best:
        raise ValueError(f"no environment has an observation with the keys {', '.join(keys)}")
    if len({(frozenset(kind.vertex_keys), kind.count_vertices) for kind in best}) > 1:
        raise ValueError(f"the observation fits {' and '.join(kind.__name__ for kind in best)}: pass env=")
    return best[0]


def _subclasses(parent: type[ColoringEnv]) -> Iterator[type[ColoringEnv]]:
    for child in parent.__subclasses__():
        yield child
        yield from _subclasses(child)
