"""How the attention kernel computes PyTorch's, with its masks and sinks. See `_calls`."""

import functools
import math
from typing import Any, NamedTuple

from ._calls import Call, Calls, Launch, require, same
from ._program import Json
from ._pytorch import Tensor, example_of, torch


class _Band(NamedTuple):
    """A mask that the kernel needs no tensor for, on the keys from `start` to `stop`."""

    start: int
    stop: int
    causal: bool
    window: int


def _band_of(mask: Tensor, queries: int, keys: int) -> _Band | None:
    """This reads the mask, and so waits for its device."""
    seen = mask
    if mask.is_floating_point():
        seen = mask == 0
        if not (seen | (mask <= torch().finfo(mask.dtype).min)).all():
            return None
    seen = seen.expand(-1, -1, queries, keys)
    first, last = (row.nonzero().flatten() for row in seen[0, 0, [0, -1]].cpu())
    if not len(first) or not len(last):
        return None
    start, stop = int(first[0]), int(last[-1]) + 1
    causal = int(first[-1]) + 1 < stop
    window = stop - int(last[0]) if last[0] > start and causal else 0
    expected = seen.new_zeros(queries, keys)
    expected[:, start:stop] = True
    if causal:
        expected = expected.tril(stop - queries)
    if window:
        expected = expected.triu(stop - queries - window + 1)
    return _Band(start, stop, causal, window) if (seen == expected).all() else None


def _additive(mask: Tensor, like: Tensor) -> Tensor:
    return (
        mask
        if mask.is_floating_point()
        else like.new_zeros(mask.shape).masked_fill_(~mask, -math.inf)
    )


def _launch(
    launch: Launch, layout: str, qkv: list[Tensor], mask: Tensor | None, sinks: Tensor | None
) -> Tensor:
    tokens = 2 if layout == "bhsd" else 1
    inputs = {name: each.transpose(tokens, 2) for name, each in zip("QKV", qkv)}
    limits = torch().finfo(qkv[0].dtype)
    if sinks is not None:
        inputs["sinks"] = sinks[0, :, 0, 0].clamp(limits.min, limits.max).to(qkv[0].dtype)
    if mask is not None:
        # A query that sees no key would get NaN, and PyTorch gives it zeros. With
        # sinks, it also does so for one whose keys the least finite number hides.
        top = mask.amax(-1, keepdim=True)
        inputs["mask"] = mask.masked_fill(top <= limits.min, 0)
        is_blind = top <= (-math.inf if sinks is None else limits.min)
    result = launch(**inputs)["O"].reshape(inputs["Q"].shape).transpose(tokens, 2)
    return result if mask is None else result.masked_fill_(is_blind, 0)


def _calls(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, sinks: Tensor | None, keys: Json
) -> Calls:
    """`keys` are the problem's, beside its sizes. `mask` has 4 axes."""
    (batch, heads, queries, size), length = q.shape, k.shape[2]
    require(example_of(size) <= 512, "its heads are longer than 512")

    def run(layout: str, step: int, launch: Launch) -> Tensor:
        added = None if mask is None else _additive(mask, q).expand(batch, 1, queries, length)
        parts = [
            _launch(
                launch,
                layout,
                [x[i : i + step] for x in (q, k, v)],
                None if added is None else added[i, 0],
                sinks,
            )
            for i in range(0, batch, step)
        ]
        return parts[0] if len(parts) == 1 else torch().cat(parts)

    layouts = ["bhsd", "bshd"] if same(v.stride(2), v.shape[3]) else ["bshd", "bhsd"]
    # The kernel has one mask for all sequences, so those with their own go one by one.
    is_shared = mask is None or same(mask.shape[0], 1)
    for step, launches in [(batch, 1), (1, batch)][0 if is_shared else 1 :]:
        for layout in layouts:
            problem = {
                "kernel": "attention",
                "batch": step,
                "heads": heads,
                "seq": queries,
                "head_dim": size,
                "kv_heads": k.shape[1],
                **({} if same(queries, length) else {"kv_seq": length}),
                "causal": False,
                "mask": mask is not None,
                "layout": layout,
                **keys,
            }
            yield Call(problem, functools.partial(run, layout, step), launches)


def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    *,
    mask: Tensor | None = None,
    bands: dict[Any, _Band | None] | None = None,
    dropout: float = 0,
    causal: bool = False,
    scale: float | None = None,
    softcap: float = 0,
    sinks: Tensor | None = None,
) -> Calls:
    """`bands` keeps what has been read from this mask, and is None for a fake one."""
    require(q.dim() == k.dim() == v.dim() == 4, "its tensors do not have 4 axes")
    require(same(k.shape[1::2], v.shape[1::2]), "its keys and values differ in shape")
    is_paired = same(q.shape[0], k.shape[0]) and same(q.shape[0], v.shape[0])
    require(is_paired and same(q.shape[1] % k.shape[1], 0), "an operand is broadcast")
    require(not dropout, "it has dropout")
    require(not isinstance(scale, int | float) or scale > 0, "its scale is not positive")
    if sinks is not None:
        repeats = (same(sinks.shape[axis], 1) or same(sinks.stride(axis), 0) for axis in (0, 2))
        require(all(repeats), "its sinks differ among a head's queries")
    scores = q.shape[2], k.shape[2]
    # Here the first query stands at the first key, and in the kernel the last at the last.
    require(not causal or same(*scores), "its causal mask starts at the top left")
    keys: Json = {
        **({} if scale is None else {"scale": scale}),
        **({"softcap": softcap} if softcap else {}),
        **({} if sinks is None else {"sinks": True}),
    }
    if mask is None:
        yield from _calls(q, k, v, None, sinks, {**keys, "causal": causal})
        return
    require(not causal, "it has both a mask and is_causal")
    mask = mask[(None,) * (4 - mask.dim())]
    require(same(mask.shape[1], 1), "its mask is not one matrix for all heads")
    require(mask.dtype in (q.dtype, torch().bool), "its mask is not of the type of the queries")
    if bands is not None and mask.numel():
        if scores not in bands:
            bands[scores] = _band_of(mask, *scores)
        if band := bands[scores]:
            seen = slice(band.start, band.stop)
            own = {"causal": band.causal, **({"window": band.window} if band.window else {})}
            yield from _calls(q, k[:, :, seen], v[:, :, seen], None, sinks, {**keys, **own})
    yield from _calls(q, k, v, mask, sinks, keys)
