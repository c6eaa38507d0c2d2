"""Deep copies of environments that are quick enough for tree search, since they share whatever never changes."""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium import Space

from gym_gcp.graphs.graph import Graph

type Memo = dict[int, Any]

_UNCHANGING = frozenset({type(None), bool, int, float, str, Graph})


def copy_object[Copied](original: Copied, memo: Memo, shared: Iterable[Any], **kept: Any) -> Copied:
    """Do the work of ``__deepcopy__``.

    Args:
        original: An object whose ``__getstate__`` gives a dict of attributes.
        memo: That of ``copy.deepcopy``.
        shared: The objects that the copy refers to as they are.
        **kept: Attributes that the copy gets as they are, although ``__getstate__`` leaves them out.
    """
    twin = memo[id(original)] = object.__new__(type(original))
    for part in shared:
        memo.setdefault(id(part), part)
    state: Any = original.__getstate__()
    attributes = {name: own if type(own) in _UNCHANGING else _copied(own, memo) for name, own in state.items()}
    getattr(twin, "__setstate__", vars(twin).update)(attributes | kept)
    return twin


def _copied(value: Any, memo: Memo) -> Any:
    """As ``copy.deepcopy``, with shortcuts for the types that environments are made of."""
    kind = type(value)
    if kind in _UNCHANGING:
        return value
    if (key := id(value)) in memo:
        return memo[key]
    twin: Any
    if kind is np.ndarray and not value.dtype.hasobject:
        twin = value.copy("K")
    elif isinstance(value, tuple) and hasattr(kind, "_fields"):
        twin = tuple.__new__(kind, [_copied(field, memo) for field in value])
    elif kind is np.random.Generator and type(value.bit_generator.seed_seq) is np.random.SeedSequence:
        twin = _copied_generator(value.bit_generator)
    elif kind is list:
        twin = memo[key] = []
        twin += [_copied(item, memo) for item in value]
    elif kind.__module__.startswith("gymnasium.spaces.") and isinstance(value, Space):
        twin = _copied_space(value, memo)
    else:
        return copy.deepcopy(value, memo)
    memo[key] = twin
    memo.setdefault(id(memo), []).append(value)  # as deepcopy does, so that no other object can take its id
    return twin


def _copied_generator(bits: Any) -> np.random.Generator:
    """NumPy's own copy first seeds a generator from the system, which takes as long as all the rest of this work."""
    twin = type(bits)(np.random.SeedSequence(**bits.seed_seq.state))
    twin.state = bits.state
    return np.random.Generator(twin)


def _copied_space(space: Space[Any], memo: Memo) -> Space[Any]:
    """Share a space's bounds, which can be large. The copy has its own random numbers and its own parts."""
    twin = object.__new__(type(space))
    attributes = vars(twin)
    attributes.update(vars(space))
    for name, value in vars(space).items():
        if type(value) is dict:
            attributes[name] = {key: _copied(part, memo) for key, part in value.items()}
        elif isinstance(value, np.random.Generator | Space) or name == "spaces":
            attributes[name] = _copied(value, memo)
    return twin
