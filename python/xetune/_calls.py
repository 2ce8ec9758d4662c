"""How a kernel computes an op of PyTorch.

Each function here takes an op's arguments, which may be fake tensors with symbolic
sizes, and yields the calls that give its result, the best first. It raises `NoKernel`
if there is none. The problems lack their `dtype`.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from ._program import Json
from ._pytorch import Tensor, torch

# Takes a kernel's inputs as keywords, at any strides, and gives its outputs by name.
Launch = Callable[..., dict[str, Tensor]]
# A step of a matmul's epilogue, with its operand if it has one.
Steps = Sequence[tuple[str, Tensor | None]]


class Call(NamedTuple):
    problem: Json
    # Gives the op's result, or a tuple of several.
    run: Callable[[Launch], Any]
    launches: Any = 1


Calls = Iterator[Call]


class NoKernel(Exception):
    """Why no problem is exactly an op."""


def require(condition: Any, otherwise: str) -> None:
    if not condition:
        raise NoKernel(otherwise)


def same(a: Any, b: Any) -> bool:
    """Compares sizes by their formulas, since == would use the example's values."""
    return str(a) == str(b)


def _rows(x: Tensor, axes: int = 1) -> list[Any]:
    return [math.prod(x.shape[:-axes]), math.prod(x.shape[-axes:])]


def addition(term: Tensor, shape: Sequence[Any]) -> str:
    """The step that adds `term` to a product of this shape."""
    if same([*term.shape], [shape[-1]]) or same([*term.shape], [1, shape[-1]]):
        return "bias"
    require(same([*term.shape], [*shape]), "its bias is neither a row nor a whole matrix")
    return "add"


def _product(a: Tensor, b: Tensor, transpose_b: bool, bias: Tensor | None, steps: Steps) -> Calls:
    """B is as the kernel takes it."""
    axes = b.dim() - 2
    batch, m = math.prod(a.shape[:axes]), math.prod(a.shape[axes:-1])
    n, k = b.shape[-2 if transpose_b else -1], a.shape[-1]
    shape = [*a.shape[:-1], n]
    steps = steps if bias is None else [(addition(bias, shape), bias), *steps]
    names = {"bias": "bias", "add": "D", "mul": "E"}
    operands = {names[step]: x for step, x in steps if x is not None}
    require(len(operands) == sum(step in names for step, _ in steps), "a step is repeated")

    def run(launch: Launch) -> Tensor:
        others = {
            key: x.reshape(n if key == "bias" else (batch, m, n)) for key, x in operands.items()
        }
        weights = b.reshape(batch, *b.shape[-2:])
        return launch(A=a.reshape(batch, m, k), B=weights, **others)["C"].reshape(shape)

    problem = {"kernel": "matmul", **({"batch": batch} if axes else {}), "m": m, "n": n, "k": k}
    yield Call(
        {**problem, "transpose_b": transpose_b, "epilogue": [step for step, _ in steps]}, run
    )


def linear(
    input: Tensor, weight: Tensor, bias: Tensor | None = None, *, steps: Steps = ()
) -> Calls:
    require(weight.dim() == 2, "its weight is no matrix")
    return _product(input, weight, True, bias, steps)


def _stored(b: Tensor) -> tuple[Tensor, bool]:
    """B as its memory has it, and whether that is with N first."""
    return (b, False) if same(b.stride(-1), 1) else (b.mT, True)


def _outer_product(a: Tensor, b: Tensor) -> Calls:
    """With K = 1 nothing is summed, so it needs no matrix engine, and may be in float32.

    A's rows are the kernel's last axis, since they are the fixed frequencies in RoPE.
    """
    problem, run, _ = next(elementwise("mul", *torch().broadcast_tensors(a.mT, b.mT)))
    yield Call(problem, lambda launch: run(launch).mT)


