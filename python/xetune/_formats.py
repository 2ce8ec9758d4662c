"""Reads one layer of a quantized checkpoint, whatever its format, into `Codes`.

The layouts are those that AutoGPTQ, GPTQModel, AutoAWQ, compressed-tensors and
Transformers write and read.
"""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ._program import InputError
from ._pytorch import Tensor, torch, type_name


@dataclasses.dataclass
class Codes:
    """The weight at [n, k] is (its code - its zero) * its scale.

    Each tensor has a row for each output, and may have a leading axis of experts.
    """

    weights: str
    # One byte each. Integers are unsigned, so a symmetric layer's zero is 8 or 128.
    codes: Tensor
    scales: Tensor
    # Along K, or 0 for all of it.
    group_size: int
    zeros: Tensor | None = None
    # Each input's group, if that does not follow from its position.
    group_of: Tensor | None = None
    transpose_b: bool = False


class Layer:
    """A layer's tensors, by the last part of their names."""

    def __init__(self, tensors: Mapping[str, Any], name: str) -> None:
        self.name = name
        prefix = f"{name}." if name else ""
        self._names = {key.removeprefix(prefix): key for key in tensors if key.startswith(prefix)}
        # Stacked experts are parameters of their parent, and no modules.
        for part in ("blocks", "scales", "bias"):
            if f"{name}_{part}" in tensors:
                self._names[part] = f"{name}_{part}"
        if not self._names:
            raise InputError(f"no tensor belongs to the layer {name!r}")
        self._tensors = tensors
        self.unread = set(self._names)

    def __contains__(self, part: str) -> bool:
        return part in self._names

    def error(self, part: str, fault: str) -> InputError:
        return InputError(f"{self._names.get(part, part)} {fault}")

    def no_kernel(self, what: str) -> InputError:
        return InputError(f"{self.name or 'the layer'}: no kernel takes {what}")

    def read(self, part: str, types: str, shape: Iterable[int | None] | None = None) -> Tensor:
        """`types` are how the name of its type may start, and None is any size."""
        if part not in self:
            raise InputError(f"{self.name or 'the layer'} has no {part}, only {list(self._names)}")
        self.unread.discard(part)
        try:
            tensor = torch().as_tensor(self._tensors[self._names[part]]).detach()
        except (RuntimeError, TypeError, ValueError) as error:
            raise self.error(part, f"is no tensor: {error}") from None
        if not type_name(tensor).startswith(tuple(types.split())):
            raise self.error(part, f"is of {type_name(tensor)}, not {' or '.join(types.split())}")
        wanted = list(tensor.shape if shape is None else shape)
        fits = all(own == size or size is None for own, size in zip(tensor.shape, wanted))
        if not fits or tensor.dim() != len(wanted) or tensor.numel() == 0:
            needed = ", ".join(str(size or "any") for size in wanted)
            raise self.error(part, f"has the shape {list(tensor.shape)}, not [{needed}]")
        return tensor


FLOATS = "float16 bfloat16 float32 float64"
_MATRIX = (None, None)
_E8M0 = "uint8 float8_e8m0fnu"


def _ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def _unpack(words: Tensor, bits: int) -> Tensor:
    """Gives each field along the last axis a byte. The lowest bits come first."""
    pairs = words.reshape(-1).contiguous().view(torch().uint8).reshape(*words.shape[:-1], -1)
    return pairs if bits == 8 else torch().stack([pairs & 15, pairs >> 4], -1).flatten(-2)


def _integers(layer: Layer, bits: Any) -> str:
    if bits not in (4, 8):
        raise layer.no_kernel(f"{bits}-bit integers, since one takes 4 or 8")
    return f"int{bits}"


def _run(layer: Layer, part: str, length: int, count: int, stated: Iterable[Any]) -> int:
    """How many of `length` values share each of `count` scales. The last run may be short."""
    for size in stated:
        if isinstance(size, int) and size > 0 and _ceil_div(length, size) == count:
            return min(size, length)
    # A config may give some layers settings of their own.
    if length % count:
        raise layer.error(part, f"has {count} scales for {length} values, in no size of the config")
    return length // count


def _unless_symmetric(zeros: Tensor, bits: int, is_symmetric: Any) -> Tensor | None:
    return None if is_symmetric and bool((zeros == 1 << bits - 1).all()) else zeros


