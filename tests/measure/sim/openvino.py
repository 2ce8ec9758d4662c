"""Has OpenVINO run a layer on its GPU plugin, and compares the result with NumPy's.

Usage: openvino.py PREFIX f16|int4|int4-int8 M N K
       openvino.py PREFIX attention HEADS QUERIES KEYS HEAD_SIZE
       openvino.py PREFIX conv IMAGES SIDE CHANNELS FILTERS
The package in PREFIX has no Python module, so this calls its C library.
"""

import ctypes
import glob
import os
import sys
import tempfile
from xml.etree import ElementTree

import numpy as np

GROUP = 128
random = np.random.default_rng(1)


class Graph:
    """A model in OpenVINO's IR. A node is its layer's id, output port and shape."""

    def __init__(self):
        self.net = ElementTree.Element("net", name="layer", version="11")
        self.layers = ElementTree.SubElement(self.net, "layers")
        self.edges = ElementTree.SubElement(self.net, "edges")
        self.weights = b""
        self.inputs = []

    def add(self, kind, operands, result, opset="opset1", **data):
        number = str(len(self.layers))
        layer = ElementTree.SubElement(self.layers, "layer", id=number, name=kind + number, type=kind, version=opset)
        ElementTree.SubElement(layer, "data", {key: str(value) for key, value in data.items()})
        sides = [ElementTree.SubElement(layer, side) for side in ("input", "output")]
        for index, shape in enumerate([node[2] for node in operands] + ([] if result is None else [result])):
            port = ElementTree.SubElement(sides[index == len(operands)], "port", id=str(index), precision="FP16")
            for size in shape:
                ElementTree.SubElement(port, "dim").text = str(size)
        for index, (source, port_id, _) in enumerate(operands):
            ends = {"from-layer": source, "from-port": port_id, "to-layer": number, "to-port": str(index)}
            ElementTree.SubElement(self.edges, "edge", ends)
        return number, str(len(operands)), result

    def parameter(self, values):
        self.inputs.append(values)
        return self.add("Parameter", [], values.shape, element_type="f16", shape=",".join(map(str, values.shape)))

    def constant(self, element, shape, values):
        place = {"offset": len(self.weights), "size": values.nbytes}
        self.weights += values.tobytes()
        return self.add("Const", [], shape, element_type=element, shape=",".join(map(str, shape)), **place)


def halves(*shape):
    return random.uniform(-1, 1, shape).astype(np.float16)


def gemm(graph, kind, m, n, k):
    """Returns the output's node, its value, and how far each element may be from that."""
    a = halves(m, k)
    if kind == "int4-int8":
        # These survive the rounding to 8 bits, in groups of any size.
        a = (random.integers(-127, 128, (m, k)) / 128).astype(np.float16)
        a[:, ::32] = 127 / 128
    left = graph.parameter(a)
    if kind == "f16":
        b = halves(n, k)
        right = graph.parameter(b)
    else:
        groups = (n, k // GROUP, GROUP)
        codes = random.integers(-8, 8, groups)
        scales = (random.integers(1, 32, (n, k // GROUP, 1)) / 256).astype(np.float16)
        b = (codes * scales).reshape(n, k)
        packed = (codes[..., ::2] & 15 | (codes[..., 1::2] & 15) << 4).astype(np.uint8)
        right = graph.add("Convert", [graph.constant("i4", groups, packed)], groups, destination_type="f16")
        right = graph.add("Multiply", [right, graph.constant("f16", scales.shape, scales)], groups, auto_broadcast="numpy")
        right = graph.add("Reshape", [right, graph.constant("i64", [2], np.array([n, k]))], (n, k), special_zero="false")
    want = a.astype(np.float64) @ b.astype(np.float64).T
    # A rounding to f16, one of a scale, and a little for the sums in f32.
    slack = abs(want) / 512 + np.sqrt(k) / 2**14
    return graph.add("MatMul", [left, right], (m, n), transpose_a="false", transpose_b="true"), want, slack


def attention(graph, heads, queries, keys, size):
    q, k, v = (halves(1, heads, tokens, size) for tokens in (queries, keys, keys))
    q *= 4
    weights = np.exp(q.astype(np.float64) @ k.swapaxes(2, 3) / np.sqrt(size))
    weights /= weights.sum(axis=3, keepdims=True)
    operands = [graph.parameter(values) for values in (q, k, v)]
    node = graph.add("ScaledDotProductAttention", operands, q.shape, opset="opset13", causal="false")
    return node, weights @ v, weights @ abs(v) / 512


def conv(graph, images, side, channels, filters):
    """A window of 3 x 3, with a padding of 1."""
    x, w = halves(images, channels, side, side), halves(filters, channels, 3, 3)
    padded = np.pad(x.astype(np.float64), [(0, 0), (0, 0), (1, 1), (1, 1)])
    patches = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(2, 3))
    want = np.einsum("ncyxij,fcij->nfyx", patches, w.astype(np.float64), optimize=True)
    operands = [graph.parameter(x), graph.constant("f16", w.shape, w)]
    steps = dict.fromkeys(("strides", "dilations", "pads_begin", "pads_end"), "1,1")
    node = graph.add("Convolution", operands, want.shape, auto_pad="explicit", **steps)
    return node, want, abs(want) / 512 + np.sqrt(9 * channels) / 2**14


def infer(prefix, graph, shape, properties):
    library = ctypes.CDLL(sorted(glob.glob(f"{glob.escape(prefix)}/lib/libopenvino_c.so*"))[0])
    library.ov_get_last_err_msg.restype = ctypes.c_char_p

    def call(name, *arguments, then=()):
        made = ctypes.c_void_p()
        if getattr(library, "ov_" + name)(*arguments, ctypes.byref(made), *then):
            sys.exit(library.ov_get_last_err_msg().decode())
        return made

    with tempfile.TemporaryDirectory() as folder:
        ElementTree.ElementTree(graph.net).write(f"{folder}/layer.xml")
        with open(f"{folder}/layer.bin", "wb") as file:
            file.write(graph.weights or b"\0")
        path, count = f"{folder}/layer.xml".encode(), ctypes.c_size_t(len(properties))
        model = call("core_compile_model_from_file", call("core_create"), path, b"GPU", count, then=properties)
    request = call("compiled_model_create_infer_request", model)
    for index, values in enumerate(graph.inputs):
        tensor = call("infer_request_get_input_tensor_by_index", request, ctypes.c_size_t(index))
        ctypes.memmove(call("tensor_data", tensor), values.tobytes(), values.nbytes)
    call("infer_request_infer", request)
    output = call("tensor_data", call("infer_request_get_output_tensor", request))
    return np.frombuffer(ctypes.string_at(output, 2 * int(np.prod(shape))), np.float16).reshape(shape)


def main():
    prefix, kind, *sizes = sys.argv[1:]
    graph = Graph()
    layer = {"attention": attention, "conv": conv}.get(kind)
    node, want, slack = layer(graph, *map(int, sizes)) if layer else gemm(graph, kind, *map(int, sizes))
    graph.add("Result", [node], None)
    # The largest group gives each row of A one scale.
    group = {"int4": 0, "int4-int8": 2**64 - 1}.get(kind)
    properties = [] if group is None else [b"DYNAMIC_QUANTIZATION_GROUP_SIZE", str(group).encode()]
    wrong = np.count_nonzero(~(abs(infer(prefix, graph, want.shape, properties) - want) <= slack))
    print(kind, *sizes, f"has {wrong} wrong elements of {want.size}", flush=True)
    # The driver's own clean-up would wait for a GPU.
    os._exit(1 if wrong else 0)


main()
