"""PyTorch, which is imported only when it is needed."""

import importlib
from typing import Any

Tensor = Any

# A problem's `dtype`, by PyTorch's name for it.
DTYPES = {"float16": "f16", "bfloat16": "bf16", "float32": "f32"}


def torch() -> Any:
    return importlib.import_module("torch")


def type_name(tensor: Tensor) -> str:
    """As in "float16"."""
    return str(tensor.dtype).removeprefix("torch.")


def example_of(number: Any) -> Any:
    """A symbolic number's value while it was traced. Unlike int(), this adds no guard."""
    if not isinstance(number, (torch().SymInt, torch().SymFloat)):
        return number
    # One that depends on data has none, and PyTorch takes it to be neither 0 nor 1.
    return 2 if number.node.hint is None else number.node.hint
