#!/usr/bin/env python3
"""Prints the instructions that strides and ragged batches add to the dense kernel's.

    tests/bench/strides.py [FAMILY...]

Each problem has its default config for the default target. The layouts are a server's:
slices of a fused projection, and vLLM's cache, which keeps K and V side by side.
It exits with 1 if one adds over 5%.
"""

import json
import os
import pathlib
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

PROGRAM = os.environ.get("XETUNE", str(pathlib.Path(__file__).resolve().parents[2] / "build/bin/xetune"))
MOST_ADDED = 0.05
PAGE = 16
Keys = dict[str, Any]


def forms(tokens: int, heads: int, kv_heads: int, size: int) -> Iterator[tuple[str, Keys, Keys]]:
    """A family, the keys of a dense problem, and the keys that a server changes."""
    hidden, fused = heads * size, (heads + 2 * kv_heads) * size
    by_head, by_row = [fused, size, 1], [fused, 1]
    page = [kv_heads * PAGE * 2 * size, PAGE * 2 * size, 2 * size, 1]

    def strided(**strides: list[int]) -> Keys:
        return {"strides": strides}

    product = {"m": tokens, "n": hidden, "k": hidden, "out": "f16"}
    yield "matmul", product, strided(A=by_row, C=by_row)
    yield "scaled_matmul", product | {"weights": "int4", "group_size": 128}, strided(A=by_row, C=by_row)
    yield "grouped_matmul", product | {"groups": 4}, strided(A=by_row, C=by_row)
    width = -(-tokens // 8)
    image = {"height": 8, "width": width, "channels": size, "filters": size, "window": [3, 3], "padding": 1}
    yield "conv2d", image, strided(X=[8 * width * 3 * size, width * 3 * size, 3 * size, 1])
    for family in "softmax", "layernorm", "quantize":
        yield family, {"shape": [tokens, hidden]}, strided(X=by_row)
    yield "rmsnorm", {"shape": [tokens, heads, size]}, strided(X=by_head)
    gates = [2 * hidden, 1]
    yield "elementwise", {"op": "silu_mul", "shape": [tokens, hidden]}, strided(X=gates, Z=gates)
    for each in heads, kv_heads:
        rope = {"tokens": tokens, "heads": each, "head_dim": size}
        yield "rope", rope, strided(X=by_head)
        yield "rope", rope | {"positions": 8192}, strided(X=by_head, Y=by_head)
    yield "gather", {"count": tokens, "rows": 8192, "cols": hidden}, strided(X=by_row)
    rows = {"count": tokens, "rows": 16384}
    yield "scatter", rows | {"cols": kv_heads * size}, strided(X=by_row, Y=[2 * kv_heads * size, 1])
    rows |= {"heads": kv_heads, "cols": size}
    yield "scatter", rows, strided(X=by_head, Y=[2 * kv_heads * size, 2 * size, 1])
    yield "scatter", rows | {"page_size": PAGE}, strided(X=by_head, Y=[page[0], page[2], page[1], 1])
    yield "concat", {"inputs": [[tokens, hidden]] * 2, "axis": 1}, strided(X0=by_row, X1=by_row)
    for family, name in ("pack", "X"), ("unpack", "Y"):
        tiles = {"shape": [tokens, hidden], "inner_dims_pos": [0, 1], "inner_tiles": [16, 32]}
        yield family, tiles, strided(**{name: by_row})

    seq = min(tokens, 256)
    cache = {"heads": heads, "kv_heads": kv_heads, "head_dim": size, "causal": True, "page_size": PAGE}
    batch = cache | {"batch": 2, "seq": seq, "kv_seq": 512 if seq == 1 else seq}
    yield "attention", batch, strided(Q=[seq * fused, size, fused, 1], K=page, V=page)
    if seq > 1:
        yield "attention", batch, {"ragged": True, "seq": 2 * seq} | strided(Q=by_head, K=page, V=page)


def instructions(problem: Keys) -> int:
    def ask(*words: str) -> Any:
        return json.loads(subprocess.check_output([PROGRAM, *words, "--problem", json.dumps(problem), "--json"]))

    # `compile` counts only some workgroups, and those of causal attention differ in length.
    if problem["kernel"] == "attention":
        return int(ask("run", "--device", "sim", "--samples", "0")["counts"]["instructions"])
    return sum(launch["instructions"] for launch in ask("compile")["binary"]["counts"])


shares = []
# The heads are those of Qwen2.5 0.5B and of Llama 3 8B.
for model in (14, 2, 64), (32, 8, 128):
    for count in 1, 64, 2048:
        for kernel, dense, changed in forms(count, *model):
            if kernel in (sys.argv[1:] or [kernel]):
                dense = {"kernel": kernel} | dense
                shares.append(instructions(dense | changed) / instructions(dense) - 1)
                print(f"{shares[-1]:+7.1%}  {json.dumps(dense | changed)}", flush=True)
print(f"{len(shares)} problems: {sum(share > MOST_ADDED for share in shares)} add over 5%, and the worst {max(shares):.1%}")
sys.exit(max(shares) > MOST_ADDED)
