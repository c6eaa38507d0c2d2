"""What a saved LOMAC model holds, and how training resumes from it."""

import os
from dataclasses import asdict
from pathlib import Path
from types import UnionType
from typing import TYPE_CHECKING, Any

import torch
from stable_baselines3.common.utils import get_system_info

from gym_gcp._utils.arrays import Array
from gym_gcp._utils.checks import check_choice, check_number
from gym_gcp.agents import model_files
from gym_gcp.agents.lomac.policy import PseudonodePolicy
from gym_gcp.agents.lomac.settings import Settings
from gym_gcp.agents.model_files.arguments import class_name, decode, encode
from gym_gcp.agents.model_files.networks import describe_network, load_weights, stored_arguments
from gym_gcp.agents.networks.architecture import Architecture
from gym_gcp.agents.networks.q_network import QNetwork
from gym_gcp.agents.replay.buffer import PrioritizedReplay
from gym_gcp.graphs.seen import seen_notes

if TYPE_CHECKING:
    from gym_gcp.agents.lomac.algorithm import LOMAC


_COUNTERS = {
    "timesteps": "num_timesteps",
    "episodes": "_episode_num",
    "updates": "_n_updates",
    "lifetime_steps": "_lifetime_steps",
    "exploration_steps": "_exploration_steps",
    "exploration_rate": "exploration_rate",
}
_ARGUMENTS: dict[str, tuple[str, type | UnionType]] = {
    "seed": ("seed", int | None),
    "verbose": ("verbose", int | float),
    "tensorboard_log": ("tensorboard_log", str | None),
    "stats_window_size": ("_stats_window_size", int),
}
"""For each stored argument of the constructor, the attribute that holds it and the types that a file may give it."""
_REBUILT = ("lr_schedule", "exploration_schedule", "clip_range", "observation_space", "action_space")
"""What scripts for SB3 put in ``custom_objects`` so that it is not unpickled. Our files never hold these."""


def save(model: LOMAC, path: model_files.Location, include: set[str], exclude: set[str]) -> None:
    if unknown := (include | exclude) - {"replay_buffer"}:
        raise ValueError(f"only replay_buffer can be included or excluded, not {', '.join(sorted(unknown))}")
    policy, with_replay = model.policy, bool(include)
    header = describe_network(policy.q_net)
    if type(policy) is not PseudonodePolicy:
        header |= {"policy": encode({"policy_class": type(policy)}), "policy_kwargs": encode(model.policy_kwargs)}
    if policy.has_own_predict or type(policy.q_net) is not QNetwork:
        header["acts_by"] = class_name(type(policy))
    own_state = {
        name: value for name, value in policy.state_dict().items() if not name.startswith(("q_net.", "q_net_target."))
    }
    if isinstance(path, str | os.PathLike) and Path(path).suffix == ".safetensors":
        if with_replay or own_state:
            raise ValueError("a .safetensors file holds the Q-network's weights only: save anything more to a .zip")
        header |= {"notes": seen} if (seen := seen_notes(model.notes)) else {}
        model_files.write_weights(Path(path), policy.q_net, **header)
        return
    moments, other_optimizer_state = _optimizer_state(policy)
    header |= {
        "policy_kwargs": encode(model.policy_kwargs),
        "settings": asdict(model.settings),
        "arguments": {key: getattr(model, attribute) for key, (attribute, _) in _ARGUMENTS.items()},
        "notes": model.notes,
        "counters": {key: getattr(model, attribute) for key, attribute in _COUNTERS.items()},
        "generator": model._generator.bit_generator.state,
        "optimizer": type(policy.optimizer).__name__,
        "optimizer_state": encode(other_optimizer_state),
        "system": get_system_info(print_info=False)[1],
    }
    tensors = {"network": policy.q_net.state_dict(), "target": policy.q_net_target.state_dict()}
    tensors |= {"optimizer": moments, "policy": own_state}
    groups = {name: model_files.to_arrays(group) for name, group in tensors.items()}
    groups["observation"] = model._observation_to_continue() or {}
    if with_replay:
        groups["replay"] = model.replay_buffer.export()
    model_files.write_archive(path, header, groups)


def _optimizer_state(policy: PseudonodePolicy) -> tuple[dict[str, torch.Tensor], dict[str, Any]]:
    """Return the optimizer's tensors, and its other values, each under ``parameter:key``."""
    state = {
        f"{name}:{key}": value
        for name, parameter in policy.named_parameters()
        for key, value in policy.optimizer.state.get(parameter, {}).items()
    }
    tensors = {name: value for name, value in state.items() if torch.is_tensor(value)}
    return tensors, {name: value for name, value in state.items() if name not in tensors}


