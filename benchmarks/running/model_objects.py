"""A model in memory as a method of a benchmark."""

from dataclasses import dataclass
from typing import Any

from gymnasium import spaces

from gym_gcp.agents.actor_critic.policy import PseudonodeActorCriticPolicy
from gym_gcp.agents.decoding.methods import decode_one
from gym_gcp.agents.lomac.algorithm import LOMAC
from gym_gcp.agents.networks.q_network import QNetwork
from gym_gcp.graphs.generators.families import queen
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.core.request import Method, Outcome, Request
from gym_gcp.wrappers.methods import as_method


@dataclass(frozen=True)
class _Decoded:
    """Plays as the model's file would, with no environment. Unlike a whole model, it can be sent to a worker."""

    network: QNetwork
    takes_device = False

    def __call__(self, graph: Graph, request: Request) -> Outcome:
        return decode_one(self.network, graph, request)


def method_of_object(model: Any) -> Method:
    """Return the method for a LOMAC model, or for another with Stable-Baselines3's ``predict``."""
    if isinstance(model, LOMAC) and not model.policy.has_own_predict:
        model.color(queen(6, 6))  # ends training mode, and keeps the slow first call out of the measurements
        return _Decoded(model.policy.q_net)
    space = getattr(model, "observation_space", None)
    if (
        space is None
        or isinstance(model, LOMAC)
        or isinstance(getattr(model, "policy", 0), PseudonodeActorCriticPolicy)
    ):
        return as_method(model)
    if not isinstance(space, spaces.Dict) or set(space.spaces) - {"edges"} != {"vertices", "chain", "action_mask"}:
        raise ValueError(
            f"this {type(model).__name__} does not read the environment's usual observation: give it as "
            "as_method(model, wrappers, ...), with the wrappers and arguments that it was trained with"
        )
    shapes: dict[str, Any] = {name: part.shape for name, part in space.items()}
    edges = {"max_edges": shapes["edges"][0]} if "edges" in shapes else {"edges": False}
    return as_method(model, max_vertices=shapes["vertices"][0], **edges)