def matmul(a: Tensor, b: Tensor, out_dtype: Any = None, *, steps: Steps = ()) -> Calls:
    require(min(a.dim(), b.dim()) >= 2, "an operand is a vector")
    if a.dtype == torch().float32 and same(a.shape[-1], 1) and not steps:
        return _outer_product(a, b)
    require(b.dim() == 2 or same(a.shape[:-2], b.shape[:-2]), "an operand is broadcast")
    return _product(a, *_stored(b), None, steps)


def addmm(
    bias: Tensor, a: Tensor, b: Tensor, dtype: Any = None, *, steps: Steps = (), **factors: Any
) -> Calls:
    alpha, beta = factors.get("alpha", 1), factors.get("beta", 1)
    require(alpha == 1 and beta in (0, 1), "alpha or beta scales a term")
    return _product(a, *_stored(b), bias if beta else None, steps)


def grouped_mm(
    a: Tensor,
    b: Tensor,
    offs: Tensor | None = None,
    bias: Tensor | None = None,
    out_dtype: Any = None,
) -> Calls:
    require((a.dim(), b.dim()) == (2, 3) and bias is None, "its groups are not of A's rows")
    (groups, k, n), (weights, transpose_b) = b.shape, _stored(b)
    ends: Tensor = offs

    def run(launch: Launch, **others: Tensor) -> Tensor:
        offsets = torch().nn.functional.pad(ends.int(), (1, 0))
        result = launch(A=a, B=weights, offsets=offsets, **others)["C"]
        # The kernel leaves the rows after the last group as they were.
        is_unused = torch().arange(len(a), device=a.device) >= ends[-1]
        return result.masked_fill_(is_unused[:, None], 0)

    problem = {"kernel": "grouped_matmul", "groups": groups, "m": a.shape[0], "n": n, "k": k}
    problem["transpose_b"] = transpose_b
    yield Call(problem, run)
    # `extract` fuses the experts' biases, which a graph adds afterwards.
    yield Call(
        {**problem, "epilogue": ["bias"]}, lambda launch: run(launch, bias=a.new_zeros(groups, n))
    )


def conv2d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = (1,),
    padding: Any = (0,),
    dilation: Any = (1,),
    groups: int = 1,
) -> Calls:
    steps = {"stride": stride, "padding": padding, "dilation": dilation}
    require(groups == 1 and x.dim() == 4, "it has groups, or no batch")
    require(not isinstance(padding, str), "its padding is given by name")
    layout = "nchw" if same(x.stride(-1), 1) else "nhwc"

    def run(launch: Launch) -> Tensor:
        others = {} if bias is None else {"bias": bias}
        if layout == "nchw":
            return launch(X=x, W=weight, **others)["Y"]
        inputs = {"X": x.permute(0, 2, 3, 1), "W": weight.permute(2, 3, 1, 0)}
        return launch(**inputs, **others)["Y"].permute(0, 3, 1, 2)

    problem = {
        "kernel": "conv2d",
        **dict(zip(("batch", "channels", "height", "width"), x.shape)),
        "filters": weight.shape[0],
        "window": list(weight.shape[2:]),
        **{name: each[0] if len(set(each)) == 1 else list(each) for name, each in steps.items()},
        "layout": layout,
        "epilogue": [] if bias is None else ["bias"],
    }
    yield Call(problem, run)


def _row_of(values: Tensor | None, x: Tensor, axes: int, absent: float) -> Tensor:
    return x.new_full(_rows(x, axes)[1:], absent) if values is None else values.flatten()


def layer_norm(
    x: Tensor,
    shape: Sequence[Any],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    cudnn_enable: bool = True,
) -> Calls:
    def run(launch: Launch) -> Tensor:
        gamma, beta = _row_of(weight, x, len(shape), 1), _row_of(bias, x, len(shape), 0)
        return launch(X=x, gamma=gamma, beta=beta)["Y"].reshape(x.shape)

    yield Call({"kernel": "layernorm", "shape": _rows(x, len(shape)), "epsilon": eps}, run)


