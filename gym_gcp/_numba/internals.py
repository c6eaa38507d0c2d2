"""Every use of a part of Numba that it does not export.

If a release drops one of the private parts, kernels get slower but still run. `array_data` is the exception: it has
no substitute, so it keeps to what Numba's guide to extensions documents.
"""

import contextlib
import pickle
from collections.abc import Callable, Sequence
from functools import cache
from operator import attrgetter
from typing import Any, Protocol

import numba
from llvmlite import ir

_PARTS_FOR_LINKING = (
    "base.BaseContext.insert_user_function",
    "codegen.CPUCodeLibrary._finalize_final_module",
    "codegen.CPUCodeLibrary._finalized",
    "codegen.CPUCodeLibrary._optimize_final_module",
    "compiler.Compiler.define_pipelines",
    "compiler.Flags.no_compile",
    "compiler.Flags.no_cpython_wrapper",
    "dispatcher.Dispatcher.add_overload",
    "dispatcher.Dispatcher.get_call_template",
    "dispatcher.Dispatcher.get_overload",
)


class Store(Protocol):
    """A place that keeps the bytes of one kernel's compiled versions, each under a key."""

    def read(self, key: str) -> bytes:
        """Raise an error if the caller has to compile this version and `write` it."""

    def write(self, key: str, content: bytes) -> None: ...


def supported_options(**options: Any) -> dict[str, Any]:
    """Return those of the compiler's undocumented speed options that this Numba knows."""
    try:
        known = numba.core.cpu.CPUTargetOptions
    except AttributeError:
        return {}
    return {name: value for name, value in options.items() if hasattr(known, name)}


def array_data(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    """In an intrinsic, return the pointer to an array's first element."""
    return numba.core.cgutils.create_struct_proxy(array_type)(context, builder, value=array).data


def call_llvm(builder: Any, name: str, result_type: Any, arguments: Sequence[Any]) -> Any:
    """In an intrinsic, call one of LLVM's built-in functions."""
    signature = ir.FunctionType(result_type, [argument.type for argument in arguments])
    return builder.call(builder.module.globals.get(name) or ir.Function(builder.module, signature, name), arguments)


def listen(kind: str, on_start: Callable[[Any], None], on_end: Callable[[Any], None] = lambda _: None) -> None:
    """Call two functions around each of Numba's events of this kind, with the function being compiled or ``None``.

    The events are those of the whole process, so the two functions must not raise, whoever is compiling.
    """

    def compiled_function(event: Any) -> Any:
        data = getattr(event, "data", None)
        return data.get("dispatcher") if isinstance(data, dict) else None

    with contextlib.suppress(AttributeError, TypeError, ValueError):

        class Listener(numba.core.event.Listener):  # type: ignore[misc]
            def on_start(self, event: Any) -> None:
                on_start(compiled_function(event))

            def on_end(self, event: Any) -> None:
                on_end(compiled_function(event))

        numba.core.event.register(kind, Listener())


def without_reference_counts() -> dict[str, Any]:
    """Return the options for a kernel that allocates nothing, and so need not count references to its arrays."""
    return supported_options(_nrt=False)


def use_store(dispatcher: Any, store: Store) -> None:
    """Make a Numba function look in ``store`` before it compiles, and put there what it has compiled."""
    with contextlib.suppress(AttributeError):
        dispatcher._cache = _StoreAdapter(dispatcher._cache, store)


class _StoreAdapter:
    """Numba's cache interface. Whatever goes wrong in here, the kernel is compiled as if there were no cache."""

    def __init__(self, no_cache: Any, store: Store) -> None:
        self._no_cache, self._store = no_cache, store

    def __getattr__(self, name: str) -> Any:
        return getattr(self._no_cache, name)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with contextlib.suppress(Exception):
            context.refresh()
            parts = pickle.loads(self._store.read(_key(signature, context.codegen())))
            return numba.core.compiler.CompileResult._rebuild(context, *parts)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):
            if not compiled.library.has_dynamic_globals:
                self._store.write(_key(signature, compiled.codegen), numba.core.serialize.dumps(compiled._reduce()))


def _key(signature: Any, codegen: Any) -> str:
    """Name the argument types, and the system and processor that the machine code is for."""
    return f"{signature} {codegen.magic_tuple()}"


def compile_within_callers(dispatcher: Any) -> None:
    """Make compiled callers link in this function's intermediate code, and make machine code of it as their own.

    Numba would also wrap each callee for Python, optimize it and make machine code of it, and then do the last two
    again inside every caller.
    """
    if compiler := _linking_compiler():
        callee = cache(lambda: _as_callee(dispatcher, compiler))
        dispatcher.get_call_template = lambda *call: callee().get_call_template(*call)
        dispatcher.get_overload = lambda types: (callee(), tuple(types))


def _as_callee(dispatcher: Any, compiler: type) -> Any:
    callee = numba.jit(pipeline_class=compiler, **dispatcher.targetoptions)(dispatcher.py_func)

    def register(compiled: Any) -> None:
        """With no entry point to go by, callers find the code under the key that ``get_overload`` gives them."""
        types = tuple(compiled.signature.args)
        callee.overloads[types] = compiled
        callee.targetctx.insert_user_function((callee, types), compiled.fndesc, [compiled.library])

    callee.add_overload = register
    return callee


@cache
def _linking_compiler() -> type | None:
    """Return a compiler that stops at the intermediate code, or ``None`` if this Numba lacks a part of it."""
    try:
        attrgetter(*_PARTS_FOR_LINKING)(numba.core)
    except AttributeError:
        return None

    class LinkingCompiler(numba.core.compiler.Compiler):  # type: ignore[misc]
        def define_pipelines(self) -> Any:
            library = self.state.library = self.state.targetctx.codegen().create_library("callee")
            library._optimize_final_module = lambda: None
            library._finalize_final_module = lambda: setattr(library, "_finalized", True)
            # Set any earlier, the flags would pass to Numba's own functions, which would all compile a second time.
            self.state.flags.no_compile = self.state.flags.no_cpython_wrapper = True
            return super().define_pipelines()

    return LinkingCompiler
