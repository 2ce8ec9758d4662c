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
    "alias chunk contiguous detach expand flatten getitem permute reshape select "
    "slice split split_with_sizes squeeze sym_size t transpose unflatten unsqueeze view "
    "_assert_tensor_metadata _unsafe_view".split()
)


class _NoKernel(Exception):
    """Why no problem is exactly an op."""


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise _NoKernel(otherwise)


def _same(a: Any, b: Any) -> bool:
    """Compares sizes by their formulas, since == would use the example's values."""
    return str(a) == str(b)


def _epilogue(bias: Any, shape: list[Any]) -> list[str]:
    """The step that adds `bias` to a product of this shape."""
    if bias is None:
        return []
    if _same([*bias.shape], shape[-1:]) or _same([*bias.shape], [1, shape[-1]]):
        return ["bias"]
    _require(_same([*bias.shape], shape), "its bias is neither a row nor a whole matrix")
    return ["add"]


class _Graph:
    """Each method is named for an op, and gives its problem or raises `_NoKernel`."""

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
        _require(weight.dim() == 2, "its weight is no matrix")
        n, k = weight.shape
        return {
            "kernel": "matmul",
            "m": self._size(*input.shape[:-1]),
            "n": self._size(n),
            "k": self._size(k),
            "transpose_b": True,
            "epilogue": _epilogue(bias, [*input.shape[:-1], n]),
        }

    def matmul(self, a: Any, b: Any, out_dtype: Any = None) -> Json:
        _require(min(a.dim(), b.dim()) >= 2, "an operand is a vector")
        batch = b.dim() - 2
        is_paired = not batch or _same(a.shape[:-2], b.shape[:-2])
        _require(is_paired, "an operand is broadcast")
        return {
            "kernel": "matmul",
            "batch": self._size(*a.shape[:batch]),
            "m": self._size(*a.shape[batch:-1]),
            "n": self._size(b.shape[-1]),
            "k": self._size(a.shape[-1]),
            "transpose_b": str(b.stride(-1)) != "1",
        }

    mm = bmm = matmul

    def addmm(self, bias: Any, a: Any, b: Any, dtype: Any = None, **factors: Any) -> Json:
        alpha, beta = factors.get("alpha", 1), factors.get("beta", 1)
        _require(alpha == 1 and beta in (0, 1), "alpha or beta scales a term")
        epilogue = _epilogue(bias if beta else None, [a.shape[0], b.shape[1]])
        return {**self.matmul(a, b), "epilogue": epilogue}

    def conv2d(
        self,
        x: Any,
        weight: Any,
        bias: Any = None,
        stride: Any = (1,),
        padding: Any = (0,),
        dilation: Any = (1,),
        groups: int = 1,
    ) -> Json:
        steps = {"stride": stride, "padding": padding, "dilation": dilation}
        _require(groups == 1 and x.dim() == 4, "it has groups, or no batch")
        for name, each in steps.items():
            _require(len(set(each)) == 1, f"its {name} is not one number for both axes")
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
    ) -> Json:
        _require(query.dim() == key.dim() == value.dim() == 4, "its tensors do not have 4 axes")
        _require(_same(key.shape, value.shape), "its keys and values differ in shape")
        _require(_same(query.shape[0], key.shape[0]), "an operand is broadcast")
        _require(dropout_p == 0, "it has dropout")
        _require(scale is None or scale > 0, "its scale is not positive")
        scores = [query.shape[2], key.shape[2]]
        # Here the first query stands at the first key, and in the kernel the last at the last.
        _require(not is_causal or _same(*scores), "its causal mask starts at the top left")
        if attn_mask is not None:
            _require(attn_mask.dtype == query.dtype, "its mask is not of the type of the queries")
            one_matrix = [1] * (attn_mask.dim() - 2) + scores
            _require(_same([*attn_mask.shape], one_matrix), "its mask is not one matrix")
        names = ("batch", "heads", "seq", "head_dim")
        problem = {
            "kernel": "attention",
            **dict(zip(names, map(self._size, query.shape))),
            "kv_heads": self._size(key.shape[1]),
            "causal": is_causal,
            "mask": attn_mask is not None,
            "layout": "bhsd" if str(value.stride(2)) == str(value.shape[3]) else "bshd",
        }
        if not _same(*scores):
            problem["kv_seq"] = self._size(key.shape[2])
        return problem if scale is None else {**problem, "scale": scale}

    def layer_norm(self, x: Any, shape: Any, *others: Any, eps: float = 1e-5, **named: Any) -> Json:
        epsilon = others[2] if len(others) > 2 else eps  # It follows the weight and the bias.
        return {"kernel": "layernorm", "shape": self._rows(x, len(shape)), "epsilon": epsilon}

    def rms_norm(self, x: Any, shape: Any, weight: Any = None, eps: Any = None) -> Json:
        # By default it is that of float32, in which PyTorch sums the 16-bit types too.
        epsilon = 2.0**-23 if eps is None else eps
        return {"kernel": "rmsnorm", "shape": self._rows(x, len(shape)), "epsilon": epsilon}

    def softmax(self, x: Any, dim: int, dtype: Any = None) -> Json:
        _require(dim in (-1, x.dim() - 1), "it is not along the last axis")
        return {"kernel": "softmax", "shape": self._rows(x)}

    def embedding(self, table: Any, indices: Any, *others: Any) -> Json:
        rows, cols = table.shape
        count = self._size(*indices.shape)
        return {"kernel": "gather", "rows": rows, "cols": cols, "count": count}

    def _function(self, op: str, x: Any, other: Any = None) -> Json:
        shapes = [getattr(each, "shape", ()) for each in (x, x if other is None else other)]
        _require(len(shapes[0]) > 0 and _same(*shapes), "an operand is a number or is broadcast")
        return {"kernel": "elementwise", "op": op, "shape": self._rows(x)}

    def add(self, a: Any, b: Any, *, alpha: Any = 1) -> Json:
        _require(alpha == 1, "alpha scales a term")
        return self._function("add", a, b)

    def mul(self, a: Any, b: Any) -> Json:
        return self._function("mul", a, b)

    def relu(self, x: Any) -> Json:
        return self._function("relu", x)

    def silu(self, x: Any) -> Json:
        return self._function("silu", x)

    def gelu(self, x: Any, approximate: str = "none") -> Json:
        _require(approximate == "none", "it is the tanh form")
        return self._function("gelu", x)


