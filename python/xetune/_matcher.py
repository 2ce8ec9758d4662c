"""Finds the parts of a graph that a kernel computes, for `torch_problems` and the backend."""

import collections
import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from . import _calls, _formulas
from ._attention import attention
from ._calls import Call, Calls, NoKernel, require, same
from ._graph import (
    Mismatch,
    Node,
    both_ways,
    computes,
    is_tensor,
    named_arguments,
    op_of,
    simplify,
    value_of,
    written_by,
)
from ._program import Json
from ._pytorch import torch, type_name

Plan = Callable[..., Calls]
# How often each op is left to PyTorch, and why, if there is more to say than that it has no kernel.
Left = collections.Counter[tuple[str, str]]

_PRODUCTS: dict[str, Plan] = {
    "linear": _calls.linear,
    "addmm": _calls.addmm,
    **dict.fromkeys(("matmul", "mm", "bmm"), _calls.matmul),
}
_OPS: dict[str, Plan] = {
    **_PRODUCTS,
    **dict.fromkeys(("_grouped_mm", "transformers::grouped_mm_fallback"), _calls.grouped_mm),
    **{op: functools.partial(_calls.elementwise, op) for op in ("mul", "relu", "silu")},
    **{
        op: getattr(_calls, op)
        for op in "add conv2d embedding gelu layer_norm rms_norm softmax".split()
    },
}
_FORMULAS: list[tuple[str, Callable[[Node], Json], Plan]] = [
    ("rms_norm", _formulas.rms_norm, _calls.rms_norm),
    ("rope", _formulas.rope, _calls.rope),
    ("scaled_dot_product_attention", _formulas.fused_attention, attention),
    ("attention", _formulas.spelled_attention, attention),
]


def _nodes_in(arguments: Any) -> list[Node]:
    nodes: list[Node] = []
    torch().fx.map_arg(arguments, nodes.append)
    return nodes


@dataclasses.dataclass
class Match:
    """Nodes that one kernel computes."""

    op: str
    # The node that it is named for.
    anchor: Node
    results: list[Node]
    plan: Plan
    args: tuple[Any, ...]
    kwargs: Json
    # A fusion that is taken only if a bundle has it.
    is_optional: bool = False

    @functools.cached_property
    def nodes(self) -> set[Node]:
        """Those between its arguments and its results, but for those that compute sizes."""
        found, waiting = set(), list(self.results)
        ends = set(_nodes_in((self.args, self.kwargs)))
        while waiting:
            node = waiting.pop()
            if node not in found and node not in ends and op_of(node):
                if is_tensor(node) or isinstance(value_of(node), list | tuple):
                    found.add(node)
                    waiting += node.all_input_nodes
        return found

    def calls(self, args: Any, kwargs: Any, types: Mapping[str, str]) -> list[Call]:
        """`types` gives a kernel's `dtype` by PyTorch's. Raises `NoKernel`."""
        own = type_name(value_of(self.results[-1]))
        require(own in types, f"its type is {own}")
        calls = list(self.plan(*args, **kwargs))
        for call in calls:
            keys = ["dtype", "out"] if call.problem["kernel"].endswith("matmul") else ["dtype"]
            call.problem.update(dict.fromkeys(keys, types[own]))
        return calls

    def traced_calls(self, types: Mapping[str, str]) -> list[Call]:
        """Its calls for the graph's fake tensors. This checks the operands' types too."""
        args, kwargs = torch().fx.map_arg((self.args, self.kwargs), value_of)
        calls = self.calls(args, kwargs, types)
        kernel, dtype = calls[0].problem["kernel"], calls[0].problem["dtype"]
        others = {key: each for key, each in self.kwargs.items() if key not in ("mask", "sinks")}
        for x in filter(is_tensor, map(value_of, _nodes_in((self.args, others)))):
            is_index = kernel in ("gather", "grouped_matmul") and not x.is_floating_point()
            require(is_index or x.dtype == value_of(self.results[-1]).dtype, "it mixes types")
        needs_16_bits = kernel in ("matmul", "grouped_matmul", "conv2d", "attention")
        require(dtype != "f32" or not needs_16_bits, "it is in float32")
        return calls


def _activation(node: Any) -> str | None:
    """As a matmul's epilogue names it."""
    if op_of(node) == "gelu":
        return "gelu" if named_arguments(node)["approximate"] == "none" else "gelu_tanh"
    return op_of(node) if op_of(node) in ("relu", "silu") and not node.kwargs else None


def _step(before: Node, node: Node) -> tuple[str, Node | None] | None:
    """The step of an epilogue that leads from one node to the next."""
    shape = value_of(before).shape
    if activation := _activation(node):
        return activation, None
    for op in ("add", "mul"):
        for own, other in both_ways(node, op):
            if own is before and other is not before and is_tensor(other):
                if same(value_of(other).shape, shape):
                    return op, other
                if op == "add" and same([*value_of(other).shape], [shape[-1]]):
                    return "bias", other
    return None


