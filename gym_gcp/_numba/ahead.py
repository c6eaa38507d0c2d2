"""Compiling on several cores. Numba compiles one kernel at a time, so other processes fill the cache meanwhile."""

import contextlib
import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from gym_gcp._numba.cache import cache_root
from gym_gcp._numba.internals import listen
from gym_gcp._numba.kernels import is_kernel
from gym_gcp._utils.cores import usable_cores

_PROGRAM = """
import json, pkgutil, sys
sys.path[:] = json.loads(sys.argv[1])
for name in sys.argv[2:]:
    pkgutil.resolve_name(name)()
"""


_OPEN_BLOCKS: dict[int, tuple[Sequence[str], list[subprocess.Popen[bytes]]]] = {}
_TRIED: set[str] = set()


@contextlib.contextmanager
def compiling_ahead(rehearsals: Sequence[str]) -> Iterator[None]:
    """If this block has to compile a kernel, call these ``module:function`` names on the other cores until it ends.

    A *rehearsal* runs some kernels on a tiny input, with the types that they will get later in the block. Each is
    tried once in a process. Whatever goes wrong, the caller compiles the kernels itself.
    """
    processes: list[subprocess.Popen[bytes]] = []
    _OPEN_BLOCKS[id(processes)] = rehearsals, processes
    try:
        yield
    finally:
        del _OPEN_BLOCKS[id(processes)]
        for process in processes:
            process.kill()
            process.wait()


def _start_helpers(function: Any) -> None:
    """A kernel has to compile, so rehearse for the open blocks, innermost first, until the outermost ends."""
    blocks = list(_OPEN_BLOCKS.values()) if is_kernel(function) else []
    new = list(dict.fromkeys(name for rehearsals, _ in blocks[::-1] for name in rehearsals if name not in _TRIED))
    _TRIED.update(new)
    count = min(usable_cores() - 1, len(new)) if cache_root() and not hasattr(sys, "frozen") else 0
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with contextlib.suppress(OSError, TypeError, ValueError):
        for first in range(count):
            command = [sys.executable, "-Pc", _PROGRAM, json.dumps(sys.path, default=str), *new[first::count]]
            blocks[0][1].append(subprocess.Popen(command, **quiet))  # type: ignore[call-overload]


listen("numba:compile", _start_helpers)
