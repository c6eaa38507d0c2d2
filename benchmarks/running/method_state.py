"""A digest of what a user's method holds in memory, such as weights that it loaded before the benchmark began."""

import contextlib
import dis
import functools
import io
import pickle
import pkgutil
import secrets
import sys
import types
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from gym_gcp.benchmarks.running.digests import digest, file_digest
from gym_gcp.benchmarks.running.read_files import is_library_file

_NATIVE_SUFFIXES = (".safetensors", ".onnx", ".h5", ".hdf5", ".keras", ".tflite", ".gguf", ".pt", ".pth")
"""Checkpoints that compiled libraries can open without Python's knowledge."""


def method_digest(method: Any) -> str:
    """Hash what a method or class of the user's holds in memory. `read_files` covers its source and what it reads.

    That is the weights that it can reach. A ``module:name`` string is built anew by its source in every process,
    but an object was set up by code that we never see, so all of its state counts.
    """
    if isinstance(method, str):
        return digest(_reachable_weights(pkgutil.resolve_name(method)))
    state = io.BytesIO()
    try:
        _StatePickler(state).dump(method)
    except TypeError, RuntimeError, pickle.PicklingError:  # nothing shows that it is the same next time
        return secrets.token_hex(8)
    return digest([state.getvalue(), *_reachable_weights(method)])


def _is_instance(value: Any, module: str, name: str) -> bool:
    """Test against a class without importing its library."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _is_sb3_model(value: Any) -> bool:
    """Such a model acts by its policy alone. Its clock, environments and buffers differ in every process."""
    return _is_instance(value, "stable_baselines3.common.base_class", "BaseAlgorithm")


def _tensor_bytes(tensor: Any) -> bytes:
    if _is_instance(tensor, "torch.nn.parameter", "UninitializedTensorMixin") or tensor.is_meta:
        return b""
    values = (tensor.dequantize() if tensor.is_quantized else tensor).detach().cpu().to_dense()
    return bytes((values if values.is_complex() else values.double()).numpy().tobytes())


class _StatePickler(cloudpickle.CloudPickler):  # type: ignore[misc]
    """Writes equal bytes for equal networks. Torch's own pickles hold memory addresses."""

    def reducer_override(self, value: Any) -> Any:
        if _is_instance(value, "torch", "Tensor"):
            return str, (digest([_tensor_bytes(value)]),)
        if _is_sb3_model(value):
            return list, ([type(value), repr(value.policy), dict(value.policy.state_dict())],)
        if _is_instance(value, "gym_gcp.agents.networks.q_network", "QNetwork"):
            return list, ([type(value), repr(value.architecture), dict(value.state_dict())],)
        return super().reducer_override(value)


def _reachable_weights(method: Any) -> Iterator[bytes]:
    """Yield the tensors and arrays that a method refers to, and the digests of the checkpoints that it names."""
    seen: dict[int, Any] = {}
    waiting = [(method, Path())]
    while waiting:
        value, home = waiting.pop()
        if id(value) in seen:
            continue
        seen[id(value)] = value
        if _is_instance(value, "torch", "Tensor"):
            yield _tensor_bytes(value)
        elif isinstance(value, np.ndarray):
            yield b"" if value.dtype.hasobject else value.tobytes()
        elif isinstance(value, str | Path):
            if str(value).endswith(_NATIVE_SUFFIXES) and "\0" not in str(value):
                yield f"{file_digest(value)} {file_digest(home / value)}".encode()
        else:
            home = Path(value.__code__.co_filename).parent if isinstance(value, types.FunctionType) else home
            waiting += [(part, home) for part in _parts(value)]


def _parts(value: Any) -> Iterable[Any]:
    if _is_sb3_model(value):
        return [value.policy]
    if _is_instance(value, "torch.nn", "Module"):
        return list(value.state_dict().values())
    if isinstance(value, dict | list | tuple):
        return value.values() if isinstance(value, dict) else value
    if isinstance(value, functools.partial):
        return value.func, value.args, value.keywords
    if isinstance(value, types.MethodType):
        return value.__self__, value.__func__
    if isinstance(value, types.CodeType):
        return value.co_consts
    if isinstance(value, types.FunctionType):
        return _function_parts(value)
    if isinstance(value, types.ModuleType | type):
        module = value if isinstance(value, types.ModuleType) else sys.modules.get(value.__module__)
        if not (file := getattr(module, "__file__", None)) or is_library_file(file):
            return ()
    attributes = getattr(value, "__dict__", {})
    return [type(value), *(part for name, part in attributes.items() if name not in ("__builtins__", "__spec__"))]


def _function_parts(function: types.FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # a variable that has no value yet
            yield cell.cell_contents
    yield from (function.__defaults__, function.__kwdefaults__)
    if not is_library_file(function.__code__.co_filename):
        yield function.__code__
        steps = list(_instructions(function.__code__))
        assigned = {step.argval for step in steps if step.opname == "STORE_GLOBAL"}  # the function's working state
        read = [step.argval for step in steps if step.opname == "LOAD_GLOBAL" and step.argval not in assigned]
        yield from map(function.__globals__.get, read)


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _instructions(constant)
