# This follows the manual's from_gptq, and checks it on weights that are packed as GPTQ packs them.
import numpy
import xetune

draw = numpy.random.default_rng(1)
codes, zeros = draw.integers(0, 16, (128, 64)), draw.integers(1, 16, (4, 64))
scales, a = draw.integers(1, 9, (4, 64)) / 8, draw.integers(-3, 4, (5, 128)) / 1
qweight = sum(codes[i::8] << 4 * i for i in range(8)).astype(numpy.int32)
qzeros = sum(zeros[:, i::8] - 1 << 4 * i for i in range(8)).astype(numpy.int32)

layer = dict(name="layer", kernel="scaled_matmul", m=5, n=64, k=128, weights="int4", group_size=32, zero_points=True)
xetune.bundle(layer, "gptq.xtb", target="b580")
inputs = {"A": a, **globals()["from_gptq"](qweight, qzeros, scales.astype(numpy.float16))}
result = xetune.Bundle("gptq.xtb").run("layer", inputs, device="cpu")["C"]
assert (result == a @ ((codes - zeros.repeat(32, 0)) * scales.repeat(32, 0))).all()
