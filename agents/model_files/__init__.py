"""Model files. They hold JSON and safetensors only, so opening one runs no code.

A model file is a zip of ``model.json`` and one ``.safetensors`` member for each group of arrays. A weights file is a
single safetensors file whose header describes LOMAC's network, or names the baseline.
"""

from gym_gcp.agents.model_files.container import (
    PRETRAINED,
    Groups,
    Location,
    archive_path,
    blaming,
    find_file,
    opened,
    require_method,
    to_arrays,
    to_tensors,
    write_archive,
    write_weights,
)
from gym_gcp.agents.model_files.networks import needs_encoder, read_network

__all__ = [
    "PRETRAINED",
    "Groups",
    "Location",
    "archive_path",
    "blaming",
    "find_file",
    "needs_encoder",
    "opened",
    "read_network",
    "require_method",
    "to_arrays",
    "to_tensors",
    "write_archive",
    "write_weights",
]
