"""`PseudonodeActorCritic` as a policy for MaskablePPO."""

from gym_gcp.agents.on_policy import PseudonodeActorCriticPolicy
from gym_gcp.extras import needs_extra

with needs_extra("maskable"):
    from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy


class MaskablePseudonodePolicy(PseudonodeActorCriticPolicy, MaskableActorCriticPolicy):  # type: ignore[misc]
    """The same policy, of the type that MaskablePPO checks for."""
