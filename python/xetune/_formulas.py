"""Finds the norms, RoPE and attention where a model spells them out, as Transformers does.

Each function takes the node that ends its formula, and gives the arguments of its
function in `_calls`. It raises `Mismatch` for any other node.
"""

import contextlib
from typing import Any

from ._calls import same
from ._graph import (
    Mismatch,
    Node,
    arguments,
    both_ways,
    expect,
    is_last_axis,
    is_number,
    is_tensor,
    op_of,
    value_of,
)
from ._program import Json
from ._pytorch import torch


def _uncast(node: Any, dtype: Any) -> Any:
    """Looks through a cast between `dtype` and float32, in which every kernel computes."""
    if op_of(node) == "to":
        before, after = value_of(node.args[0]), value_of(node)
        if {before.dtype, after.dtype} == {
            dtype,
            torch().float32,
        } and before.device == after.device:
            return node.args[0]
    return node


def _narrow(node: Any, dtype: Any) -> Any:
    """The tensor of `dtype` that the node is, or has widened."""
    expect(is_tensor(node))
    return node if value_of(node).dtype == dtype else _uncast(node, dtype)


def _normalized(node: Any, dtype: Any) -> tuple[Node, Any]:
    """x and epsilon, of x * rsqrt(mean(x ** 2) + epsilon)."""
    for x, factor in both_ways(node, "mul"):
        for mean, epsilon in both_ways(factor.args[0], "add") if op_of(factor) == "rsqrt" else ():
            if op_of(mean) == "mean" and len(mean.args) > 1 and is_number(epsilon):
                squares, axes, keeps, _ = arguments(mean, "mean")
                base, power = arguments(squares, "pow")
                expect(
                    power == 2 and keeps and len(axes or ()) == 1 and is_last_axis(squares, axes[0])
                )
                expect(_narrow(base, dtype) is _narrow(x, dtype))
                return _narrow(x, dtype), epsilon
    raise Mismatch


def rms_norm(node: Node) -> Json:
    """The result may be rounded before the weight is applied, as in Llama, or after."""
    dtype = value_of(node).dtype
    inner = _uncast(node, dtype)
    for normed, weight in both_ways(inner, "mul"):
        with contextlib.suppress(Mismatch):
            x, epsilon = _normalized(_uncast(normed, dtype), dtype)
            sums = [
                (a, b) for a, b in both_ways(weight, "add") if isinstance(b, int | float) and b > 0
            ]
            weight, offset = sums[0] if sums else (weight, 0)
            weight = _narrow(weight, dtype)
            expect(same([*value_of(weight).shape], [value_of(x).shape[-1]]))
            return {"x": x, "shape": [None], "weight": weight, "eps": epsilon, "offset": offset}
    x, epsilon = _normalized(inner, dtype)
    return {"x": x, "shape": [None], "eps": epsilon}


