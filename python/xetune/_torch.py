"""Lists the problems of a PyTorch module, from the graph of torch.export."""

import json
import warnings
from collections.abc import Mapping
from typing import Any

from ._catalog import fixed_part
from ._graph import is_tensor, value_of
from ._matcher import describe, find_matches
from ._program import InputError, Json
from ._pytorch import DTYPES, example_of, torch, type_name


def _with_ranges(value: Any, ranges: Mapping[Any, Any]) -> Any:
    if isinstance(value, list):
        return [_with_ranges(each, ranges) for each in value]
    if not isinstance(value, torch().SymInt):
        return value
    ends = [
        value.node.expr.subs({name: getattr(each, end) for name, each in ranges.items()})
        for end in ("lower", "upper")
    ]
    if not ends[1].is_Integer:
        raise InputError("a dynamic size has no end; give its torch.export.Dim a max")
    # PyTorch leaves the sizes 0 and 1 out of a range, or starts it at 0.
    low, high = max(1, int(ends[0])), int(ends[1])
    return high if low == high else f"{low}..{high}"


def torch_problems(
    module: Any, args: tuple[Any, ...], *, dtype: str | None = None, **export: Any
) -> list[Json]:
    """The problems of one call of a `torch.nn.Module`, as `tune` takes them.

    Other keywords go to `torch.export.export`, and its dynamic sizes become
    ranges. A module in float32 is taken to run in `dtype`, or else in f16. The
    ops that no kernel computes exactly are named in a warning, with the reason.
    """
    exported = torch().export.export(module, args, **export)
    results = {type_name(value_of(node)) for node in exported.graph.nodes if is_tensor(node)}
    # What a 16-bit module computes in float32 stays so.
    halves = results & {"float16", "bfloat16"}
    types = {**DTYPES, **{each: dtype or DTYPES[each] for each in halves}}
    if not halves:
        types["float32"] = dtype or "f16"
    matches, passed_over = find_matches(exported.graph, types)
    found: dict[str, Json] = {}
    for match in matches:
        call, node = match.traced_calls(types)[0], match.anchor
        problem = {
            key: _with_ranges(each, exported.range_constraints)
            for key, each in call.problem.items()
        }
        if ".." in str(fixed_part(problem)):
            passed_over[match.op, "a size is dynamic that its kernel needs to know"] += 1
            continue
        same = found.setdefault(json.dumps(problem), {**problem, "name": [], "weight": 0})
        same["weight"] += example_of(call.launches)
        path = [each[0] for each in node.meta.get("nn_module_stack", {}).values()]
        is_layer = path and path[-1] and match.op in ("linear", "conv2d", "embedding")
        name = path[-1] if is_layer else node.name
        is_taken = any(name in each["name"] for each in found.values())
        same["name"].append(node.name if is_taken else name)
    if passed_over:
        warnings.warn(f"xetune has passed over these ops: {describe(passed_over)}", stacklevel=2)
    return list(found.values())
