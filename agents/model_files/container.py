"""Reading and writing the two kinds of model file, whatever they hold."""

import io
import json
import lzma
import os
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import safetensors.numpy
import torch

from gym_gcp._utils.arrays import Array
from gym_gcp._utils.atomic import write_atomically
from gym_gcp._utils.versioned_files import check_version, read_arrays, to_json, write_arrays
from gym_gcp.agents import pretrained
from gym_gcp.agents.model_files.arguments import NotSuppliedError
from gym_gcp.agents.model_files.migrations import FORMAT_VERSION, migrate

PRETRAINED = pretrained.FOLDER / "pretrained.safetensors"

type Location = str | os.PathLike[str] | IO[bytes] | io.BufferedIOBase
type Groups = dict[str, dict[str, Array]]


def write_archive(location: Location, header: dict[str, Any], groups: Groups) -> None:
    """Write a model file atomically. A path without a suffix gets ``.zip``, as in SB3."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("model.json", to_json({"format_version": FORMAT_VERSION, **header}))
        for name, arrays in groups.items():
            archive.writestr(f"{name}.safetensors", safetensors.numpy.save(arrays))
    if isinstance(location, str | os.PathLike):
        write_atomically(archive_path(location), content.getvalue())
    else:
        location.write(content.getvalue())


def archive_path(location: str | os.PathLike[str]) -> Path:
    path = Path(location)
    return path if path.suffix else path.with_suffix(".zip")


def find_file(location: str | os.PathLike[str]) -> Path:
    """Return the file that saving under this name writes, or else one of this name with or without ``.zip``."""
    for path in (archive_path(location), Path(location), Path(f"{location}.zip")):
        if path.is_file():
            return path
    raise FileNotFoundError(f"no such model file: {location}")


@contextmanager
def opened(location: Location) -> Iterator[tuple[dict[str, Any], Groups]]:
    """Yield the header and arrays of a model or weights file. An error in using them names the file."""
    source = find_file(location) if isinstance(location, str | os.PathLike) else location
    with blaming(source):
        if isinstance(source, Path) and source.suffix == ".safetensors":
            header, groups = _read_weights(source)
        else:
            header, groups = _read_archive(source)
        check_version(header, FORMAT_VERSION)
        migrate(header, groups)
        yield header, groups


def require_method(header: dict[str, Any], method: str) -> None:
    """Refuse a sound file that holds another method's network."""
    if (held := header.get("baseline", "lomac")) != method:
        raise NotSuppliedError(f"is a model of {held}, not of {method}: use it with the method {held}")


@contextmanager
def blaming(source: Location) -> Iterator[None]:
    """Turn the many ways in which a damaged file fails into one ``ValueError`` that names it."""
    try:
        yield
    except NotSuppliedError as error:
        raise ValueError(f"{source} {error}") from None
    except (
        AttributeError,
        safetensors.SafetensorError,
        LookupError,
        OverflowError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        cause = f"it has no entry {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise ValueError(f"{source} is corrupt or is not a gym-gcp model: {cause}") from error


def _read_archive(source: Any) -> tuple[dict[str, Any], Groups]:
    if not isinstance(source, Path):
        source.seek(0)
    members = archive_members(source.read_bytes() if isinstance(source, Path) else source.read())
    header, names = json.loads(members["model.json"]), [name for name in members if name.endswith(".safetensors")]
    return header, {Path(name).stem: safetensors.numpy.load(members.pop(name)) for name in names}


def archive_members(content: bytes) -> dict[str, bytes]:
    """Return every file in a zip archive, or raise a ``ValueError`` if one is damaged or missing."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError) as error:
        raise ValueError(str(error)) from error
    # A damaged entry of the directory can hide those after it, and zipfile ignores the count that the archive states.
    [count] = struct.unpack_from("<10xH", content, content.rindex(b"PK\5\6"))
    if count != len(members):
        raise ValueError(f"it has {len(members)} of its {count} parts")
    return members


def _read_weights(path: Path) -> tuple[dict[str, Any], Groups]:
    header, arrays = read_arrays(path)
    return header, {"network": arrays}


def write_weights(path: Path, network: torch.nn.Module, **description: Any) -> None:
    """Write a weights file atomically. ``description`` goes into its header."""
    write_arrays(path, {"format_version": FORMAT_VERSION, **description}, to_arrays(network.state_dict()))


def to_arrays(tensors: dict[str, torch.Tensor]) -> dict[str, Array]:
    return {name: tensor.detach().cpu().contiguous().numpy() for name, tensor in tensors.items()}


def to_tensors(arrays: dict[str, Array]) -> dict[str, torch.Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}