def _part(node: Any, which: int, interleaved: bool = False) -> Node:
    """The tensor of which the node has the first or the second of each pair that RoPE turns."""
    if op_of(node) == "getitem":
        whole, count, axis = arguments(node.args[0], "chunk")
        expect(count == 2 and node.args[1] == which and not interleaved)
    else:
        whole, axis, start, end, step = arguments(node, "slice")
        size = value_of(whole).shape[-1]
        expect(isinstance(size, int))
        expect(all(isinstance(each, int | None) for each in (start, end, step)))
        half = range(which * size // 2, (which + 1) * size // 2)
        expect(range(size)[start:end:step] == (range(which, size, 2) if interleaved else half))
    expect(is_last_axis(whole, axis) and same(value_of(whole).shape[-1] % 2, 0))
    return whole


def _joined(node: Any) -> list[Node]:
    """The two tensors that a node joins along the last axis."""
    parts, axis = arguments(node, "cat")
    expect(len(parts) == 2 and is_last_axis(node, axis))
    return list(parts)


def _rotated(node: Any) -> tuple[Node, bool]:
    """x, of which each pair (a, b) has become (-b, a), and whether a pair is two neighbours."""
    if interleaved := op_of(node) == "flatten":
        stacked, *axes = arguments(node, "flatten")
        parts, axis = arguments(stacked, "stack")
        expect(axes == [-2, -1] and axis == -1 and len(parts) == 2)
    else:
        parts = _joined(node)
    x = _part(parts[1], 0, interleaved)
    expect(_part(arguments(parts[0], "neg")[0], 1, interleaved) is x)
    return x, interleaved


def _term(node: Any, which: int) -> tuple[Node, Node]:
    """x and the table, of a half of x times a table."""
    for half, table in both_ways(node, "mul"):
        with contextlib.suppress(Mismatch):
            return _part(half, which), table
    raise Mismatch


def _rotation(x: Node, cos: Any, sin: Any, result: Node, parts: int) -> Json:
    expect(is_tensor(cos) and is_tensor(sin) and same(value_of(x).shape, value_of(result).shape))
    expect(value_of(cos).dim() and same(value_of(cos).shape[-1] * parts, value_of(x).shape[-1]))
    return {"x": x, "cos": cos, "sin": sin}


def rope(node: Node) -> Json:
    """x * cos + rotated(x) * sin, or cat(x1 * cos - x2 * sin, x2 * cos + x1 * sin)."""
    for straight, turned in both_ways(node, "add"):
        for rotated, sin in both_ways(turned, "mul"):
            with contextlib.suppress(Mismatch):
                x, interleaved = _rotated(rotated)
                for own, cos in both_ways(straight, "mul"):
                    if own is x:
                        return {**_rotation(x, cos, sin, node, 1), "interleaved": interleaved}
    first, second = _joined(node)
    minuend, subtrahend, alpha = arguments(first, "sub")
    (x, cos), (other, sin) = _term(minuend, 0), _term(subtrahend, 1)
    for a, b in both_ways(second, "add"):
        with contextlib.suppress(Mismatch):
            expect(
                alpha == 1 and other is x and _term(a, 1) == (x, cos) and _term(b, 0) == (x, sin)
            )
            return _rotation(x, cos, sin, node, 2)
    raise Mismatch


def _unsliced(node: Node) -> Node:
    """Looks through slices that keep everything."""
    while op_of(node) == "slice" and same(value_of(node).shape, value_of(node.args[0]).shape):
        node = node.args[0]
    return node


def _unrepeated(node: Node) -> Node:
    """The heads of which each is repeated for its group of queries."""
    expanded = arguments(node, "reshape")[0]
    heads, axis = arguments(_unsliced(arguments(expanded, "expand")[0]), "unsqueeze")
    before, after = [*value_of(heads).shape], [*value_of(expanded).shape]
    expect(axis == 2 and len(before) == 4 and same(before, after[:2] + after[3:]))
    expect(same([*value_of(node).shape], [after[0], after[1] * after[2], *after[3:]]))
    return _unsliced(heads)


def _keys_and_values(k: Node, v: Node) -> Json:
    with contextlib.suppress(Mismatch):
        shared = _unrepeated(k), _unrepeated(v)
        expect(same(*(value_of(each).shape[1] for each in shared)))
        k, v = shared
    return {"k": k, "v": v}


def fused_attention(node: Node) -> Json:
    q, k, v, mask, dropout, causal, scale, _ = arguments(node, "scaled_dot_product_attention")
    others = {"mask": mask, "dropout": dropout, "causal": causal, "scale": scale}
    return {"q": q, **_keys_and_values(k, v), **others}


def _factor(node: Any) -> tuple[Any, Any]:
    """Splits off a constant by which the node multiplies or divides."""
    for x, factor in both_ways(node, "mul"):
        if is_number(factor):
            return x, factor
    if (
        op_of(node) == "div"
        and not node.kwargs
        and isinstance(node.args[1], int | float)
        and node.args[1]
    ):
        return node.args[0], 1 / node.args[1]
    return node, 1.0


def _scores(node: Any) -> Json:
    """Q times K's transpose, which may be scaled and then capped."""
    node, scale = _factor(node)
    softcap = 0
    if op_of(node) == "tanh":
        softcap, (node, inverse) = scale, _factor(node.args[0])
        expect(isinstance(softcap, int | float) and softcap > 0 and inverse == 1 / softcap)
        node, scale = _factor(node)
    q, transposed = arguments(node, "matmul")
    k, *axes = arguments(transposed, "transpose")
    expect(value_of(k).dim() == 4 and {axis % 4 for axis in axes} == {2, 3})
    return {"q": q, "k": k, "scale": scale, "softcap": softcap}


def _masked_scores(node: Any) -> Json:
    for scores, mask in both_ways(node, "add"):
        with contextlib.suppress(Mismatch):
            found = _scores(scores)
            expect(is_tensor(mask) and value_of(mask).is_floating_point())
            expect(same(value_of(scores).shape, value_of(node).shape))
            return {**found, "mask": mask}
    return _scores(node)


def _unshifted(node: Any) -> Any:
    """Looks through taking each row's largest value from it, which softmax does anyway."""
    with contextlib.suppress(Mismatch):
        logits, top, alpha = arguments(node, "sub")
        expect(op_of(top) == "getitem" and top.args[1] == 0)
        own, axis, keeps = arguments(top.args[0], "max")
        expect(own is logits and is_last_axis(own, axis) and keeps and alpha == 1)
        return logits
    return node


def spelled_attention(node: Node) -> Json:
    """softmax(scores + mask) times V. A sink is one more score, whose weight is dropped."""
    dtype = value_of(node).dtype
    weights, v = arguments(node, "matmul")
    weights, sinks = _uncast(weights, dtype), None
    if has_sinks := op_of(weights) == "slice":
        weights, axis, start, end, step = arguments(weights, "slice")
        expect(is_last_axis(weights, axis) and not start and (end, step) == (-1, 1))
    logits, axis, _ = arguments(weights, "softmax")
    expect(is_last_axis(weights, axis) and value_of(weights).dtype in (dtype, torch().float32))
    logits = _unshifted(_uncast(logits, dtype))
    if has_sinks:
        logits, sinks = _joined(logits)
        expect(same(value_of(sinks).shape[-1], 1))
    found = _masked_scores(logits)
    return {**found, **_keys_and_values(found["k"], v), "sinks": sinks}
