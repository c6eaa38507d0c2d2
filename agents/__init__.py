"""LOMAC, and its network for other algorithms. The names load on first use, so that decoding does not import SB3."""

import pkgutil
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gym_gcp.agents.actor_critic import PseudonodeActorCritic as PseudonodeActorCritic
    from gym_gcp.agents.algorithm import LOMAC as LOMAC
    from gym_gcp.agents.maskable import MaskablePseudonodePolicy as MaskablePseudonodePolicy
    from gym_gcp.agents.on_policy import PseudonodeActorCriticPolicy as PseudonodeActorCriticPolicy
    from gym_gcp.agents.policy import PseudonodePolicy as PseudonodePolicy
    from gym_gcp.agents.schedule import WarmupDecay as WarmupDecay

_MODULES = {
    "LOMAC": "algorithm",
    "MaskablePseudonodePolicy": "maskable",
    "PseudonodeActorCritic": "actor_critic",
    "PseudonodeActorCriticPolicy": "on_policy",
    "PseudonodePolicy": "policy",
    "WarmupDecay": "schedule",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return pkgutil.resolve_name(f"{__name__}.{_MODULES[name]}:{name}")
