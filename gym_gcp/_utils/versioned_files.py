"""What all stored files share: a format version, and for arrays a safetensors file with a JSON header."""

import json
import os
import zlib
from pathlib import Path
from typing import Any

import safetensors.numpy

from gym_gcp._utils.arrays import Array
from gym_gcp._utils.atomic import write_atomically

_CHECKSUMS = "checksum", "header_checksum"


def check_version(header: dict[str, Any], known: int) -> None:
    if header["format_version"] > known:
        raise ValueError(f"format version {header['format_version']} needs a newer gym-gcp")


def to_json(value: Any) -> str:
    """NumPy scalars become plain numbers."""
    return json.dumps(value, indent=1, default=lambda scalar: scalar.item())


def write_arrays(path: Path, header: dict[str, Any], arrays: dict[str, Array]) -> None:
    """Write the file atomically, with one checksum of the arrays' values, and another of all the rest."""
    checked = header | _checksums(header, arrays)
    write_atomically(path, safetensors.numpy.save(arrays, {"gym-gcp": to_json(checked)}))


def read_arrays(path: str | os.PathLike[str]) -> tuple[dict[str, Any], dict[str, Array]]:
    """Return the header and the arrays, if they match the checksums. An older file may lack one or both."""
    with safetensors.safe_open(path, "numpy") as file:
        header = json.loads((file.metadata() or {})["gym-gcp"])
    stored = {name: header.pop(name) for name in _CHECKSUMS if name in header}
    arrays = safetensors.numpy.load_file(path)
    if any(stored.get(name, own) != own for name, own in _checksums(header, arrays).items()):
        raise ValueError("its checksum does not match")
    return header, arrays


def _checksums(header: dict[str, Any], arrays: dict[str, Array]) -> dict[str, int]:
    layout = {name: (arrays[name].dtype.name, arrays[name].shape) for name in sorted(arrays)}
    contents = b"".join(arrays[name].tobytes() for name in layout), to_json([header, layout]).encode()
    return dict(zip(_CHECKSUMS, map(zlib.crc32, contents), strict=True))