def load[Model: LOMAC](
    cls: type[Model], path: model_files.Location, env: Any, device: Any, print_system_info: bool, **overrides: Any
) -> Model:
    """``overrides`` holds constructor arguments, counters, and the classes that the file names."""
    overrides = {name: value for name, value in overrides.items() if name not in _REBUILT}
    if "preset" in overrides:
        raise ValueError("a saved model keeps its own settings, so it takes no preset: pass the settings to change")
    supplied = dict(overrides.pop("policy_kwargs", None) or {})
    for name in ("encoder_class", "encoder_kwargs", "optimizer_class"):
        if (value := overrides.pop(name, None)) is not None:
            supplied[name] = value
    counters = {name: overrides.pop(name) for name in _COUNTERS.values() if name in overrides}
    policy_class = overrides.pop("policy_class", None)
    with model_files.opened(path) as (header, groups):
        model_files.require_method(header, "lomac")
        policy_class = decode(header.get("policy", {}), {"policy_class": policy_class})["policy_class"]
        saved_kwargs = dict(header.get("policy_kwargs", header["architecture"]))
        if "optimizer_class" in supplied:  # unlike an encoder, it may be another than the saved one
            saved_kwargs.pop("optimizer_class", None)
        policy_kwargs = stored_arguments(header, saved_kwargs, supplied)
        if not supplied and not policy_class:
            Architecture.from_kwargs({key: own for key, own in policy_kwargs.items() if key in Architecture.KEYS})
        stored = dict(header.get("settings", {}))
        Settings(**stored)
        stored |= _checked_arguments(header.get("arguments", {}))
    if print_system_info:
        print("== CURRENT SYSTEM INFO ==", get_system_info(print_info=False)[1], sep="\n")
        print("== SAVED MODEL SYSTEM INFO ==", header.get("system", "This file does not record it."), sep="\n")
    # Outside the block, so that a fault of the environment or an override is not blamed on the file.
    model = cls(policy_class or PseudonodePolicy, env, policy_kwargs=policy_kwargs, device=device, **stored | overrides)
    with model_files.blaming(path):
        _restore_weights(model.policy, header, groups, changed=bool(supplied or policy_class))
        if "counters" in header:
            _restore_training(model, header, groups)
        else:
            model.notes = seen_notes(header.get("notes", {}))
    vars(model).update(counters)
    return model


def _checked_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    for key, value in arguments.items():
        _, types = _ARGUMENTS[check_choice("argument", key, _ARGUMENTS)]
        if not isinstance(value, types):
            raise ValueError(f"its {key} is {value!r}")
    return arguments


def _restore_weights(
    policy: PseudonodePolicy, header: dict[str, Any], groups: model_files.Groups, changed: bool
) -> None:
    load_weights(policy.q_net, groups["network"], changed)
    load_weights(policy.q_net_target, groups.get("target", groups["network"]), changed)
    policy.load_state_dict(model_files.to_tensors(groups.get("policy", {})), strict=False)
    optimizer = header.get("optimizer", "Adam")
    if not groups.get("optimizer") or type(policy.optimizer).__name__ != optimizer:
        return  # an optimizer of another kind starts afresh
    parameters = dict(policy.named_parameters())
    entries = model_files.to_tensors(groups["optimizer"]) | decode(header.get("optimizer_state", {}), {})
    for entry, value in entries.items():
        name, key = entry.rsplit(":", 1)
        if "exp_avg" in key and value.shape != parameters[name].shape:  # the fused kernels do not check
            raise ValueError(f"the optimizer's {entry} has the wrong shape")
        policy.optimizer.state[parameters[name]][key] = value
    policy.optimizer.load_state_dict(policy.optimizer.state_dict())  # this moves each tensor to its device


def _restore_training(model: LOMAC, header: dict[str, Any], groups: model_files.Groups) -> None:
    for key, attribute in _COUNTERS.items():
        if (value := header["counters"][key]) is not None or key != "exploration_steps":
            check_number(key, value, 0)
        setattr(model, attribute, value)
    model.notes, model._last_obs = dict(header["notes"]), groups.get("observation") or None
    fraction = header["settings"]["exploration_fraction"]
    if model._exploration_steps and model.exploration_fraction != fraction:
        # The new fraction is of the same first run. If that had no exploration, it is of the next run.
        steps = model._exploration_steps * model.exploration_fraction
        model._exploration_steps = max(1, round(steps / fraction)) if fraction else None
    if model.seed == header["arguments"]["seed"]:
        model._generator.bit_generator.state = header["generator"]
    if model.env is not None and model.seed is not None and model._lifetime_steps:
        # The model's own seed would replay the graphs that it has already trained on.
        model.env.seed(int(model._generator.integers(2**31)))
    if "replay" in groups:
        restore_replay(model, groups["replay"], keep_size=model.buffer_size != header["settings"]["buffer_size"])


def restore_replay(model: LOMAC, arrays: dict[str, Array], keep_size: bool = False) -> None:
    """Give the model a stored buffer. That brings its own size, unless the model is to ``keep_size``."""
    replay = PrioritizedReplay.restore(arrays)
    model.replay_buffer = replay.resized(model.buffer_size) if keep_size else replay
    model.buffer_size = model.replay_buffer.buffer_size