def _gptq(layer: Layer, config: Mapping[str, Any]) -> Codes:
    form = config.get("checkpoint_format") or config.get("format") or "gptq"
    if form not in ("gptq", "gptq_v2") or config.get("is_marlin_format"):
        raise layer.no_kernel(f"GPTQ's format {'marlin' if form == 'gptq' else form!r}")
    scales = layer.read("scales", FLOATS, _MATRIX)
    groups, n = scales.shape
    zeros = layer.read("qzeros", "int", (groups, None))
    # `dynamic` may give this layer other bits than the config's.
    bits = 8 * zeros.element_size() * zeros.shape[1] // n
    weights = _integers(layer, bits)
    codes = _unpack(layer.read("qweight", "int", (None, n)).mT, bits)
    zeros = _unpack(zeros, bits)[:, :n]
    if form == "gptq":
        # Each is stored less one, so that 0 has wrapped around.
        zeros = (zeros + 1) & (1 << bits) - 1
    k = codes.shape[1]
    return Codes(
        weights,
        codes,
        scales.mT,
        _run(layer, "scales", k, groups, [config.get("group_size", 128)]),
        _unless_symmetric(zeros.mT, bits, config.get("sym", True)),
        _groups_of(layer, "g_idx", k, config.get("desc_act") and groups > 1),
    )


def _groups_of(layer: Layer, part: str, k: int, is_needed: Any = False) -> Tensor | None:
    return layer.read(part, "int", [k]) if part in layer or is_needed else None