def rms_norm(
    x: Tensor,
    shape: Sequence[Any],
    weight: Tensor | None = None,
    eps: float | None = None,
    *,
    offset: float = 0,
    residual: Tensor | None = None,
) -> Calls:
    """With a residual, the results are the sum and its norm."""

    def run(launch: Launch) -> Any:
        gamma = _row_of(weight, x, len(shape), 1)
        if residual is None:
            return launch(X=x, gamma=gamma)["Y"].reshape(x.shape)
        outputs = launch(X=x, R=residual, gamma=gamma)
        return outputs["S"].reshape(x.shape), outputs["Y"].reshape(x.shape)

    problem = {
        "kernel": "rmsnorm",
        "shape": _rows(x, len(shape)),
        # By default it is that of float32, in which PyTorch sums the 16-bit types too.
        "epsilon": 2.0**-23 if eps is None else eps,
        **({"gamma_offset": offset} if offset else {}),
        **({} if residual is None else {"residual": True}),
    }
    yield Call(problem, run)


def softmax(x: Tensor, dim: int, dtype: Any = None) -> Calls:
    require(x.dim() and dim in (-1, x.dim() - 1), "it is not along the last axis")
    yield Call(
        {"kernel": "softmax", "shape": _rows(x)}, lambda launch: launch(X=x)["Y"].reshape(x.shape)
    )


def rope(x: Tensor, cos: Tensor, sin: Tensor, interleaved: bool = False) -> Calls:
    """The tables have each angle twice, or else are half as long as a head."""
    require(x.dim() == 4 and same(cos.shape, sin.shape), "its tensors are not of heads and tokens")
    table = [1] * (4 - cos.dim()) + [*cos.shape]
    heads = next((axis for axis in (1, 2) if same(table[axis], 1)), 0)
    require(heads, "its angles differ among the heads")
    # With one token, both axes are 1.
    heads = 2 if same(table[2], 1) and same(x.shape[1], 1) else heads
    x = x.transpose(heads, 2)
    batch, tokens, count, size = x.shape

    def rows(angles: Tensor) -> Tensor:
        angles = angles.reshape(table).transpose(heads, 2).expand(batch, tokens, 1, -1)
        return (angles if table[-1] == size else angles.repeat(1, 1, 1, 2)).reshape(-1, size)

    def run(launch: Launch) -> Tensor:
        result = launch(X=x.flatten(0, 1), cos=rows(cos), sin=rows(sin))["Y"]
        return result.reshape(x.shape).transpose(heads, 2)

    problem = {"kernel": "rope", "tokens": batch * tokens, "heads": count, "head_dim": size}
    yield Call({**problem, "interleaved": interleaved}, run)


def embedding(table: Tensor, indices: Tensor, *others: Any, **named: Any) -> Calls:
    rows, cols = table.shape

    def run(launch: Launch) -> Tensor:
        # The kernel would read past the table. This check does not wait for a GPU.
        index = indices.clamp(0, rows - 1)
        torch()._assert_async((index == indices).all(), f"index is outside the {rows} rows of X")
        return launch(X=table, index=index.flatten().int())["Y"].reshape(*indices.shape, cols)

    yield Call(
        {"kernel": "gather", "rows": rows, "cols": cols, "count": math.prod(indices.shape)}, run
    )


def elementwise(op: str, *operands: Any) -> Calls:
    shapes = [getattr(each, "shape", ()) for each in operands]
    require(
        len(shapes[0]) > 0 and same(shapes[0], shapes[-1]), "an operand is a number or is broadcast"
    )
    inputs = dict(zip("XZ", operands))
    problem = {"kernel": "elementwise", "op": op, "shape": _rows(operands[0])}
    yield Call(problem, lambda launch: launch(**inputs)["Y"].reshape(shapes[0]))


def add(a: Any, b: Any, alpha: Any = 1) -> Calls:
    require(alpha == 1, "alpha scales a term")
    return elementwise("add", a, b)


def gelu(x: Tensor, approximate: str = "none") -> Calls:
    require(approximate == "none", "it is the tanh form")
    return elementwise("gelu", x)
