"""Runs the tiled families and quantize on files, and holds each result against
the definition. The arguments go on to `xetune run`."""

import ast
import itertools
import json
import math
import struct
import subprocess
import sys

SPECIAL = [math.nan, math.inf, -math.inf, 0.0, -60000.0, 60000.0, -100.0]


def positions(shape):
    return itertools.product(*map(range, shape))


def tensor(shape, start=0):
    """Maps each position to a number that f16 holds."""
    numbers = ((i * 7 + start) % 1021 / 64 - 8 for i in itertools.count())
    values = itertools.chain(SPECIAL[start % 3 :], numbers)
    return dict(zip(positions(shape), values))


def save(path, values):
    kind = "i" if isinstance(next(iter(values.values())), int) else "f"
    shape = tuple(extent + 1 for extent in max(values))
    header = repr({"descr": f"<{kind}4", "fortran_order": False, "shape": shape})
    with open(path, "wb") as file:
        file.write(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode())
        file.write(struct.pack(f"<{len(values)}{kind}", *map(values.get, sorted(values))))


def load(path):
    with open(path, "rb") as file:
        header = ast.literal_eval(file.read(struct.unpack("<8xH", file.read(10))[0]).decode())
        values = [value for (value,) in struct.iter_unpack(header["descr"][:2], file.read())]
    return dict(zip(positions(header["shape"]), values, strict=True))


def run(problem, inputs, config=None):
    command = ["xetune", "run", "--problem", json.dumps(problem), "--samples=0"]
    for name, values in inputs.items():
        save(f"{name}.npy", values)
        command += ["--input", f"{name}={name}.npy"]
    command += ["--output", "Y=Y.npy", "--config", json.dumps(config or {})]
    return subprocess.run(command + sys.argv[1:], capture_output=True, text=True)


def check(problem, inputs, wanted, config=None, slack=0.0):
    done = run(problem, inputs, config)
    assert done.returncode == 0, (problem, done.stderr)
    found = load("Y.npy")
    assert found.keys() == wanted.keys(), problem
    for at, want in wanted.items():
        close = math.isclose(found[at], want, rel_tol=slack, abs_tol=slack)
        assert math.isnan(found[at]) if math.isnan(want) else close, (problem, at)


def refused(problem, inputs, message):
    done = run(problem, inputs)
    assert done.returncode == 2 and message in done.stderr, done.stderr


FUNCTIONS = {
    "add": lambda x, z: x + z,
    "mul": lambda x, z: x * z,
    "relu": lambda x, _: 0.0 if x < 0 else x,
    "gelu": lambda x, _: x / 2 * (1 + math.erf(x / math.sqrt(2))),
    "silu": lambda x, _: x / (1 + (math.exp(-x) if x > -700 else math.inf)),
}
for op, function in FUNCTIONS.items():
    for shape, chunk in [([2, 6, 32], 0), ([37], 1)]:
        x, z = tensor(shape), tensor(shape, 1)
        check(
            {"kernel": "elementwise", "op": op, "shape": shape, "dtype": "f32"},
            {"X": x, "Z": z} if op in ("add", "mul") else {"X": x},
            {at: function(x[at], z[at]) for at in x},
            {"chunk": chunk},
            1e-5,
        )

gather = {"kernel": "gather", "rows": 9, "cols": 20, "count": 5}
table, rows = tensor([9, 20]), {(i,): row for i, row in enumerate([8, 0, 3, 0, 1])}
looked_up = {(i, j): table[rows[i,], j] for i, j in positions([5, 20])}
check(gather, {"X": table, "index": rows}, looked_up, {"chunk": 4})
refused(gather, {"index": rows | {(2,): 9}}, "index[2] is 9, but X has rows 0 to 8")

scatter = {"kernel": "scatter", "rows": 9, "cols": 20, "count": 5, "strides": {"Y": [48, 1]}}
fresh, slots = tensor([5, 20], 1), {(i,): row for i, row in enumerate([8, -1, 3, 0, -7])}
written = {(slots[i,], j): value for (i, j), value in fresh.items() if slots[i,] >= 0}
check(scatter, {"X": fresh, "index": slots, "Y": table}, table | written)
refused(scatter, {"index": rows}, "index[1] and index[3] are both 0")

# The second row has ties, which go to the even number.
numbers = [[0.0] * 4, [254.0, -1.0, 3.0, 5.0], [0.25, -0.75, 0.0, 0.5]]
codes = [[0] * 4, [127, 0, 2, 2], [42, -127, 0, 85]]
check(
    {"kernel": "quantize", "shape": [3, 4]},
    {"X": {(i, j): numbers[i][j] for i, j in positions([3, 4])}},
    {(i, j): codes[i][j] for i, j in positions([3, 4])},
)

for heights, config in [([2, 2], {"wg_0": 2, "wg_1": 4}), ([3, 1, 6], None)]:
    parts = {f"X{i}": tensor([height, 4], i) for i, height in enumerate(heights)}
    stacked = [value for part in parts.values() for value in part.values()]
    check(
        {"kernel": "concat", "inputs": [[height, 4] for height in heights], "axis": 0},
        parts,
        dict(zip(positions([sum(heights), 4]), stacked)),
        config,
    )

plain = tensor([10, 7])
packed = {
    (j, i, a, b): plain.get((i * 4 + b, j * 3 + a), 0.0)
    for j, i, a, b in positions([3, 3, 3, 4])
}
for dynamic in (False, True):
    keys = {"shape": [10, 7], "inner_dims_pos": [1, 0], "inner_tiles": [3, 4]}
    keys |= {"outer_dims_perm": [1, 0], "dynamic_tiles": dynamic}
    check(keys | {"kernel": "pack"}, {"X": plain}, packed)
    check(keys | {"kernel": "unpack"}, {"X": packed}, plain)
refused(keys | {"kernel": "pack"}, {"tiles": {(0,): 3, (1,): 5}}, "inner_tiles, [3, 4]")
