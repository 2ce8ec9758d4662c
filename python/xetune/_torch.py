"""Lists the problems of a PyTorch module, from the graph of torch.export."""

import collections
import importlib
import json
import math
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from ._program import InputError, Json

_TYPES = {"torch.float16": "f16", "torch.bfloat16": "bf16", "torch.float32": "f32"}

# These compute nothing.
_VIEWS = set(
    "alias chunk contiguous detach dropout expand flatten getitem permute reshape select "
    "slice split split_with_sizes squeeze sym_size t transpose unflatten unsqueeze view "
    "_assert_tensor_metadata _unsafe_view".split()
)


class _Graph:
    """Each method is named for an op, and gives its problem or None."""

    def __init__(self, ranges: Mapping[Any, Any]) -> None:
        self._ranges = ranges

    def _size(self, *factors: Any) -> int | str:
        size = math.prod(factors)
        if isinstance(size, int):
            return size
        formula = size.node.expr
        ends = [
            formula.subs({name: getattr(each, end) for name, each in self._ranges.items()})
            for end in ("lower", "upper")
        ]
        if not ends[1].is_Integer:
            raise InputError("a dynamic size has no end; give its torch.export.Dim a max")
        # PyTorch leaves the sizes 0 and 1 out of a range, or starts it at 0.
        return f"{max(1, int(ends[0]))}..{int(ends[1])}"

    def _rows(self, x: Any, axes: int = 1) -> list[int | str]:
        return [self._size(*x.shape[:-axes]), self._size(*x.shape[-axes:])]

    def linear(self, input: Any, weight: Any, bias: Any = None) -> Json:
        n, k = weight.shape
        return {
            "kernel": "matmul",
            "m": self._size(*input.shape[:-1]),
            "n": self._size(n),
            "k": self._size(k),
            "out": _TYPES.get(str(input.dtype)),
            "transpose_b": True,
            "epilogue": [] if bias is None else ["bias"],
        }

    def matmul(self, a: Any, b: Any) -> Json | None:
        if min(a.dim(), b.dim()) < 2 or (b.dim() > 2 and a.dim() != b.dim()):
            return None
        batch = b.dim() - 2
        if str(a.shape[:batch]) != str(b.shape[:batch]):
            return None
        return {
            "kernel": "matmul",
            "batch": self._size(*a.shape[:batch]),
            "m": self._size(*a.shape[batch:-1]),
            "n": self._size(b.shape[-1]),
            "k": self._size(a.shape[-1]),
            "out": _TYPES.get(str(a.dtype)),
            "transpose_b": str(b.stride(-1)) != "1",
        }

    mm = bmm = matmul

    def addmm(self, bias: Any, a: Any, b: Any, **factors: Any) -> Json | None:
        product = self.matmul(a, b)
        return product and {**product, "epilogue": ["bias" if bias.dim() < 2 else "add"]}

    def conv2d(
        self,
        x: Any,
        weight: Any,
        bias: Any = None,
        stride: Any = (1,),
        padding: Any = (0,),
        dilation: Any = (1,),
        groups: int = 1,
    ) -> Json | None:
        steps = {"stride": stride, "padding": padding, "dilation": dilation}
        if groups > 1 or x.dim() != 4 or any(len(set(each)) > 1 for each in steps.values()):
            return None
        return {
            "kernel": "conv2d",
            **dict(zip(("batch", "channels", "height", "width"), map(self._size, x.shape))),
            "filters": weight.shape[0],
            "window": list(weight.shape[2:]),
            **{name: each[0] for name, each in steps.items()},
            "layout": "nchw" if str(x.stride(-1)) == "1" else "nhwc",
            "epilogue": [] if bias is None else ["bias"],
        }

    def scaled_dot_product_attention(
        self,
        query: Any,
        key: Any,
        value: Any,
        attn_mask: Any = None,
        dropout_p: float = 0,
        is_causal: bool = False,
        scale: float | None = None,
        enable_gqa: bool = False,
    ) -> Json | None:
        if query.dim() != 4 or str(query.shape[3]) != str(value.shape[3]):
            return None
        names = ("batch", "heads", "seq", "head_dim")
        problem = {
            "kernel": "attention",
            **dict(zip(names, map(self._size, query.shape))),
            "kv_heads": self._size(key.shape[1]),
            "causal": is_causal,
            "mask": attn_mask is not None,
            "layout": "bhsd" if str(value.stride(2)) == str(value.shape[3]) else "bshd",
        }
        if str(key.shape[2]) != str(query.shape[2]):
            problem["kv_seq"] = self._size(key.shape[2])
        return problem if scale is None else {**problem, "scale": scale}

    def layer_norm(self, x: Any, shape: Any, *others: Any, **named: Any) -> Json:
        return {"kernel": "layernorm", "shape": self._rows(x, len(shape))}

    def rms_norm(self, x: Any, shape: Any, weight: Any = None, eps: Any = None) -> Json:
        problem = {"kernel": "rmsnorm", "shape": self._rows(x, len(shape))}
        return problem if eps is None else {**problem, "epsilon": eps}

    def softmax(self, x: Any, dim: int, dtype: Any = None) -> Json | None:
        is_last = dim in (-1, x.dim() - 1)
        return {"kernel": "softmax", "shape": self._rows(x)} if is_last else None

    def embedding(self, table: Any, indices: Any, *others: Any) -> Json:
        rows, cols = table.shape
        count = self._size(*indices.shape)
        return {"kernel": "gather", "rows": rows, "cols": cols, "count": count}

    def _function(self, op: str, x: Any, other: Any = None) -> Json | None:
        if not x.dim() or (other is not None and str(getattr(other, "shape", "")) != str(x.shape)):
            return None
        return {"kernel": "elementwise", "op": op, "shape": self._rows(x)}

    def add(self, a: Any, b: Any, **factors: Any) -> Json | None:
        return self._function("add", a, b)

    def mul(self, a: Any, b: Any) -> Json | None:
        return self._function("mul", a, b)

    def relu(self, x: Any) -> Json | None:
        return self._function("relu", x)

    def silu(self, x: Any) -> Json | None:
        return self._function("silu", x)

    def gelu(self, x: Any, approximate: str = "none") -> Json | None:
        return self._function("gelu", x) if approximate == "none" else None


