"""Launches the kernels of a bundle."""

import itertools
import json
import math
import operator
import os
import tempfile
import threading
import weakref
import zipfile
from collections.abc import Mapping, Sequence
from ctypes import byref, c_int64, c_size_t, c_void_p
from typing import Any

from . import _sycl
from ._program import Error, InputError, Json, PathLike, flags_of, run, text_of
from ._runtime import Arguments, Memory, call, library

# Level Zero forbids two threads to use one command list at once, whichever
# modules they launch from.
_queue_locks: dict[int, threading.Lock] = {}

_NUMPY_TYPES = {"f16": "float16", "i8": "int8", "i16": "int16", "i32": "int32"}


def _on_host(name: str, array: Any) -> Any:
    """As a NumPy array of a type that `xetune run` reads."""
    import numpy

    try:
        # NumPy has no bfloat16, so a framework widens its own floats.
        if hasattr(array, "is_floating_point") and array.is_floating_point():
            array = array.detach().float()
        is_foreign = hasattr(array, "__dlpack__") and not isinstance(array, numpy.ndarray)
        array = numpy.from_dlpack(array) if is_foreign else numpy.asarray(array)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{name} is no array of the host: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} holds {array.dtype}, and no real numbers")
    return array if array.dtype.str in ("<f2", "<f4", "<i4", "|i1", "|u1") else array.astype("<f8")


def _has_layout(given: Sequence[int], needed: Sequence[int]) -> bool:
    """Whether one shape only merges neighbouring axes of the other."""
    ours, theirs = ({1, *itertools.accumulate(shape, operator.mul)} for shape in (given, needed))
    return 0 not in given and max(ours) == max(theirs) and (ours <= theirs or theirs <= ours)


