"""Reads a graph of ATen's ops, before any is decomposed, as torch.export gives it."""

import operator
from collections.abc import Iterator
from typing import Any

from ._pytorch import torch

Node = Any

# These compute nothing.
_VIEWS = set(
    "alias chunk contiguous detach expand flatten getitem lift_fresh_copy mT numpy_T permute "
    "reshape select slice split split_with_sizes squeeze t transpose unflatten unsqueeze view "
    "_unsafe_view".split()
)


class Mismatch(Exception):
    """The nodes are not the formula that is looked for."""


def expect(condition: Any) -> None:
    if not condition:
        raise Mismatch


def value_of(argument: Any) -> Any:
    """A node's fake tensor or symbolic number. Any other argument is its own value."""
    return argument.meta.get("val") if isinstance(argument, torch().fx.Node) else argument


def is_tensor(argument: Any) -> bool:
    return isinstance(value_of(argument), torch().Tensor)


def is_number(argument: Any) -> bool:
    return isinstance(value_of(argument), (int, float, torch().SymInt, torch().SymFloat))


def op_of(node: Any) -> str:
    """As in "add" or "add_". An op that is not ATen's has its namespace too."""
    if getattr(node, "op", None) != "call_function":
        return ""
    name: str = node.target.__name__.split(".")[0]
    space = getattr(node.target, "namespace", "python")
    return name if space == "aten" or node.target is operator.getitem else f"{space}::{name}"


def computes(node: Node) -> bool:
    value = value_of(node)
    results = value if isinstance(value, list | tuple) else [value]
    return (
        bool(op_of(node)) and op_of(node).rstrip("_") not in _VIEWS and any(map(is_tensor, results))
    )


def named_arguments(node: Node) -> dict[str, Any]:
    """All of an op's arguments in order, with their defaults."""
    given = iter(node.args)
    schema = node.target._schema.arguments
    return {
        each.name: next(given, node.kwargs.get(each.name, each.default_value)) for each in schema
    }


def arguments(node: Any, *ops: str) -> list[Any]:
    """Raises `Mismatch` unless the node is one of these ops."""
    expect(op_of(node) in ops)
    named = named_arguments(node)
    expect("out" not in named)
    return list(named.values())


def both_ways(node: Any, op: str) -> Iterator[tuple[Any, Any]]:
    """The operands of a plain sum or product in both orders, or nothing for another op."""
    if op_of(node) == op and len(node.args) == 2 and not node.kwargs:
        a, b = node.args
        yield from [(a, b), (b, a)]


def is_last_axis(node: Node, axis: Any) -> bool:
    return axis in (-1, value_of(node).dim() - 1)


def written_by(node: Node) -> list[Node]:
    """The nodes whose tensors an op changes."""
    if not hasattr(node.target, "_schema"):
        return []
    written: list[Node] = []
    for each, given in zip(node.target._schema.arguments, named_arguments(node).values()):
        if each.alias_info and each.alias_info.is_write:
            torch().fx.map_arg([given], written.append)
    return written


def _changes_nothing(node: Node) -> bool:
    """Whether the op returns the very tensor that it is given."""
    if op_of(node) not in ("to", "dropout"):
        return False
    named = named_arguments(node)
    if op_of(node) == "dropout":
        return not (named["p"] and named["train"])
    before, after = value_of(node.args[0]), value_of(node)
    is_same = (before.dtype, before.device) == (after.dtype, after.device)
    return is_same and not named["copy"] and named["memory_format"] is None


def simplify(graph: Any) -> None:
    """Removes the nodes that would only stand between the parts of a formula."""
    for node in list(graph.nodes):
        if op_of(node) == "type_as" and value_of(node).device == value_of(node.args[0]).device:
            node.target, node.args = torch().ops.aten.to.dtype, (node.args[0], value_of(node).dtype)
        if _changes_nothing(node):
            node.replace_all_uses_with(node.args[0])
            graph.erase_node(node)
        elif op_of(node) in ("_assert_tensor_metadata", "getitem") and not node.users:
            graph.erase_node(node)
