"""SB3's files name their policy class by its module, and the PPO and A2C models of version 0.1.0 name this one."""

from typing import Any

from gym_gcp.agents.actor_critic import policy


class PseudonodeActorCriticPolicy(policy.PseudonodeActorCriticPolicy):
    """The policy of such a file, whose stored arguments may include some that a new policy refuses."""

    def __init__(self, *arguments: Any, **stored: Any) -> None:
        super().__init__(*arguments, **policy.usable_arguments(stored))