class Bundle:
    """A file that `xetune bundle` wrote. `problems` has its problems by name."""

    def __init__(self, path: PathLike) -> None:
        self.path = os.path.abspath(path)
        self._handle = c_void_p()
        call("BundleOpen", os.fsencode(self.path), byref(self._handle))
        weakref.finalize(self, library().xetuneBundleClose, self._handle)
        call("BundleCheck", self._handle)
        with zipfile.ZipFile(self.path) as archive:
            entries = json.loads(archive.read("manifest.json"))["problems"]
        self._entries: dict[str, Json] = {
            name: entry for entry in entries for name in entry["names"]
        }
        self.problems: dict[str, Json] = {
            name: entry["problem"] for name, entry in self._entries.items()
        }

    def _entry(self, name: str) -> Json:
        if not isinstance(name, str) or name not in self._entries:
            known = ", ".join(self._entries)
            raise InputError(f"{self.path} has no kernel {name!r}, only {known}")
        return self._entries[name]

    def _sizes(
        self, name: str, shapes: Mapping[str, Sequence[int]], given: Mapping[str, int]
    ) -> dict[str, int]:
        """Each range's size, in the launch's order: as given, or else an array's."""
        entry = self._entry(name)
        found, sources = dict(given), {}
        for tensor in entry["tensors"]:
            shape = shapes.get(tensor["name"], ())
            formulas = tensor["shape"][1:] if tensor.get("pool") else tensor["shape"]
            for formula, size in zip(reversed(formulas), reversed(shape)):
                if formula not in found:
                    found[formula] = size
                    sources[formula] = f"{tensor['name']} is {list(shape)}, and "
        tops = {size["name"]: size["to"] for size in entry["sizes"]}
        names = list(tops)
        # A sequence may have as many keys as its row of the table has room for.
        if "kv_seq" in tops.keys() - found.keys() and (table := shapes.get("block_table")):
            found["kv_seq"] = min(table[-1] * entry["problem"].get("page_size", 0), tops["kv_seq"])
            sources["kv_seq"] = f"block_table is {list(table)}, and "
        for key, size in given.items():
            if key not in names:
                raise InputError(f"{name} takes the sizes {names}, not {key!r}")
            if not hasattr(size, "__index__") or not 0 <= size < 2**63:
                raise InputError(f"{key} = {size!r} is no size")
        if missing := [each for each in names if each not in found]:
            raise InputError(f"no array gives {name} its size {missing[0]!r}; see sizes=")
        for key, low, high in map(operator.itemgetter("name", "from", "to"), entry["sizes"]):
            if not low <= found[key] <= high:
                fault = f"{key} = {found[key]} is outside the range of {name}, {low}..{high}"
                raise InputError(sources.get(key, "") + fault)
        return {each: found[each] for each in names}

    def run(
        self,
        name: str,
        inputs: Mapping[str, Any],
        *,
        sizes: Mapping[str, int] | None = None,
        **options: Any,
    ) -> dict[str, Any]:
        """Runs a kernel on arrays of the host, and gives its outputs as NumPy arrays.

        This goes through `xetune run`, which checks the result, and needs no GPU.
        Inputs are rounded to the kernel's types. An output has its tensor's type, or
        float32 where NumPy lacks that. The arrays are copied, so their strides do not
        matter. A pool is an input of any first size, and an output too if it is written.
        """
        import numpy

        entry = self._entry(name)
        tensors = entry["tensors"]
        pools = [tensor["name"] for tensor in tensors if tensor.get("pool")]
        wanted = [each["name"] for each in tensors if each["role"] == "input" or each.get("pool")]
        if missing := [each for each in wanted if each not in inputs]:
            raise InputError(f"{name} needs the inputs {wanted}, and lacks {missing}")
        arrays = {key: _on_host(key, array) for key, array in inputs.items()}
        at = self._sizes(name, {key: a.shape for key, a in arrays.items()}, sizes or {})
        problem = {**entry["problem"], "at": at} if at else entry["problem"]
        if pools and arrays[pools[0]].ndim and arrays[pools[0]].size:
            # A pool's first axis counts pages, if it has any.
            key = entry["pool_key"]
            per_page = 1 if key == "pages" else problem.get("page_size", 1)
            problem = {**problem, key: len(arrays[pools[0]]) * per_page}
        with tempfile.TemporaryDirectory() as folder:
            given = {key: f"{folder}/in{i}.npy" for i, key in enumerate(arrays)}
            for key, path in given.items():
                numpy.save(path, arrays[key], allow_pickle=False)
            types = {each["name"]: each["dtype"] for each in tensors if each["role"] == "output"}
            taken = {key: f"{folder}/out{i}.npy" for i, key in enumerate(types)}
            files = {
                "input": [f"{key}={path}" for key, path in given.items()],
                "output": [f"{key}={path}" for key, path in taken.items()],
            }
            flags = flags_of({"samples": 0, **options, "bundle": self.path, **files})
            try:
                run(["run", "--problem", text_of(problem), *flags])
            except Error as error:
                message = str(error)
                for key, path in [*given.items(), *taken.items()]:
                    message = message.replace(path, key)
                raise type(error)(message) from None
            return {
                key: numpy.load(path).astype(_NUMPY_TYPES.get(types[key], "float32"), copy=False)
                for key, path in taken.items()
            }

    def load(self, api: str, context: int, device: int) -> "Module":
        """Loads the kernels on a GPU, given the handles of "ze" or of "opencl"."""
        return Module(self, api, context, device)

    def load_sycl(self, queue: int) -> "Module":
        """Loads the kernels on the GPU of a `sycl::queue`, given that object's address.

        The first call for a SYCL library compiles xetune/Sycl.h against it.
        """
        return _SyclModule(self, queue)


