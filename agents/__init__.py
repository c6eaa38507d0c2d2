"""The LOMAC agent. Its names load on first use, so that decoding alone does not import SB3."""

import pkgutil
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gym_gcp.agents.algorithm import LOMAC
    from gym_gcp.agents.policy import PseudonodePolicy
    from gym_gcp.agents.schedule import WarmupDecay

__all__ = ["LOMAC", "PseudonodePolicy", "WarmupDecay"]

_MODULES = {"LOMAC": "algorithm", "PseudonodePolicy": "policy", "WarmupDecay": "schedule"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return pkgutil.resolve_name(f"{__name__}.{_MODULES[name]}:{name}")
