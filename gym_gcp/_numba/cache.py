"""Compiled kernels on disk, in a folder that many processes and machines may share.

Numba's own cache misses a change to a callee in another file, fails for good on a damaged file, and lets two
processes write different code under one name. Here each compiled version of a kernel is one file, which is written
in one step and carries a checksum. Its name is a hash of everything that decides its content.
"""

import contextlib
import hashlib
import logging
import re
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from platformdirs import user_cache_path

from gym_gcp._numba.internals import use_store
from gym_gcp._utils.atomic import write_atomically

_IMPORT = re.compile(r"^(?:from (gym_gcp[\w.]*) import (\([^)]*\)|.*)|import (gym_gcp[\w.]*))", re.MULTILINE)
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_LONGEST_WAIT = 15  # seconds, after which this process compiles the kernel too
_CLAIM = contextlib.ExitStack()


def cache_on_disk(dispatcher: Any, function: Callable[..., Any]) -> None:
    """Keep what ``dispatcher`` compiles of ``function``, unless the result depends on more than source files."""
    root, module = cache_root(), function.__module__
    if root and not function.__closure__ and _source(module):
        use_store(dispatcher, _KernelFiles(root / source_digest(module), function.__name__))


@cache
def cache_root() -> Path | None:
    """Return the folder for compiled kernels, unless it cannot be written, as in a read-only container."""
    root = Path(numba.config.CACHE_DIR or user_cache_path("gym-gcp") / "kernels")
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        message = "cannot write to %s, so kernels compile in every run; set NUMBA_CACHE_DIR to a folder to keep them"
        logging.getLogger("gym_gcp").warning(message, root)
        return None
    return root


@cache
def source_digest(module: str) -> str:
    """Hash an imported module's source with that of every module of the package that it imports, directly or not."""
    reached, waiting = {module}, [module]
    while waiting:
        new = _imports(waiting.pop()) - reached
        reached |= new
        waiting += new
    return hashlib.sha256("\0".join([module, *map(_source, sorted(reached))]).encode()).hexdigest()[:16]


@cache
def _source(module: str) -> str:
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return Path(file).read_text(encoding="utf-8") if file.endswith(".py") and Path(file).is_file() else ""


@cache
def _imports(module: str) -> set[str]:
    found = set()
    for package, names, plain in _IMPORT.findall(_source(module)):
        found |= {plain or package, *(f"{package}.{name}" for name in re.findall(r"\w+", names))}
    return {name for name in found if name in sys.modules}


class _KernelFiles:
    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name

    def _path(self, key: str) -> Path:
        versions = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__
        digest = hashlib.sha256(f"{key} {versions} {numba.config.BOUNDSCHECK}".encode()).hexdigest()[:24]
        return self._folder / f"{self._name}-{digest}.kernel"

    def read(self, key: str) -> bytes:
        path = self._path(key)
        if not path.exists():
            _claim(path)
            if path.exists():
                _CLAIM.close()
        stored = path.read_bytes()
        checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(content).digest() != checksum:
            raise OSError(f"{path} is damaged")
        return content

    def write(self, key: str, content: bytes) -> None:
        with _CLAIM:
            write_atomically(self._path(key), hashlib.sha256(content).digest() + content)


def _claim(path: Path) -> None:
    """Wait for any process that is compiling this file, and then make others wait until it is written.

    Numba compiles one kernel at a time, so an earlier claim of this process is that of a kernel which failed.
    """
    from filelock import FileLock

    _CLAIM.close()
    path.parent.mkdir(exist_ok=True)
    _CLAIM.enter_context(FileLock(path.with_suffix(".lock"), _LONGEST_WAIT, thread_local=False))
