"""The Q-network in a model or weights file."""

from collections.abc import Mapping
from typing import Any

import torch

from gym_gcp._utils.arrays import Array
from gym_gcp.agents.model_files.arguments import NotSuppliedError, class_name, decode, encode
from gym_gcp.agents.model_files.container import Location, opened, require_method, to_tensors
from gym_gcp.agents.networks.architecture import Architecture, find_class
from gym_gcp.agents.networks.pseudonodes import PseudonodeEncoder
from gym_gcp.agents.networks.q_network import QNetwork


def describe_network(network: QNetwork) -> dict[str, Any]:
    """Return the header entries from which `read_network` builds the network again."""
    return {"architecture": encode(network.architecture.to_kwargs())}


def needs_encoder(location: Location) -> bool:
    """Whether the file was saved with an encoder of the user's own, whose class must be given to open it."""
    with opened(location) as (header, _):
        return "encoder_class" in header.get("architecture", {})


def read_network(location: Location, encoder_class: type | str | None = None) -> QNetwork:
    """Return the network of a model or weights file, on the CPU and ready to decode."""
    supplied = {"encoder_class": find_class("encoder_class", encoder_class, torch.nn.Module)} if encoder_class else {}
    with opened(location) as (header, groups), torch.random.fork_rng(devices=[]):
        require_method(header, "lomac")
        if policy := header.get("acts_by"):
            raise NotSuppliedError(
                f"chooses its actions by code in {policy}: open it with LOMAC.load(..., policy_class=), "
                "and use that model's color() or as_method(model)"
            )
        network = QNetwork(Architecture.from_kwargs(stored_arguments(header, header["architecture"], supplied)))
        load_weights(network, groups["network"], changed=bool(supplied))
    return network.eval()


def stored_arguments(
    header: Mapping[str, Any], stored: Mapping[str, Any], supplied: Mapping[str, Any]
) -> dict[str, Any]:
    """Decode ``policy_kwargs``, and check that a supplied encoder is the one that the file's network has."""
    supplied = dict(supplied)
    if "encoder_class" in supplied and "encoder_class" not in stored:
        saved = header["architecture"].get("encoder_class", encode(PseudonodeEncoder))
        decode({"encoder_class": saved}, {"encoder_class": supplied.pop("encoder_class")})
    return decode(stored, supplied)


def load_weights(network: QNetwork, arrays: dict[str, Array], changed: bool) -> None:
    """Fill a network. If the caller ``changed`` what the file describes, a misfit is not the file's fault."""
    try:
        network.load_state_dict(to_tensors(arrays))
    except RuntimeError as error:
        if not changed:
            raise
        cause = " ".join(str(error).partition("\n")[2].split())[:300]
        encoder = class_name(type(network.encoder))
        raise NotSuppliedError(f"holds weights that do not fit {encoder} with these arguments: {cause}") from None