def _can_be_tuned(problem: Json) -> bool:
    ranged = {"m", "batch", "seq", "kv_seq", "count"}
    fixed = [value for key, value in problem.items() if key not in ranged | {"shape"}]
    return ".." not in str([*fixed, problem.get("shape", [])[-1:]])


def torch_problems(
    module: Any, args: tuple[Any, ...], *, dtype: str | None = None, **export: Any
) -> list[Json]:
    """The problems of one call of a `torch.nn.Module`, as `tune` takes them.

    Other keywords go to `torch.export.export`, and its dynamic sizes become
    ranges. A module in float32 is taken to run in `dtype`, or else in f16. The
    ops that no kernel stands for are named in a warning.
    """
    torch = importlib.import_module("torch")
    exported = torch.export.export(module, args, **export)
    graph = _Graph(exported.range_constraints)
    found: dict[str, Json] = {}
    passed_over: collections.Counter[str] = collections.Counter()
    for node in exported.graph.nodes:
        result = node.meta.get("val")
        if node.op != "call_function" or not isinstance(result, torch.Tensor):
            continue
        op = node.target.__name__.split(".")[0].rstrip("_")
        values, named = torch.fx.map_arg((node.args, node.kwargs), lambda n: n.meta["val"])
        own = _TYPES.get(str(result.dtype))
        read: Callable[..., Json | None] | None = getattr(graph, op, None)
        problem = read(*values, **named) if read and own else None
        if not problem or not _can_be_tuned(problem):
            passed_over[op] += op not in _VIEWS
            continue
        problem["dtype"] = dtype or ("f16" if own == "f32" else own)
        if "out" in problem:
            problem["out"] = problem["dtype"]
        same = found.setdefault(json.dumps(problem), {**problem, "name": [], "weight": 0})
        same["weight"] += 1
        path = [each[0] for each in node.meta.get("nn_module_stack", {}).values()]
        is_layer = path and path[-1] and op in ("linear", "conv2d", "embedding")
        name = path[-1] if is_layer else node.name
        is_taken = any(name in each["name"] for each in found.values())
        same["name"].append(node.name if is_taken else name)
    if passed_over := +passed_over:
        counts = ", ".join(f"{op} ({count})" for op, count in passed_over.most_common())
        warnings.warn(f"xetune has passed over these ops: {counts}", stacklevel=2)
    return list(found.values())