def _problem_of(
    graph: _Graph, op: str, result: Any, values: Any, named: Any, types: Mapping[str, str]
) -> Json:
    read: Callable[..., Json] | None = getattr(graph, op, None)
    if read is None:
        raise _NoKernel
    own = str(result.dtype)
    _require(own in types, f"its type is {own}")
    problem = read(*values, **named)
    operands = [str(getattr(each, "dtype", own)) for each in (*values, *named.values())]
    _require(op == "embedding" or set(operands) == {own}, "it mixes types")
    needs_16_bits = problem["kernel"] in ("matmul", "conv2d", "attention")
    _require(types[own] != "f32" or not needs_16_bits, "it is in float32")
    ranged = {"m", "batch", "seq", "kv_seq", "count", "shape"}
    fixed = [value for key, value in problem.items() if key not in ranged]
    is_fixed = ".." not in str([*fixed, problem.get("shape", [])[-1:]])
    _require(is_fixed, "a size is dynamic that its kernel needs to know")
    problem["dtype"] = types[own]
    return {**problem, "out": types[own]} if problem["kernel"] == "matmul" else problem


def torch_problems(
    module: Any, args: tuple[Any, ...], *, dtype: str | None = None, **export: Any
) -> list[Json]:
    """The problems of one call of a `torch.nn.Module`, as `tune` takes them.

    Other keywords go to `torch.export.export`, and its dynamic sizes become
    ranges. A module in float32 is taken to run in `dtype`, or else in f16. The
    ops that no kernel computes exactly are named in a warning, with the reason.
    """
    torch = importlib.import_module("torch")
    exported = torch.export.export(module, args, **export)
    graph = _Graph(exported.range_constraints)
    results = {str(getattr(node.meta.get("val"), "dtype", "")) for node in exported.graph.nodes}
    # What a 16-bit module computes in float32 stays so.
    halves = results & {"torch.float16", "torch.bfloat16"}
    types = {**_TYPES, **{each: dtype or _TYPES[each] for each in halves}}
    if not halves:
        types["torch.float32"] = dtype or "f16"
    found: dict[str, Json] = {}
    passed_over: collections.Counter[tuple[str, str]] = collections.Counter()
    for node in exported.graph.nodes:
        result = node.meta.get("val")
        if node.op != "call_function" or not isinstance(result, torch.Tensor):
            continue
        op = node.target.__name__.split(".")[0].rstrip("_")
        values, named = torch.fx.map_arg((node.args, node.kwargs), lambda n: n.meta["val"])
        if op in _VIEWS or (op == "dropout" and not (values[1] and values[2])):
            continue
        try:
            problem = _problem_of(graph, op, result, values, named, types)
        except _NoKernel as reason:
            passed_over[op, str(reason)] += 1
            continue
        same = found.setdefault(json.dumps(problem), {**problem, "name": [], "weight": 0})
        same["weight"] += 1
        path = [each[0] for each in node.meta.get("nn_module_stack", {}).values()]
        is_layer = path and path[-1] and op in ("linear", "conv2d", "embedding")
        name = path[-1] if is_layer else node.name
        is_taken = any(name in each["name"] for each in found.values())
        same["name"].append(node.name if is_taken else name)
    if passed_over:
        counts = ", ".join(
            f"{op} ({count}: {why})" if why else f"{op} ({count})"
            for (op, why), count in passed_over.most_common()
        )
        warnings.warn(f"xetune has passed over these ops: {counts}", stacklevel=2)
    return list(found.values())
