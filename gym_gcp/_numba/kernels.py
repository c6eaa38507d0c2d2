"""The decorators that turn a function into a kernel, which is a function that Numba compiles."""

import gc
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from numba.extending import register_jitable

from gym_gcp._numba.cache import cache_on_disk
from gym_gcp._numba.internals import compile_within_callers, listen, supported_options, without_reference_counts

int64 = cast(Callable[[Any], int], np.int64)
"""Widen a kernel's argument. Numba compiles a callee again for each literal and each narrower type."""

boolean = cast(Callable[[Any], bool], np.bool_)
"""Pass ``True`` or ``False`` to a kernel as an ordinary value, so that Numba does not compile it again for each."""

_KERNELS: dict[int, Any] = {}


def kernel[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile ``function`` with Numba on first use, run it without the GIL, and keep it on disk for later runs."""
    options = supported_options(no_cfunc_wrapper=True, **options)
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    if dispatcher is not function:  # NUMBA_DISABLE_JIT leaves it as it is
        cache_on_disk(dispatcher, function)
        compile_within_callers(dispatcher)
        _KERNELS[id(dispatcher)] = dispatcher
    return cast(Function, dispatcher)


def bare_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Make a kernel that allocates nothing. It is inlined, and does not count references to its arrays."""
    return kernel(function, forceinline=True, **without_reference_counts())


def callable_from_kernels[Function: Callable[..., Any]](function: Function) -> Function:
    """Let kernels call a function that has no loops. Called from Python it stays Python, and needs no compiling."""
    return cast(Function, register_jitable(function))


def is_kernel(function: Any) -> bool:
    """Whether a Numba function is one of ours."""
    return id(function) in _KERNELS


class _PausedCollection:
    """Pauses the garbage collector while one of our kernels compiles, where it takes up to a quarter of the time.

    Other people's Numba functions compile with the collector as they left it.
    """

    def __init__(self) -> None:
        self._paused_by: Any = None

    def on_start(self, function: Any) -> None:
        if is_kernel(function) and gc.isenabled():
            gc.disable()
            self._paused_by = function

    def on_end(self, function: Any) -> None:
        if function is self._paused_by is not None:
            self._paused_by = None
            gc.enable()


_PAUSE = _PausedCollection()
listen("numba:compile", _PAUSE.on_start, _PAUSE.on_end)
