"""Runs a family on chosen inputs, and checks the output by the family's definition.

Every input is exact in the type that it is given as.
"""

import json
import math
import random
import struct
import subprocess
import sys

NAN, INF = math.nan, math.inf
RELATIVE = {"f32": 2e-5, "f16": 2e-3, "bf16": 2e-2}
draw = random.Random(1)


def flat(values):
    return [x for row in values for x in flat(row)] if isinstance(values, list) else [values]


def save(path, values):
    shape, inner = [], values
    while isinstance(inner, list):
        shape, inner = [*shape, len(inner)], inner[0]
    numbers = flat(values)
    code, name = ("i", "<i4") if all(isinstance(x, int) for x in numbers) else ("f", "<f4")
    header = repr({"descr": name, "fortran_order": False, "shape": tuple(shape)}).encode() + b"\n"
    with open(path, "wb") as file:
        file.write(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header)
        file.write(struct.pack(f"<{len(numbers)}{code}", *numbers))


def check(problem, config, inputs, output, expected, floor):
    command = ["xetune", "run", "--device", device, "--samples", "0", "--problem", json.dumps(problem)]
    command += ["--config", json.dumps(config), "--output", f"{output}={prefix}.out.npy"]
    for name, values in inputs.items():
        save(f"{prefix}.{name}.npy", values)
        command += ["--input", f"{name}={prefix}.{name}.npy"]
    subprocess.run(command, check=True)
    wanted = flat(expected)
    with open(f"{prefix}.out.npy", "rb") as file:
        results = struct.unpack(f"<{len(wanted)}f", file.read()[-4 * len(wanted) :])
    relative = RELATIVE[problem.get("out", problem["dtype"])]
    for at, (got, want) in enumerate(zip(results, wanted)):
        close = math.isclose(got, want, rel_tol=relative, abs_tol=floor * relative)
        assert math.isnan(got) if math.isnan(want) else close, (problem, config, at, got, want)


def noise(count, unit=1 / 16, centre=0.0):
    return [centre + unit * draw.randint(-30, 30) for _ in range(count)]


def having(values, at, value):
    return [value if i == at else x for i, x in enumerate(values)]


def softmax(row):
    top = NAN if any(map(math.isnan, row)) else max(row)
    powers = [math.exp(x - top) for x in row]
    total = sum(powers)
    return [x / total for x in powers]


def row_cases():
    """In one subgroup and across three, with the row in registers and streamed."""
    yield "f32", 2.0**122, 301, {"inst_1": 16, "sg_1": 320, "wg_1": 320, "sg_0": 1, "wg_0": 4}
    yield "f16", 2.0**10, 328, {"inst_1": 128, "sg_1": 128, "wg_1": 384, "sg_0": 2, "wg_0": 2}
    yield "bf16", 2.0**122, 302, {"inst_1": 32, "sg_1": 32, "wg_1": 96, "sg_0": 1, "wg_0": 2}
    yield "f32", 2.0**122, 300, {"inst_1": 64, "sg_1": 64, "wg_1": 64, "sg_0": 2, "wg_0": 2}


def hard_rows(n, huge):
    rows = [noise(n), noise(n, huge), noise(n, 1.0, 200.0), [-60 * huge] * n]
    rows += [having(noise(n), n - 1, x) for x in (NAN, INF, -INF)]
    return [*rows, [-INF] * n, having([-INF] * n, n - 2, 1.0)]


def check_softmax():
    for dtype, huge, n, config in row_cases():
        x = hard_rows(n, huge)
        problem = {"kernel": "softmax", "shape": [len(x), n], "dtype": dtype}
        check(problem, config, {"X": x}, "Y", [softmax(row) for row in x], 1e-4)


def check_layernorm():
    for dtype, huge, n, config in row_cases():
        x, gamma, beta = hard_rows(n, huge), noise(n), noise(n)
        if dtype == "f32":
            x.append(noise(n, 1 / 16, 1e6))
        expected = []
        for row in x:
            mean = sum(row) / n
            deviation = math.sqrt(sum((v - mean) ** 2 for v in row) / n + 1e-5)
            expected.append([(v - mean) / deviation * g + b for v, g, b in zip(row, gamma, beta)])
        problem = {"kernel": "layernorm", "shape": [len(x), n], "dtype": dtype}
        check(problem, config, {"X": x, "gamma": gamma, "beta": beta}, "Y", expected, 1)


