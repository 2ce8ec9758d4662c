"""The functions of xetune-c/Runtime.h, and the memory of a DLPack array."""

import ctypes
import functools
import math
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_size_t, c_void_p
from typing import Any

from ._program import Error, InputError, MachineError, NotInstalled, program


class Arguments(ctypes.Structure):
    _fields_ = [
        ("sizes", POINTER(c_int64)),
        ("size_count", c_size_t),
        ("tensors", POINTER(c_void_p)),
        ("tensor_count", c_size_t),
        ("scratch", c_void_p),
        ("scratch_bytes", c_size_t),
    ]


@functools.cache
def library() -> ctypes.CDLL:
    prefix = program().parents[1]
    name = "libxetune-runtime.so.0"
    found = [*prefix.glob(f"lib*/{name}"), *prefix.glob(f"lib/*-linux-*/{name}"), name]
    try:
        loaded = ctypes.CDLL(str(found[0]))
    except OSError as error:
        raise NotInstalled(f"{error}; it belongs in {prefix}/lib") from None
    for function in ("RuntimeError", "BundleName", "BundleProblem"):
        getattr(loaded, "xetune" + function).restype = c_char_p
    return loaded


def error_for(status: int, message: bytes) -> Error:
    driver_error = 7
    kind = MachineError if status == driver_error else InputError
    return kind(message.decode(errors="replace"))


def call(function: str, *arguments: Any) -> None:
    """Calls a function that returns a status."""
    if status := getattr(library(), "xetune" + function)(*arguments):
        raise error_for(status, library().xetuneRuntimeError())


class _Tensor(ctypes.Structure):
    """DLTensor, from dlpack.h."""

    _fields_ = [
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("rank", c_int32),
        ("type_code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", ctypes.c_uint64),
    ]


# By DLPack's type codes. A bundle names unsigned integers as it does signed ones,
# and MXFP4's scales and pairs of codes as bytes.
_KINDS = {0: "i", 1: "i", 2: "f", 4: "bf"}
_SMALL_FLOATS = {10: "f8E4M3FN", 12: "f8E5M2", 14: "i8", 17: "i8"}


def _merged(shape: Sequence[int], strides: Sequence[int]) -> list[tuple[int, int]]:
    """The sizes and strides of a view, with as few axes as it can have."""
    axes: list[tuple[int, int]] = []
    for size, stride in zip(shape, strides):
        if axes and axes[-1][1] == size * stride:
            axes[-1] = axes[-1][0] * size, stride
        elif size != 1:
            axes.append((size, stride))
    return axes


class Memory:
    """An array or a view of one, which stays alive for as long as this does."""

    def __init__(self, name: str, array: Any) -> None:
        if not hasattr(array, "__dlpack__"):
            raise InputError(f"{name} is a {type(array).__name__}, not a DLPack array")
        # PyTorch does not export a tensor that records gradients.
        if getattr(array, "requires_grad", False):
            array = array.detach()
        try:
            self._capsule = array.__dlpack__()
        except (BufferError, RuntimeError, TypeError) as error:
            raise InputError(f"{name} cannot be exported through DLPack: {error}") from None
        unwrap = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
            ("PyCapsule_GetPointer", ctypes.pythonapi)
        )
        tensor = _Tensor.from_address(unwrap(self._capsule, b"dltensor"))
        self.shape: list[int] = tensor.shape[: tensor.rank] if tensor.rank else []
        self.address: int = (tensor.data or 0) + tensor.byte_offset
        self.bytes: int = math.prod(self.shape) * tensor.bits * tensor.lanes // 8
        code = tensor.type_code
        self.dtype: str = _SMALL_FLOATS.get(code, f"DLPack's type {code}")
        if code in _KINDS:
            self.dtype = f"{_KINDS[code]}{tensor.bits}"
        dense = [math.prod(self.shape[axis + 1 :]) for axis in range(tensor.rank)]
        self.strides: list[int] = tensor.strides[: tensor.rank] if tensor.strides else dense
        self.is_dense = self.lies_like(self.shape, dense)

    def lies_like(self, shape: Sequence[int], strides: Sequence[int]) -> bool:
        """Whether such a view has the same elements, in the same order."""
        return _merged(self.shape, self.strides) == _merged(shape, strides)
