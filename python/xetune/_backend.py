"""A backend for torch.compile, which runs a graph's ops from a bundle."""

import collections
import functools
import json
import operator
import warnings
from collections.abc import Callable
from typing import Any

from ._bundle import Bundle
from ._calls import NoKernel, require
from ._catalog import Catalog, Found, Wanted
from ._devices import Host, Xpu
from ._graph import Node, is_tensor, value_of, written_by
from ._matcher import Left, Match, describe, find_matches
from ._program import Json, PathLike
from ._pytorch import DTYPES, Tensor, example_of, torch


def _records_gradients(module: Any) -> bool:
    values = [
        node.meta.get("example_value") for node in module.graph.nodes if node.op != "placeholder"
    ]
    return any(getattr(each, "grad_fn", None) for each in torch().utils._pytree.tree_leaves(values))


def _in_aten(module: Any, inputs: list[Any]) -> Any:
    """Dynamo's graph has Python's calls, so this traces it as torch.export does."""
    mode = torch()._guards.detect_fake_mode(inputs)
    with mode:
        fakes = [mode.from_tensor(each) if is_tensor(each) else each for each in inputs]
        return torch().fx.experimental.proxy_tensor.make_fx(module, pre_dispatch=True)(*fakes)


def _cut_out(match: Match) -> tuple[Any, list[Node]]:
    """A module in which PyTorch computes the match, and the nodes that it takes."""
    fx = torch().fx
    graph, nodes = fx.Graph(), sorted(match.nodes)
    inputs = list(
        dict.fromkeys(x for node in nodes for x in node.all_input_nodes if x not in match.nodes)
    )
    copies = {node: graph.placeholder(node.name) for node in inputs}
    for node in nodes:
        copies[node] = graph.node_copy(node, copies.__getitem__)
    graph.output(tuple(copies[node] for node in match.results))
    return fx.GraphModule({}, graph), inputs


def _axis_order(traced: Tensor) -> list[int]:
    return sorted(range(traced.dim()), key=lambda axis: -example_of(traced.stride(axis)))


def _laid_out(x: Tensor, order: list[int]) -> Tensor:
    """The graph's later views count on the strides that it was traced with."""
    return x.permute(order).contiguous().permute([order.index(axis) for axis in range(len(order))])


class Backend:
    """What `backend` gives. It counts the calls of all the graphs that it has compiled.

    `launched` has the launches by a kernel's name, and `left` PyTorch's calls by the op
    and the reason, which is empty for an op that xetune has no kernel for.
    """

    def __init__(self, bundle: Bundle | None, options: Json) -> None:
        self.launched: collections.Counter[str] = collections.Counter()
        self.left = Left()
        self._bundle = bundle
        self._catalog = Catalog(
            {id(each): each for each in bundle._entries.values()}.values() if bundle else []
        )
        self._find = functools.lru_cache(1 << 14)(lambda text: self._catalog.find(json.loads(text)))
        self._devices: dict[str, Host | Xpu] = (
            {"cpu": Host(bundle, options), "xpu": Xpu(bundle)} if bundle else {}
        )
        self._wanted = Wanted()
        self._told: set[tuple[str, str]] = set()

    @property
    def missing(self) -> list[Json]:
        """The problems that the bundle has lacked, for any sizes up to the largest so far."""
        return self._wanted.problems()

    def __call__(self, module: Any, inputs: list[Any]) -> Callable[..., Any]:
        if _records_gradients(module):
            left = Left({("all", "the kernels have no gradients; use torch.no_grad()"): 1})
        else:
            module = _in_aten(module, inputs)
            matches, left = find_matches(module.graph, DTYPES, self._may_serve)
            self._rewrite(module, matches)

        def forward(*args: Any) -> Any:
            results = module(*args)
            self.left += left
            new = Left({key: count for key, count in self.left.items() if key not in self._told})
            if new and self._bundle:
                self._told |= new.keys()
                warnings.warn(
                    f"xetune has left these ops to PyTorch: {describe(new)}", stacklevel=2
                )
            return results

        return forward

    def _may_serve(self, traced: Json) -> bool:
        # Which attention it is depends on what its mask will hold.
        if traced["kernel"] == "attention":
            return self._catalog.has_family("attention")
        problem = torch().utils._pytree.tree_map(example_of, traced)
        return isinstance(self._catalog.find(problem, any_sizes=str(problem) != str(traced)), Found)

    def _rewrite(self, module: Any, matches: list[Match]) -> None:
        graph, replacements = module.graph, {}
        for match in matches:
            in_pytorch, inputs = _cut_out(match)
            with graph.inserting_before(match.results[0]):
                call = graph.call_function(
                    self._function_for(match, in_pytorch), (match.args, match.kwargs, inputs)
                )
                for index, result in enumerate(match.results):
                    value = graph.call_function(operator.getitem, (call, index))
                    for changed in written_by(result):
                        value = graph.call_function(
                            torch().ops.aten.copy_.default, (changed, value)
                        )
                    replacements[result] = value
        for result, value in replacements.items():
            result.replace_all_uses_with(value)
        for node in sorted({node for match in matches for node in match.nodes}, reverse=True):
            if not node.users:
                graph.erase_node(node)
        module.recompile()

    def _function_for(self, match: Match, in_pytorch: Any) -> Callable[..., Any]:
        orders = [_axis_order(value_of(result)) for result in match.results]
        device = value_of(match.results[0]).device.type

        def kernel(args: Any, kwargs: Any, inputs: list[Any]) -> Any:
            try:
                require(device in ("cpu", "xpu"), f"it is on {device}")
                require(all(each.numel() for each in inputs if is_tensor(each)), "it is empty")
                results = self._run(match, device, args, kwargs)
            except NoKernel as reason:
                self.left[match.op, str(reason)] += 1
                return in_pytorch(*inputs)
            return list(
                map(_laid_out, results if isinstance(results, tuple) else [results], orders)
            )

        return kernel

    def _run(self, match: Match, device: str, args: Any, kwargs: Any) -> Any:
        calls, near = match.calls(args, kwargs, DTYPES), ""
        for call in calls:
            found = self._find(json.dumps(call.problem))
            if isinstance(found, Found):
                return call.run(functools.partial(self._launch, device, found))
            near = near or found
        self._wanted.add(calls[0].problem, calls[0].launches)
        raise NoKernel(near or "the bundle lacks its problem")

    def _launch(self, device: str, found: Found, **inputs: Tensor) -> dict[str, Tensor]:
        if found.shape:
            inputs |= {key: inputs[key].reshape(found.shape) for key in "XZR" if key in inputs}
        self.launched[found.name] += 1
        return self._devices[device].run(found.name, found.sizes, inputs)


def backend(bundle: Bundle | PathLike | None = None, **options: Any) -> Backend:
    """A backend for `torch.compile`, which runs every op that the bundle has a kernel for.

    An XPU tensor's kernels go to its current stream. For tensors of the host they go
    through `Bundle.run`, with these options. A warning names the ops that are left to
    PyTorch. Without a bundle all are, and `missing` then lists the model's problems.
    """
    return Backend(
        bundle if bundle is None or isinstance(bundle, Bundle) else Bundle(bundle), options
    )
