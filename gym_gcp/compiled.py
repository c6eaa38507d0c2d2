"""The decorator for compiled kernels, and the bit and random-number primitives they share."""

import contextlib
import gc
import hashlib
import logging
import re
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, event
from numba.core.caching import FunctionCache
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray
from platformdirs import user_cache_path

Array: TypeAlias = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

int64 = cast(Callable[[Any], int], np.int64)
"""Widen a kernel's argument. Numba compiles a callee again for each literal and each narrower type."""

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(r"^from gym_gcp\.([\w.]+) import", re.MULTILINE)


@cache
def source_digest(path: Path, package: Path = _PACKAGE) -> str:
    """Hash a module's source with that of every module of the package it imports, directly or not."""
    source = path.read_text(encoding="utf-8")
    digest = hashlib.sha256(source.encode())
    for name in _IMPORT.findall(source):
        target = package.joinpath(*name.split("."))
        module = target / "__init__.py" if target.is_dir() else target.with_suffix(".py")
        digest.update(source_digest(module, package).encode())
    return digest.hexdigest()[:16]


class _PausedCollection(event.Listener):  # type: ignore[misc]
    """Pauses the garbage collector while Numba compiles, where it would take up to a quarter of the time."""

    def __init__(self) -> None:
        self._was_enabled: list[bool] = []

    def on_start(self, _: object) -> None:
        self._was_enabled.append(gc.isenabled())
        gc.disable()

    def on_end(self, _: object) -> None:
        if self._was_enabled and self._was_enabled.pop():
            gc.enable()


event.register("numba:compile", _PausedCollection())


class _Cache(FunctionCache):  # type: ignore[misc]
    """A full disk costs the next run a compilation, and not this one its result."""

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(sig, data)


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


def kernel(function: Function, **options: Any) -> Function:
    """Compile ``function`` with Numba on first use, without the GIL, and cache it on disk.

    Numba checks only a kernel's own file for changes, so it would keep running a stale callee from
    another file. The cache folder is therefore named after all the source that the kernel can reach.
    """
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    if root := cache_root():
        configured = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(root / source_digest(Path(function.__code__.co_filename)))
        try:
            dispatcher._cache = _Cache(function)
        finally:
            numba.config.CACHE_DIR = configured
    return cast(Function, dispatcher)


def glue(function: Function) -> Function:
    """A function without loops that kernels can call. Called from Python it stays Python, and needs no compiling."""
    return cast(Function, register_jitable(function))


def bare_kernel(function: Function) -> Function:
    """A kernel that allocates nothing. It is inlined, and does not count references to the arrays it is given."""
    return kernel(function, _nrt=False, forceinline=True)


def _popcount(context: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


popcount: Callable[[Any], int] = intrinsic(_popcount)
"""Count the set bits of a ``uint64``. Callable from kernels only."""


def _lowest_bit(context: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(numba.boolean, False))

    return numba.int64(numba.uint64), emit


lowest_bit: Callable[[Any], int] = intrinsic(_lowest_bit)
"""Return the position of the lowest set bit of a ``uint64``. Callable from kernels only."""


def _prefetch(context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        arguments = [address, *map(cgutils.int32_t, (0, 3, 1))]  # data, for reading, into every cache
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0i8"), arguments)

    return numba.void(array, numba.int64), emit


prefetch: Callable[[Array, int], None] = intrinsic(_prefetch)
"""Start loading ``array[index]`` into the cache. Any index is safe. Callable from kernels only."""


@kernel
def bit(position: int) -> np.uint64:
    """Return the word that holds only bit ``position`` modulo 64."""
    return np.uint64(1) << np.uint64(position & 63)


def random_state(seed: int | None) -> Array:
    """Return a state for the compiled generator below. ``None`` takes entropy from the system."""
    return np.random.SeedSequence(seed).generate_state(1, np.uint64)


@bare_kernel
def random_word(state: Array) -> np.uint64:
    """Draw 64 bits with SplitMix64, advancing ``state[0]``.

    Passing a NumPy generator into a kernel costs more than a whole environment step.
    """
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    word = state[0]
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.uint64(word ^ (word >> np.uint64(31)))


@bare_kernel
def random_uniform(state: Array) -> float:
    """Draw from [0, 1)."""
    return float(np.int64(random_word(state) >> np.uint64(11))) * 2.0**-53


@bare_kernel
def random_below(state: Array, bound: int) -> int:
    """Draw an integer from 0..bound-1."""
    return int(random_uniform(state) * bound)


@kernel
def random_permutation(state: Array, size: int) -> Array:
    """Draw a uniform permutation of 0..size-1."""
    order = np.empty(size, np.int32)
    for item in range(size):
        place = random_below(state, item + 1)
        order[item] = order[place]
        order[place] = item
    return order
