"""The file of the best model, for LOMAC and for SB3's own algorithms."""

import copy
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.save_util import load_from_zip_file

from gym_gcp._utils.atomic import write_atomically
from gym_gcp.agents import model_files
from gym_gcp.agents.lomac.algorithm import LOMAC
from gym_gcp.agents.model_files.container import archive_members


def save_atomically(model: BaseAlgorithm, path: Path) -> None:
    """Save a model in its own format, so that a crash or a full disk leaves the earlier file whole."""
    if isinstance(model, LOMAC):
        model.save(path)
        return
    content = io.BytesIO()
    model.save(content)
    write_atomically(path, content.getvalue())


@contextmanager
def wearing_weights(model: BaseAlgorithm, path: Path) -> Iterator[int | None]:
    """Give the model a file's weights for this block, and yield their timesteps if known. Nothing is unpickled."""
    own = copy.deepcopy(model.policy.state_dict())
    try:
        yield _load_lomac(model, path) if isinstance(model, LOMAC) else _load_sb3(model, path)
    finally:
        model.policy.load_state_dict(own)


def _load_lomac(model: LOMAC, path: Path) -> int | None:
    with model_files.opened(path) as (header, groups):
        model.policy.q_net.load_state_dict(model_files.to_tensors(groups["network"]))
        model.policy.load_state_dict(model_files.to_tensors(groups.get("policy", {})), strict=False)
        return int(header["counters"]["timesteps"]) if "counters" in header else None


def _load_sb3(model: BaseAlgorithm, path: Path) -> int:
    try:
        members = archive_members(path.read_bytes())  # SB3 reads the weights in a way that skips their checksum
        parameters: Any = load_from_zip_file(path, load_data=False, device=model.device)[1]
        model.policy.load_state_dict(parameters["policy"])
        return int(json.loads(members["data"])["num_timesteps"])
    except (KeyError, RuntimeError, ValueError) as error:
        cause = " ".join(str(error).split())[:300]
        raise ValueError(f"{path} is corrupt or holds another kind of model: {cause}") from None