def check_norm_keys():
    """On rows so small that epsilon counts."""
    for kernel, dtype, epsilon in [("layernorm", "f32", 1e-12), ("layernorm", "bf16", 1e-3), ("rmsnorm", "f32", 1e-9)]:
        n = 100
        x, gamma = [noise(n, 2.0**-22), noise(n, 2.0**-8)], noise(n, 2.0**-8)
        expected = []
        for row in x:
            mean = sum(row) / n if kernel == "layernorm" else 0
            deviation = math.sqrt(sum((v - mean) ** 2 for v in row) / n + epsilon)
            expected.append([(v - mean) / deviation * (1 + g) for v, g in zip(row, gamma)])
        problem = {"kernel": kernel, "shape": [2, n], "dtype": dtype, "epsilon": epsilon, "gamma_offset": 1}
        beta = {"beta": [0.0] * n} if kernel == "layernorm" else {}
        check(problem, {}, {"X": x, "gamma": gamma, **beta}, "Y", expected, 0.01)


def dot(a, b):
    return sum(x * y for x, y in zip(a, b))


def check_attention():
    for dtype, size, causal in [("f16", 64, True), ("bf16", 128, True), ("f16", 128, False), ("bf16", 20, False)]:
        seq = 75
        q, k, v = ([noise(size) for _ in range(seq)] for _ in range(3))
        q[3][5] = NAN
        q[9] = noise(size, 1024.0)
        if causal:
            k[70][0] = NAN
        # Under the mask, these reach no earlier query, not even one of the same dpas.
        v[21][1], v[44][2], v[61][2] = NAN, INF, -INF
        expected = []
        for i, query in enumerate(q):
            weights = softmax([dot(query, key) / math.sqrt(size) for key in k[: i + 1 if causal else seq]])
            expected.append([dot(weights, column) for column in zip(*v)])
        problem = {"kernel": "attention", "seq": seq, "head_dim": size, "dtype": dtype, "causal": causal}
        for steps in (0, 1) if causal else (0,):
            config = {"sg_0": 16 if size == 64 else 8, "wg_0": 32, "k_tile": 32, "share_kv": steps}
            check(problem, config, {"Q": q, "K": k, "V": v}, "O", expected, 2)


