"""Argument checks whose errors name the argument."""

import math
import sys
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any


def check_integer(name: str, value: Any, low: int, high: float = math.inf) -> int:
    """Return ``value`` as an ``int`` if it is an integer in ``low..high``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be an integer {_span(low, high)}, not {value!r}")
    return int(value)


def check_number(name: str, value: Any, low: float, high: float = math.inf) -> float:
    """Return ``value`` as a ``float`` if it is a finite number in ``[low, high]``."""
    is_number = isinstance(value, Real) and not isinstance(value, bool) and _fits_a_float(value)
    if not is_number or not low <= value <= high:
        raise ValueError(f"{name} must be a number {_span(low, high)}, not {value!r}")
    return float(value)


def check_flag(name: str, value: Any) -> bool:
    """Return ``value`` if it is ``True`` or ``False``."""
    if not isinstance(value, bool):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return value


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    """Return ``value`` if it is one of ``choices``."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"unknown {name} {value!r}; choose from {', '.join(choices)}")
    return value


def _fits_a_float(value: Any) -> bool:
    return abs(value) <= sys.float_info.max if isinstance(value, int) else math.isfinite(value)


def _span(low: float, high: float) -> str:
    if high == math.inf:
        return f"of at least {low:,}"
    return f"of at most {high:,}" if low == -math.inf else f"from {low:,} to {high:,}"
