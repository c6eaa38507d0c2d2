"""The shape of a network: its view, its encoder and its heads."""

import inspect
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

from torch import nn

from gym_gcp._utils.checks import check_choice, check_flag, check_number
from gym_gcp.agents.networks.pseudonodes import PseudonodeEncoder, check_sizes
from gym_gcp.agents.views.base import View
from gym_gcp.agents.views.catalog import VIEWS
from gym_gcp.agents.views.class_view import ClassView

PSEUDONODE_DEFAULTS = {
    name: parameter.default
    for name, parameter in inspect.signature(PseudonodeEncoder).parameters.items()
    if name != "in_channels"
}
_VIEW_OPTIONS = {entry.name for view in VIEWS.values() for entry in fields(view)}


def find_class(argument: str, given: Any, base: type) -> Any:
    """Return ``given`` if it is a subclass of ``base``, or import the one that a ``module:Class`` string names."""
    found = given
    if isinstance(given, str):
        try:
            found = pkgutil.resolve_name(given)
        except (ImportError, AttributeError, ValueError) as error:
            raise ValueError(f"cannot load the {argument} {given!r}, which should be module:Class: {error}") from None
    if not (isinstance(found, type) and issubclass(found, base)):
        raise ValueError(f"{argument} must be a subclass of {base.__name__}, not {found!r}")
    return found


@dataclass(frozen=True)
class Architecture:
    """What ``policy_kwargs`` says about a network.

    Attributes:
        view: What the network is shown.
        encoder_class: The module that embeds each vertex.
        encoder_kwargs: Its arguments, besides ``in_channels``.
        dueling: Whether Q is a state's value plus an action's advantage. Otherwise it is Eq. 16 alone.
        known_return: Whether the network predicts only the part of the return that is not known in advance.
        temperature: Above 0, training does not play the best action, but draws one from a softmax of the Q-values, so
            that it tries the close rivals. The unit is the standard deviation of the state's Q-values.
        dueling_mean: A dueling head's value is the Q-value of that choice or, by this share, that of a random action.
        compact: Whether the decoder may also play with two much smaller networks, which are compiled.
    """

    view: View = field(default_factory=ClassView)
    encoder_class: type[nn.Module] = PseudonodeEncoder
    encoder_kwargs: Mapping[str, Any] = field(default_factory=dict)
    dueling: bool = True
    known_return: bool = False
    temperature: float = 0.0
    dueling_mean: float = 0.0
    compact: bool = False

    KEYS = (
        "view",
        "encoder_class",
        "encoder_kwargs",
        "dueling",
        "known_return",
        "temperature",
        "dueling_mean",
        "compact",
        *sorted(_VIEW_OPTIONS),
        *PSEUDONODE_DEFAULTS,
    )

    @classmethod
    def from_kwargs(cls, policy_kwargs: Mapping[str, Any]) -> Self:
        """Check ``policy_kwargs``, in which the pseudonode encoder's arguments may also stand at the top level."""
        for key in policy_kwargs:
            check_choice("policy_kwargs entry", key, cls.KEYS)
        view = _make_view(policy_kwargs)
        encoder_class = find_class("encoder_class", policy_kwargs.get("encoder_class") or PseudonodeEncoder, nn.Module)
        arguments = policy_kwargs.get("encoder_kwargs") or {}
        if not isinstance(arguments, Mapping) or "in_channels" in arguments:
            raise ValueError("encoder_kwargs must be a dict without in_channels, which the view decides")
        sizes = {key: value for key, value in policy_kwargs.items() if key in PSEUDONODE_DEFAULTS}
        if encoder_class is PseudonodeEncoder:
            arguments = _pseudonode_arguments(view, sizes, arguments)
        elif sizes:
            raise ValueError(
                f"{next(iter(sizes))} is for our encoder: put {encoder_class.__name__}'s arguments in encoder_kwargs"
            )
        dueling = check_flag("dueling", policy_kwargs.get("dueling", True))
        known_return = check_flag("known_return", policy_kwargs.get("known_return", False))
        dueling_mean = check_number("dueling_mean", policy_kwargs.get("dueling_mean", 0.0), 0, 1)
        if dueling_mean and not dueling:
            raise ValueError("dueling_mean needs dueling=True")
        temperature = check_number("temperature", policy_kwargs.get("temperature", 0.0), 0)
        heads = {"known_return": known_return, "temperature": temperature, "dueling_mean": dueling_mean}
        for name, used in ({"dueling=False": not dueling} | heads).items():
            if used and not view.uses_rewards:
                raise ValueError(f'{name} needs view="graph"')
        compact = check_flag("compact", policy_kwargs.get("compact", False))
        if compact and view.uses_rewards:
            raise ValueError("compact needs the class view")
        return cls(view, encoder_class, dict(arguments), dueling, known_return, temperature, dueling_mean, compact)

    def to_kwargs(self) -> dict[str, Any]:
        """Return ``policy_kwargs`` that give this architecture, with every default written out."""
        encoder = self.encoder_kwargs
        if self.encoder_class is not PseudonodeEncoder:
            encoder = {"encoder_class": self.encoder_class, "encoder_kwargs": dict(encoder)}
        heads = {name: getattr(self, name) for name in ("dueling", "known_return", "temperature", "dueling_mean")}
        return {"view": self.view.name, **vars(self.view), **heads, "compact": self.compact, **encoder}

    def make_encoder(self) -> nn.Module:
        try:
            return self.encoder_class(in_channels=len(self.view.feature_names), **self.encoder_kwargs)
        except TypeError as error:
            call = f"{self.encoder_class.__name__}(in_channels=..., **encoder_kwargs)"
            raise ValueError(f"cannot build the encoder as {call}: {error}") from error


def _make_view(policy_kwargs: Mapping[str, Any]) -> View:
    kind = VIEWS[check_choice("view", policy_kwargs.get("view", ClassView.name), VIEWS)]
    options = {key: value for key, value in policy_kwargs.items() if key in _VIEW_OPTIONS}
    for key in options.keys() - {entry.name for entry in fields(kind)}:
        raise ValueError(f'{key} has no meaning with view="{kind.name}"')
    return kind(**options)


def _pseudonode_arguments(view: View, sizes: Mapping[str, Any], encoder_kwargs: Mapping[str, Any]) -> dict[str, Any]:
    for key, value in encoder_kwargs.items():
        if sizes.get(check_choice("encoder_kwargs entry", key, PSEUDONODE_DEFAULTS), value) != value:
            raise ValueError(f"policy_kwargs and its encoder_kwargs disagree about {key}")
    arguments = {**PSEUDONODE_DEFAULTS, **sizes, **encoder_kwargs}
    check_sizes(arguments)
    if arguments["aggregation"] is None:
        arguments["aggregation"] = "mean" if arguments["edge_messages"] else view.aggregation
    return arguments
