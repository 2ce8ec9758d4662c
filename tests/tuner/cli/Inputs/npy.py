"""Writes inputs for a small fused GEMM, or checks its output by the definition."""

import math
import struct
import sys

M, N, K = 3, 10, 5
A = [[(i * K + k) / 8 - 1 for k in range(K)] for i in range(M)]
B = [[(k - j) / 4 for j in range(N)] for k in range(K)]
BIAS = [j / 2 for j in range(N - 1)] + [math.nan]


def save(path, shape, values, fortran=False):
    header = repr({"descr": "<f4", "fortran_order": fortran, "shape": shape}).encode() + b"\n"
    with open(path, "wb") as file:
        file.write(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header)
        file.write(struct.pack(f"<{len(values)}f", *values))


command, prefix = sys.argv[1:]
if command == "write":
    save(prefix + ".a.npy", (M, K), sum(A, []))
    save(prefix + ".b.npy", (K, N), [row[j] for j in range(N) for row in B], fortran=True)
    save(prefix + ".bias.npy", (N,), BIAS)
else:
    data = open(prefix + ".c.npy", "rb").read()
    assert b"'shape': (3, 10)" in data and (len(data) - 4 * M * N) % 64 == 0
    for at, got in enumerate(struct.unpack(f"<{M * N}f", data[-4 * M * N :])):
        x = sum(A[at // N][k] * B[k][at % N] for k in range(K)) + BIAS[at % N]
        want = x / 2 * (1 + math.erf(x / math.sqrt(2)))
        assert math.isnan(got) if math.isnan(x) else abs(got - max(want, 0)) < 1e-5, (at, got)
