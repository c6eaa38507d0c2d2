"""LOMAC, its network for other algorithms, and the policy and training of the learned search.

The names load on first use, so that decoding does not import SB3.
"""

from typing import TYPE_CHECKING

from gym_gcp._utils.lazy import lazy_getattr

if TYPE_CHECKING:
    from gym_gcp.agents.actor_critic.imitation import actions_for_coloring
    from gym_gcp.agents.actor_critic.maskable import MaskablePseudonodePolicy as MaskablePseudonodePolicy
    from gym_gcp.agents.actor_critic.module import PseudonodeActorCritic
    from gym_gcp.agents.actor_critic.policy import PseudonodeActorCriticPolicy
    from gym_gcp.agents.lomac.algorithm import LOMAC
    from gym_gcp.agents.lomac.policy import PseudonodePolicy
    from gym_gcp.agents.lomac.schedule import WarmupDecay
    from gym_gcp.agents.lomac.settings import Settings
    from gym_gcp.agents.networks.pseudonodes import PseudonodeEncoder
    from gym_gcp.agents.search.policy import SearchPolicy
    from gym_gcp.agents.search.training import train_search
    from gym_gcp.agents.tuning.tuning import tune
    from gym_gcp.agents.validation.callback import ValidationCallback

# The maskable policy is left out, so that a star import does not need its extra.
__all__ = [
    "LOMAC",
    "PseudonodeActorCritic",
    "PseudonodeActorCriticPolicy",
    "PseudonodeEncoder",
    "PseudonodePolicy",
    "SearchPolicy",
    "Settings",
    "ValidationCallback",
    "WarmupDecay",
    "actions_for_coloring",
    "train_search",
    "tune",
]

_MODULES = {
    "LOMAC": "lomac.algorithm",
    "MaskablePseudonodePolicy": "actor_critic.maskable",
    "PseudonodeActorCritic": "actor_critic.module",
    "PseudonodeActorCriticPolicy": "actor_critic.policy",
    "PseudonodeEncoder": "networks.pseudonodes",
    "PseudonodePolicy": "lomac.policy",
    "SearchPolicy": "search.policy",
    "train_search": "search.training",
    "tune": "tuning.tuning",
    "Settings": "lomac.settings",
    "ValidationCallback": "validation.callback",
    "WarmupDecay": "lomac.schedule",
    "actions_for_coloring": "actor_critic.imitation",
}
__getattr__ = lazy_getattr(__name__, _MODULES)
