"""Runs a bundle's kernel on PyTorch's tensors, wherever they are."""

import threading
from collections.abc import Mapping
from typing import Any

from ._bundle import Bundle, Module
from ._pytorch import DTYPES, Tensor, torch


def _output_types(bundle: Bundle, name: str) -> dict[str, Any]:
    types = {ours: getattr(torch(), theirs) for theirs, ours in DTYPES.items()}
    return {
        each["name"]: types[each["dtype"]]
        for each in bundle._entry(name)["tensors"]
        if each["role"] == "output"
    }


class Host:
    """`options` are those of `xetune run`."""

    def __init__(self, bundle: Bundle, options: Mapping[str, Any]) -> None:
        self._bundle, self._options = bundle, options

    def run(
        self, name: str, sizes: Mapping[str, int], inputs: Mapping[str, Tensor]
    ) -> dict[str, Tensor]:
        arrays = self._bundle.run(name, inputs, sizes=sizes, **self._options)
        types = _output_types(self._bundle, name)
        return {key: torch().from_numpy(array).to(types[key]) for key, array in arrays.items()}


def _dense(x: Tensor) -> Tensor:
    is_usable = x.is_contiguous() and x.data_ptr() % 64 == 0
    return x if is_usable else x.clone(memory_format=torch().contiguous_format)


class Xpu:
    """Submits to the current stream of the tensors' GPU, and does not wait.

    PyTorch reuses a stream's memory only for later work on that stream, so the copies
    and the scratch need not be kept.
    """

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._modules: dict[Any, Module] = {}
        self._loading = threading.Lock()

    def run(
        self, name: str, sizes: Mapping[str, int], inputs: Mapping[str, Tensor]
    ) -> dict[str, Tensor]:
        device = next(iter(inputs.values())).device
        queue = torch().xpu.current_stream(device).sycl_queue
        with self._loading:
            if device not in self._modules:
                self._modules[device] = self._bundle.load_sycl(queue)
        module = self._modules[device]
        shapes, types = module.shapes(name, sizes), _output_types(self._bundle, name)
        outputs = {
            key: torch().empty(shapes[key], dtype=types[key], device=device) for key in types
        }
        scratch = torch().empty(
            module.scratch_bytes(name, sizes), dtype=torch().uint8, device=device
        )
        tensors = {key: _dense(x) for key, x in inputs.items()}
        module.launch(name, queue, {**tensors, **outputs}, scratch=scratch, sizes=sizes)
        return outputs