def check_served_attention():
    """Sinks and an 8-bit cache of pages, for a ragged batch and for a decode. Sequences share page 4."""
    size, heads, window, k_scale, v_scale = 64, 2, 20, 0.75, 3.0
    table, lengths, sinks = [[4, 0, 2], [1, 1, 1], [4, 3, 0]], [37, 9, 20], [2.5, -1.0]
    k, v = ([[[[draw.randint(-7, 7) / 4 for _ in range(size)] for _ in range(16)]] for _ in range(5)] for _ in "kv")
    # Only the last queries of the first sequence see this one.
    v[2][0][3][5] = NAN
    cache = {"K": k, "V": v, "sinks": sinks, "k_scale": [k_scale], "v_scale": [v_scale]}
    cache |= {"block_table": [[float(x) for x in row] for row in table], "seq_lens": [float(x) for x in lengths]}
    common = {"kernel": "attention", "batch": 3, "heads": heads, "kv_heads": 1, "kv_seq": 48, "head_dim": size}
    common |= {"causal": True, "window": window, "sinks": True, "page_size": 16, "pages": 5}

    def attend(query, sink, pages, last):
        seen = range(max(0, last + 1 - window), last + 1)
        keys, values = ([pool[pages[i // 16]][0][i % 16] for i in seen] for pool in (k, v))
        weights = softmax([*(dot(query, key) * k_scale / math.sqrt(size) for key in keys), sink])
        return [dot(weights, column) * v_scale for column in zip(*values)]

    for counts, keys, config in [
        ([21, 0, 3], {"ragged": True, "dtype": "f16", "kv_dtype": "f8e4m3"}, {"online": 0, "wg_0": 16, "sg_0": 8}),
        ([21, 0, 3], {"ragged": True, "dtype": "bf16", "kv_dtype": "f8e4m3"}, {"share_kv": 2, "wg_0": 24, "sg_0": 8}),
        ([1, 9, 20], {"ragged": True, "dtype": "bf16", "kv_dtype": "f8e5m2"}, {"online": 1, "wg_0": 16, "sg_0": 8}),
        ([1, 1, 1], {"dtype": "bf16", "kv_dtype": "f8e4m3"}, {"split_kv": 2}),
    ]:
        q = [[noise(size) for _ in range(heads)] for _ in range(sum(counts))]
        places = [(pages, n - count + i) for pages, n, count in zip(table, lengths, counts) for i in range(count)]
        expected = [[attend(*each, *place) for each in zip(token, sinks)] for token, place in zip(q, places)]
        if "ragged" in keys:
            own = {"Q": q, "query_offsets": [float(sum(counts[:i])) for i in range(4)]}
        else:
            own = {"Q": [[[head] for head in token] for token in q]}
        problem = {**common, **keys, "seq": len(q) if "ragged" in keys else 1}
        check(problem, config, {**cache, **own}, "O", expected, 4)


def weight(code, scale):
    exponent, mantissa = code >> 1 & 3, code & 1
    size = 2.0 ** (exponent - 1) * (1 + mantissa / 2) if exponent else mantissa / 2
    return NAN if scale == 255 else (-size if code & 8 else size) * 2.0 ** (scale - 127)


def check_scaled_matmul():
    for dtype, n, k in [("f16", 80, 160), ("bf16", 64, 128), ("bf16", 9, 45)]:
        a = [noise(k), noise(k), having(noise(k), 40, INF), having(noise(k), 0, NAN)]
        b = [[draw.randrange(256) for _ in range(n)] for _ in range((k + 1) // 2)]
        # Scales that f16 cannot hold, the least one, and NaN.
        scale = [[200, 60, 0] + [draw.randint(124, 130) for _ in range(n - 3)] for _ in range((k + 31) // 32)]
        scale[1][3] = 255
        columns = [[weight(b[i // 2][j] >> i % 2 * 4 & 15, scale[i // 32][j]) for i in range(k)] for j in range(n)]
        problem = {"kernel": "scaled_matmul", "m": len(a), "n": n, "k": k, "dtype": dtype}
        expected = [[dot(row, column) for column in columns] for row in a]
        check(problem, {}, {"A": a, "B": b, "scale": scale}, "C", expected, 0)


def words_of(codes):
    """Each i32 has eight codes, the first in its lowest bits."""
    runs = (codes[i : i + 8] for i in range(0, len(codes), 8))
    return [(sum((code & 15) << 4 * i for i, code in enumerate(run)) + 2**31) % 2**32 - 2**31 for run in runs]


def check_scaled_sums():
    m, n, k, group = 3, 40, 160, 64
    for dtype, weights, has_zeros in [("i8", "int4", False), ("i8", "int4", True), ("i8", "int8", True), ("f16", "int4", False)]:
        least, count = (-128, 256) if weights == "int8" else (0 if has_zeros else -8, 16)
        codes = [[least + draw.randrange(count) for _ in range(k)] for _ in range(n)]
        stored = codes if weights == "int8" else list(map(words_of, codes))
        scale = [noise(n) for _ in range(0, k, group)]
        zeros = [noise(n, has_zeros / 4) for _ in scale]
        a = [[draw.randint(-128, 127) for _ in range(k)] for _ in range(m)]
        a_scale = noise(m) if dtype == "i8" else [1] * m
        inputs = {"A": a, "B": list(map(list, zip(*stored))), "scale": scale}
        inputs |= ({"zeros": zeros} if has_zeros else {}) | ({"a_scale": a_scale} if dtype == "i8" else {})
        columns = [[(codes[j][i] - zeros[i // group][j]) * scale[i // group][j] for i in range(k)] for j in range(n)]
        expected = [[dot(row, column) * factor for column in columns] for row, factor in zip(a, a_scale)]
        problem = {"kernel": "scaled_matmul", "m": m, "n": n, "k": k, "dtype": dtype, "out": "f32"}
        problem |= {"weights": weights, "group_size": group, "zero_points": has_zeros}
        check(problem, {} if dtype == "i8" else {"scale_sums": 1}, inputs, "C", expected, 0)


family, device, prefix = sys.argv[1:]
globals()["check_" + family]()