class Module:
    """A bundle on one GPU. The context must outlive it."""

    def __init__(self, bundle: Bundle, api: str, context: int, device: int) -> None:
        functions = {"ze": "LoadLevelZero", "opencl": "LoadOpenCl"}
        if api not in functions:
            raise InputError(f"the API is 'ze' or 'opencl', not {api!r}")
        self._bundle = bundle
        self._handle = c_void_p()
        handles = c_void_p(context), c_void_p(device)
        call(functions[api], bundle._handle, *handles, byref(self._handle))
        self._unload_with(library().xetuneUnload, self._handle)

    def _unload_with(self, unload: Any, handle: c_void_p) -> None:
        # By the time of the exit, the caller's context may be gone.
        setattr(weakref.finalize(self, unload, handle), "atexit", False)

    def _submit(self, kernel: c_void_p, queue: int, arguments: Arguments) -> None:
        with _queue_locks.setdefault(queue, threading.Lock()):
            call("Launch", kernel, c_void_p(queue), byref(arguments))

    def _kernel(self, name: str, sizes: Mapping[str, int]) -> tuple[c_void_p, Any, c_size_t]:
        kernel = c_void_p()
        call("KernelByName", self._handle, name.encode(), byref(kernel))
        return kernel, (c_int64 * len(sizes))(*sizes.values()), c_size_t(len(sizes))

    def scratch_bytes(self, name: str, sizes: Mapping[str, int] | None = None) -> int:
        """How large `scratch` must be for a launch. It may be 0."""
        count = c_size_t()
        sizes = self._bundle._sizes(name, {}, sizes or {})
        call("ScratchBytes", *self._kernel(name, sizes), byref(count))
        return count.value

    def _each_axis(
        self, function: str, name: str, sizes: Mapping[str, int] | None
    ) -> dict[str, list[int]]:
        kernel, values, count = self._kernel(name, self._bundle._sizes(name, {}, sizes or {}))
        found = {}
        for index, tensor in enumerate(self._bundle._entry(name)["tensors"]):
            axes, rank = (c_int64 * len(tensor["shape"]))(), c_size_t(len(tensor["shape"]))
            call(function, kernel, c_size_t(index), values, count, axes, byref(rank))
            found[tensor["name"]] = list(axes)
        return found

    def shapes(self, name: str, sizes: Mapping[str, int] | None = None) -> dict[str, list[int]]:
        """The shape of each tensor of a launch. A pool's first size is that of tuning."""
        return self._each_axis("TensorShape", name, sizes)

    def strides(self, name: str, sizes: Mapping[str, int] | None = None) -> dict[str, list[int]]:
        """The strides of each tensor of a launch, in elements."""
        return self._each_axis("TensorStrides", name, sizes)

    def launch(
        self,
        name: str,
        queue: int,
        tensors: Mapping[str, Any],
        *,
        scratch: Any = None,
        sizes: Mapping[str, int] | None = None,
    ) -> None:
        """Appends a kernel to a command list or a queue, and does not wait for it.

        `tensors` are DLPack arrays that the GPU can reach, the outputs among them.
        Each has its tensor's type, shape and strides, though neighbouring axes may be
        merged or split, and a pool may have any first size. They are not copied, so
        keep them until the kernel has ended.
        """
        described = self._bundle._entry(name)["tensors"]
        names = [tensor["name"] for tensor in described]
        if set(names) != set(tensors):
            raise InputError(f"{name} takes the tensors {names}, not {list(tensors)}")
        held = {each: Memory(each, tensors[each]) for each in names}
        views = [tensor["name"] for tensor in described if "strides" in tensor]
        for each, memory in held.items():
            if each not in views and not memory.is_dense:
                raise InputError(
                    f"the strides of {each} are {memory.strides}, "
                    f"but {name} needs it dense and row-major"
                )
        shapes = {each: memory.shape for each, memory in held.items()}
        sizes = self._bundle._sizes(name, shapes, sizes or {})
        needed = self.shapes(name, sizes)
        for tensor, memory, shape in zip(described, held.values(), needed.values()):
            if tensor.get("pool"):
                shape[0] = max(math.prod(memory.shape) // math.prod(shape[1:]), 1)
            if memory.dtype != tensor["dtype"] or not _has_layout(memory.shape, shape):
                raise InputError(
                    f"{tensor['name']} is {memory.shape} of {memory.dtype}, "
                    f"but {name} needs {shape} of {tensor['dtype']}"
                )
            if "strides" in tensor and not memory.lies_like(shape, tensor["strides"]):
                raise InputError(
                    f"the strides of {tensor['name']} are {memory.strides}, "
                    f"but {name} needs {tensor['strides']} for {shape}"
                )
        kernel, values, count = self._kernel(name, sizes)
        addresses = (c_void_p * len(held))(*(memory.address for memory in held.values()))
        arguments = Arguments(values, count, addresses, len(held))
        if scratch is not None:
            room = Memory("scratch", scratch)
            if not room.is_dense:
                raise InputError("scratch is not dense and row-major")
            arguments.scratch, arguments.scratch_bytes = room.address, room.bytes
        self._submit(kernel, queue, arguments)


class _SyclModule(Module):
    """Its queues are addresses of `sycl::queue`s, of one context and device."""

    def __init__(self, bundle: Bundle, queue: int) -> None:
        self._bundle = bundle
        self._owner, self._handle = c_void_p(), c_void_p()
        _sycl.call(
            "Load", bundle._handle, self._address(queue), byref(self._owner), byref(self._handle)
        )
        self._unload_with(_sycl.bridge().xetuneSyclUnload, self._owner)

    @staticmethod
    def _address(queue: int) -> c_void_p:
        if not isinstance(queue, int) or queue <= 0:
            raise InputError(f"the queue is the address of a sycl::queue, not {queue!r}")
        return c_void_p(queue)

    def _submit(self, kernel: c_void_p, queue: int, arguments: Arguments) -> None:
        _sycl.call("Submit", self._owner, kernel, self._address(queue), byref(arguments))