def _awq(layer: Layer, config: Mapping[str, Any]) -> Codes:
    version = str(config.get("version") or config.get("format") or "gemm").lower()
    if version not in ("gemm", "gemv") or config.get("backend") == "llm-awq":
        raise layer.no_kernel(f"AWQ's layout {'llm-awq' if version == 'gemm' else version!r}")
    if (bits := config.get("bits", config.get("w_bit", 4))) != 4:
        raise layer.no_kernel(f"AWQ with {bits} bits")
    size = config.get("group_size", config.get("q_group_size", 128))
    codes = _unpack(layer.read("qweight", "int32", _MATRIX), 4)
    if version == "gemm":
        k, n = codes.shape
        scales = layer.read("scales", FLOATS, (None, n)).mT
        zeros = _unpack(layer.read("qzeros", "int32", (scales.shape[1], n // 8)), 4)
        # A word holds its even columns, and then its odd ones.
        codes, zeros = (x.unflatten(-1, (-1, 2, 4)).mT.flatten(1).mT for x in (codes, zeros))
    else:
        # The scales and zeros are padded to whole words, or to several.
        n, k = codes.shape
        groups = _ceil_div(k, size) if isinstance(size, int) and size > 0 else 1
        zeros = _unpack(layer.read("qzeros", "int32", (n, None)), 4)
        scales = layer.read("scales", FLOATS, zeros.shape)
        if scales.shape[1] < groups or scales[:, groups:].any():
            raise layer.error("scales", f"does not have {groups} groups and zeros after them")
        scales, zeros = scales[:, :groups], zeros[:, :groups]
    size = _run(layer, "scales", k, scales.shape[1], [size])
    zeros = _unless_symmetric(zeros, 4, not config.get("zero_point", True))
    return Codes("int4", codes, scales, size, zeros, transpose_b=version == "gemv")


def _read_scales(layer: Layer, part: str) -> Tensor:
    """As a matrix of floats."""
    scales = layer.read(part, f"{FLOATS} {_E8M0}")
    if scales.dim() > 2:
        raise layer.error(part, f"has the shape {list(scales.shape)}, which is no matrix")
    if scales.element_size() == 1:
        scales = scales.view(torch().float8_e8m0fnu).float()
    return scales if scales.dim() == 2 else scales.reshape(-1, 1)


def _in_blocks(layer: Layer, part: str, shape: Any, sizes: Iterable[Any]) -> tuple[Tensor, int]:
    """Each output's scales, and the group size. `sizes` are the config's blocks, as N x K."""
    scales = _read_scales(layer, part)
    blocks = [size for size in sizes if isinstance(size, list | tuple) and len(size) == 2]
    rows, columns = (
        _run(layer, part, shape[axis], scales.shape[axis], [block[axis] for block in blocks])
        for axis in (0, 1)
    )
    return scales.repeat_interleave(rows, 0)[: shape[0]], columns


def _floats(layer: Layer, part: str, blocks: Iterable[Any]) -> Codes:
    codes = layer.read("weight", "float8", _MATRIX)
    formats = {"float8_e4m3fn": "f8e4m3", "float8_e5m2": "f8e5m2"}
    if type_name(codes) not in formats:
        raise layer.no_kernel(f"weights of {type_name(codes)}")
    scales, size = _in_blocks(layer, part, codes.shape, blocks)
    return Codes(
        formats[type_name(codes)], codes.view(torch().uint8), scales, size, transpose_b=True
    )


def _fp8(layer: Layer, config: Mapping[str, Any]) -> Codes:
    # Despite its name, it multiplies the weights, as `weight_scale` does.
    part = "weight_scale" if "weight_scale" in layer else "weight_scale_inv"
    return _floats(layer, part, [config.get("weight_block_size")])


def _microscaled(layer: Layer, pairs: Tensor, part: str) -> Codes:
    codes = _unpack(pairs, 4)
    scales = layer.read(part, _E8M0, [*codes.shape[:-1], _ceil_div(codes.shape[-1], 32)])
    return Codes("mxfp4", codes, scales.view(torch().uint8), 32)


def _mxfp4(layer: Layer, config: Mapping[str, Any]) -> Codes:
    experts = [None] * (layer.read("blocks", "uint8").dim() > 3)
    blocks = layer.read("blocks", "uint8", [*experts, None, None, 16])
    return _microscaled(layer, blocks.flatten(-2), "scales")


def _packed_bits(layer: Layer, k: int, words: int, schemes: list[Any]) -> int:
    stated = [each.get("num_bits", 8) for each in schemes if each.get("type", "int") == "int"]
    fitting = [bits for bits in range(1, 9) if bits in stated and _ceil_div(k * bits, 32) == words]
    if len(fitting) != 1:
        fault = f"has {words} words for {k} inputs, which no one of the config's groups explains"
        raise layer.error("weight_packed", fault)
    return fitting[0]


def _compressed_integers(layer: Layer, schemes: list[Any], blocks: list[Any]) -> Codes:
    if "weight_packed" in layer:
        n, k = layer.read("weight_shape", "int", [2]).tolist()
        words = layer.read("weight_packed", "int32", (n, None))
        bits = _packed_bits(layer, k, words.shape[1], schemes)
        weights, codes = _integers(layer, bits), _unpack(words, bits)[:, :k]
    else:
        # Here even a code of 4 bits has a byte to itself.
        bits = 4 if all(each.get("num_bits") == 4 for each in schemes) else 8
        weights = _integers(layer, bits)
        codes = layer.read("weight", "int8", _MATRIX).view(torch().uint8) + (1 << bits - 1)
        if bits == 4 and (codes > 15).any():
            raise layer.error("weight", "has a code that 4 bits do not hold")
    scales, size = _in_blocks(layer, "weight_scale", codes.shape, blocks)
    zeros, symmetries = None, [each.get("symmetric", True) for each in schemes]
    if (part := "weight_zero_point") in layer or not any(symmetries):
        zeros = layer.read(part, "int8 int32")
        if zeros.element_size() == 4:
            zeros = layer.read(part, "int32", (_ceil_div(len(codes) * bits, 32), scales.shape[1]))
            zeros = _unpack(zeros.mT, bits).mT[: len(codes)]
        else:
            if zeros.numel() > 1:
                zeros = layer.read(part, "int8", scales.shape)
            zeros = zeros.int().expand(scales.shape) + (1 << bits - 1)
        zeros = _unless_symmetric(zeros, bits, all(symmetries))
    is_reordered = all(each.get("actorder") in (True, "group", "dynamic") for each in schemes)
    group_of = _groups_of(layer, "weight_g_idx", codes.shape[1], is_reordered)
    # Its writer fills in -1 until the order is known.
    if group_of is not None and bool((group_of == -1).all()):
        group_of = None
    return Codes(weights, codes, scales, size, zeros, group_of, transpose_b=True)


def _object(holder: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    if not isinstance(value := holder.get(key) or {}, Mapping):
        raise InputError(f"the config's {key!r} must spell out its settings")
    return value


def _compressed_tensors(layer: Layer, config: Mapping[str, Any]) -> Codes:
    if config.get("transform_config"):
        raise layer.no_kernel("weights with a 'transform_config', whose inputs may be rotated")
    sparsity = _object(config, "sparsity_config").get("format", "dense")
    if sparsity != "dense" or config.get("format") == "marlin-24":
        name = "marlin-24" if sparsity == "dense" else sparsity
        raise layer.no_kernel(f"the sparse format {name!r}")
    if "weight_global_scale" in layer:
        raise layer.no_kernel("NVFP4")
    # The tensors say which of the groups the layer is in, as far as that matters.
    groups = _object(config, "config_groups")
    schemes = [own for name in groups if (own := _object(_object(groups, name), "weights"))]
    if not schemes:
        raise InputError("none of the config's 'config_groups' has 'weights'")
    blocks = [each.get("block_structure") or (1, each.get("group_size")) for each in schemes]
    part = "weight_packed" if "weight_packed" in layer else "weight"
    codes = layer.read(part, "int8 int32 uint8 float8", _MATRIX)
    if type_name(codes) == "uint8":
        return _microscaled(layer, codes, "weight_scale")
    if codes.is_floating_point():
        if (part := "weight_zero_point") in layer and layer.read(part, "float int").float().any():
            raise layer.no_kernel("FP8 with zero points")
        return _floats(layer, "weight_scale", blocks)
    return _compressed_integers(layer, schemes, blocks)


# By a config's `quant_method`.
READERS: dict[str, Callable[[Layer, Mapping[str, Any]], Codes]] = {
    "awq": _awq,
    "compressed-tensors": _compressed_tensors,
    "fp8": _fp8,
    "gptq": _gptq,
    "mxfp4": _mxfp4,
}
