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


class _Helpers:
    """Starts the processes for the blocks that are open, once a kernel turns out to be missing from the cache.

    Each rehearsal is tried once in a process. Whatever goes wrong, the caller compiles the kernels itself.
    """

    def __init__(self) -> None:
        self._blocks: dict[int, tuple[Sequence[str], list[subprocess.Popen[bytes]]]] = {}
        self._tried: set[str] = set()

    @contextlib.contextmanager
    def block(self, rehearsals: Sequence[str]) -> Iterator[None]:
        processes: list[subprocess.Popen[bytes]] = []
        self._blocks[id(processes)] = rehearsals, processes
        try:
            yield
        finally:
            del self._blocks[id(processes)]
            for process in processes:
                process.kill()
                process.wait()

    def on_compile(self, function: Any) -> None:
        for rehearsals, processes in list(self._blocks.values()) if is_kernel(function) else ():
            new = [name for name in rehearsals if name not in self._tried]
            self._tried.update(new)
            count = min(usable_cores() - 1, len(new)) if cache_root() and not hasattr(sys, "frozen") else 0
            quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            with contextlib.suppress(OSError, TypeError, ValueError):
                for first in range(count):
                    command = [sys.executable, "-Pc", _PROGRAM, json.dumps(sys.path, default=str), *new[first::count]]
                    processes.append(subprocess.Popen(command, **quiet))  # type: ignore[call-overload]


_HELPERS = _Helpers()
listen("numba:compile", _HELPERS.on_compile)


@contextlib.contextmanager
def compiling_ahead(rehearsals: Sequence[str]) -> Iterator[None]:
    """If this block has to compile a kernel, call these ``module:function`` names on the other cores until it ends.

    A *rehearsal* runs some kernels on a tiny input, with the types that they will get later in the block.
    """
    with _HELPERS.block(rehearsals):
        yield
