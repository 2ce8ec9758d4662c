"""Turns a checkpoint's quantized tensors into those of a kernel."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ._formats import FLOATS, READERS, Codes, Layer
from ._program import InputError, Json
from ._pytorch import Tensor, torch, type_name

# These quantize the activations or the cache, and are no part of the weights.
_OF_ACTIVATIONS = ("input_", "output_", "activation_scale", "k_scale", "v_scale")


class Converted(NamedTuple):
    """A layer as `scaled_matmul` takes it, or experts as `grouped_matmul` does."""

    # It lacks only `m`.
    problem: Json
    # B and scale, and zeros and bias if the problem has them.
    tensors: dict[str, Tensor]
    # If the checkpoint has reordered the inputs, A must be `x[:, order]`.
    order: Tensor | None


def _narrowed(layer: Layer, what: str, values: Tensor, dtype: str, may_round: bool) -> Tensor:
    limits = torch().finfo(torch().float16 if dtype == "f16" else torch().bfloat16)
    narrow = values.to(getattr(torch(), limits.dtype))
    if not narrow.isfinite().all():
        raise layer.no_kernel(f"a {what} that is not finite in {dtype}")
    changed = narrow.double() != values.double()
    if changed.any() and not may_round:
        raise layer.no_kernel(
            f"a {what} of {type_name(values)} that {dtype} does not hold exactly; "
            "allow_rounding=True rounds it"
        )
    # Below the normal numbers, a scale would lose more than its last bits.
    if what == "scale" and (narrow[changed].abs() < limits.smallest_normal).any():
        raise layer.no_kernel(f"a scale that is too small for {dtype}")
    return narrow


def _order_of(layer: Layer, stored: Codes) -> Tensor | None:
    """The order of the inputs in which each group is one run, unless they have it."""
    if stored.group_of is None:
        return None
    groups, order = stored.group_of.sort(stable=True)
    positions = torch().arange(len(order), device=order.device)
    if (groups != positions // stored.group_size).any():
        raise layer.no_kernel(f"a g_idx whose groups do not each have {stored.group_size} inputs")
    return None if order.equal(positions) else order


def _packed(stored: Codes, codes: Tensor) -> Tensor:
    """B, with N first."""
    types = torch()
    if stored.weights == "int8":
        return (codes ^ 128).view(types.int8)
    if stored.weights.startswith("f8"):
        return codes.view(types.float8_e4m3fn if stored.weights == "f8e4m3" else types.float8_e5m2)
    if stored.weights == "int4":
        codes = codes ^ 8 if stored.zeros is None else codes
        codes = types.nn.functional.pad(codes, (0, -codes.shape[-1] % 8))
    pairs = (codes[..., 0::2] | codes[..., 1::2] << 4).contiguous()
    return pairs.view(types.int32) if stored.weights == "int4" else pairs


def _convert(
    layer: Layer, stored: Codes, dtype: str | None, transpose_b: bool | None, may_round: bool
) -> Converted:
    *experts, n, k = stored.codes.shape
    if stored.group_size < k and stored.group_size % 16:
        raise layer.no_kernel(f"groups of {stored.group_size}, which is no multiple of 16")
    dtype = dtype or ("f16" if type_name(stored.scales) == "float16" else "bf16")
    transpose_b = stored.transpose_b if transpose_b is None else bool(transpose_b)
    order = _order_of(layer, stored)
    b = _packed(stored, stored.codes if order is None else stored.codes[..., order])
    tensors = {"B": b if transpose_b else b.mT, "scale": stored.scales.mT}
    if stored.weights != "mxfp4":
        tensors["scale"] = _narrowed(layer, "scale", tensors["scale"], dtype, may_round)
    if stored.zeros is not None:
        zeros = stored.zeros.mT.float() - (128 if stored.weights == "int8" else 0)
        tensors["zeros"] = zeros.to(tensors["scale"].dtype)
    if "bias" in layer:
        bias = layer.read("bias", FLOATS, [*experts, n])
        # GPTQ's writers store a bias of zeros where the model has none.
        if "qweight" not in layer or bias.any():
            tensors["bias"] = _narrowed(layer, "bias", bias, dtype, may_round)
    for part in sorted(layer.unread):
        if not part.startswith(_OF_ACTIVATIONS):
            raise layer.error(part, "is no part of this format, and no kernel applies it")
    problem = {
        **(
            {"kernel": "grouped_matmul", "groups": experts[0]}
            if experts
            else {"kernel": "scaled_matmul"}
        ),
        "n": n,
        "k": k,
        "dtype": dtype,
        "out": dtype,
        "weights": stored.weights,
        "group_size": stored.group_size
        if stored.group_size < k and stored.weights != "mxfp4"
        else 0,
        "zero_points": "zeros" in tensors,
        "transpose_b": transpose_b,
        "epilogue": ["bias"] if "bias" in tensors else [],
    }
    # A checkpoint's own memory may be mapped from its file at any alignment.
    dense = torch().contiguous_format
    return Converted(
        problem, {key: x.clone(memory_format=dense) for key, x in tensors.items()}, order
    )


def _stacked(names: Sequence[str], experts: list[Converted]) -> Converted:
    problem = experts[0].problem
    for name, each in zip(names, experts):
        if each.order is not None:
            raise InputError(f"{name}: no kernel takes experts whose inputs g_idx reorders")
        if "groups" in each.problem:
            raise InputError(f"{name} is several experts already")
        for key, value in each.problem.items():
            if value != problem[key]:
                raise InputError(f"{name} has {key}: {value}, but {names[0]} has {problem[key]}")
    tensors = {
        key: torch().stack([each.tensors[key] for each in experts]) for key in experts[0].tensors
    }
    return Converted({**problem, "kernel": "grouped_matmul", "groups": len(experts)}, tensors, None)


def convert(
    tensors: Mapping[str, Any],
    layer: str | Sequence[str],
    config: Mapping[str, Any],
    *,
    dtype: str | None = None,
    transpose_b: bool | None = None,
    allow_rounding: bool = False,
) -> Converted:
    """One layer of a quantized checkpoint, as a problem and its PyTorch tensors.

    `tensors` has the checkpoint's tensors by name, and `config` is its
    `quantization_config`. A list of layers is stacked as experts. `dtype` is by
    default f16 if the scales are, and else bf16. A scale or a bias that it does
    not hold exactly is refused, unless `allow_rounding`.
    """
    method = config.get("quant_method") if isinstance(config, Mapping) else None
    read = READERS.get(str(method).replace("_", "-"))
    if read is None:
        raise InputError(
            f"the config's quant_method is {method!r}, not one of {', '.join(READERS)}"
        )
    if dtype not in (None, "f16", "bf16"):
        raise InputError(f"dtype is 'f16' or 'bf16', not {dtype!r}")
    names = [layer] if isinstance(layer, str) else list(layer)
    if not names:
        raise InputError("the list of experts is empty")
    layers = (Layer(tensors, name) for name in names)
    results = [
        _convert(each, read(each, config), dtype, transpose_b, allow_rounding) for each in layers
    ]
    return results[0] if isinstance(layer, str) else _stacked(names, results)