def _epilogues(product: Match) -> Iterator[Match]:
    """The product with one step after it, with two, and so on."""
    node, steps = product.anchor, list[tuple[str, Node | None]]()
    while len(node.users) == 1 and (step := _step(node, next(iter(node.users)))):
        node = next(iter(node.users))
        steps = [*steps, step]
        # A gate's two projections take its activation and its product.
        is_gate = _activation(node) and [op_of(user) for user in node.users] == ["mul"]
        is_gated = step[0] == "mul" and _activation(step[1])
        is_listed = len(steps) == 1 and (is_gate or is_gated or step[0] == "gelu_tanh")
        kwargs = {**product.kwargs, "steps": steps}
        yield dataclasses.replace(product, results=[node], kwargs=kwargs, is_optional=not is_listed)


def _with_residual(norm: Match) -> Iterator[Match]:
    total = norm.kwargs["x"]
    for x, residual in list(both_ways(total, "add"))[:1]:
        if (
            is_tensor(x)
            and is_tensor(residual)
            and same(value_of(x).shape, value_of(residual).shape)
        ):
            kwargs = {**norm.kwargs, "x": x, "residual": residual}
            yield dataclasses.replace(
                norm, results=[total, *norm.results], kwargs=kwargs, is_optional=True
            )


def _matches_at(node: Node) -> Iterator[Match]:
    op = op_of(node).rstrip("_")
    if op in _OPS and "out" not in node.kwargs:
        yield (single := Match(op, node, [node], _OPS[op], node.args, dict(node.kwargs)))
        if op in _PRODUCTS and op == op_of(node):
            yield from _epilogues(single)
    for gate, other in both_ways(node, "mul"):
        if op_of(gate) == "silu" and len(gate.users) == 1 and gate is not other:
            yield Match(
                "silu_mul", node, [node], _calls.elementwise, ("silu_mul", gate.args[0], other), {}
            )
    for name, read, plan in _FORMULAS:
        with contextlib.suppress(Mismatch):
            yield (formula := Match(name, node, [node], plan, (), read(node)))
            if name == "rms_norm":
                yield from _with_residual(formula)


def _share_bands(graph: Any, matches: list[Match]) -> None:
    """Lets the attentions with one mask read it once in a pass, unless the graph changes it."""

    def memory_of(node: Node) -> int:
        return int(value_of(node).untyped_storage()._cdata)

    written = {memory_of(each) for node in graph.nodes for each in written_by(node)}
    start = next(node for node in graph.nodes if node.op != "placeholder")
    shared: dict[Node, Node] = {}
    for match in matches:
        if (mask := match.kwargs.get("mask")) is not None:
            if mask not in shared or memory_of(mask) in written:
                with graph.inserting_before(start):
                    shared[mask] = graph.call_function(dict)
            match.kwargs["bands"] = shared[mask]


def _can_run_at_once(match: Match, order: list[Node], places: Mapping[Node, int]) -> bool:
    """Whether it can all be computed in the place of its first result."""
    first, last = (end(places[node] for node in match.nodes) for end in (min, max))
    inputs = {each for node in match.nodes for each in node.all_input_nodes} - match.nodes
    return all(places[each] < places[match.results[0]] for each in inputs) and not any(
        node.is_impure(impure_random=False) for node in order[first:last]
    )


def _replaced(match: Match, places: Mapping[Node, int]) -> set[Node]:
    """Its results, and the nodes that nothing else needs."""
    found = set(match.results)
    for node in sorted(match.nodes, key=places.__getitem__, reverse=True):
        if found.issuperset(node.users):
            found.add(node)
    return found


def find_matches(
    graph: Any, types: Mapping[str, str], is_served: Callable[[Json], bool] = lambda problem: False
) -> tuple[list[Match], Left]:
    """Gives matches that do not overlap, in the graph's order, and the ops that are left.

    Those whose problems a bundle serves are taken first, and then larger ones before
    smaller. The graph is simplified.
    """
    simplify(graph)
    found = [
        match
        for node in graph.nodes
        if is_tensor(node) and op_of(node)
        for match in _matches_at(node)
    ]
    _share_bands(graph, found)
    order = list(graph.nodes)
    places = {node: place for place, node in enumerate(order)}
    reasons: dict[Node, str] = {}
    ranked = []
    for match in found:
        try:
            served = any(is_served(call.problem) for call in match.traced_calls(types))
        except NoKernel as reason:
            reasons.setdefault(match.results[-1], str(reason))
            continue
        if (served or not match.is_optional) and _can_run_at_once(match, order, places):
            ranked.append(((not served, -len(match.nodes)), match))
    taken: set[Node] = set()
    matches = []
    for _, match in sorted(ranked, key=lambda each: each[0]):
        if taken.isdisjoint(replaced := _replaced(match, places)):
            taken |= replaced
            matches.append(match)
    others = [node for node in order if node not in taken and computes(node)]
    left = Left((op_of(node).strip("_"), reasons.get(node, "")) for node in others)
    return sorted(matches, key=lambda match: places[match.anchor]), left


def describe(left: Left) -> str:
    return ", ".join(
        f"{op} ({count}: {why})" if why else f"{op} ({count})"
        for (op, why), count in left.most_common()
    )
