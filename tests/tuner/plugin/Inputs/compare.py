"""Runs each function of an MLIR file twice on the same seeded inputs: as plain
loops, and through the plugin with its kernels on the `cpu` device. Compares the
results and the memref arguments, and prints each function's name if they agree.
"""

import argparse
import math
import os
import random
import re
import subprocess
import sys

DECOMPOSE = os.path.join(os.path.dirname(__file__), "decompose.mlir")
BUFFERIZE = [
    "--one-shot-bufferize=bufferize-function-boundaries"
    " function-boundary-type-conversion=identity-layout-map"
]
DEALLOCATE = ["--buffer-deallocation-pipeline"]
TO_LLVM = [
    "--convert-bufferization-to-memref",
    "--convert-linalg-to-loops",
    "--math-expand-ops=ops=rsqrt",
    "--convert-math-to-libm",
    "--gpu-lower-to-xevm-pipeline",
]
SHAPED = re.compile(r"(tensor|memref)<((?:[\d?]+x)+)(\w+)>")
FUNCTION = re.compile(r"^func\.func @(\w+)\((.*?)\)([^{]*)\{", re.M | re.S)


class Driver:
    """Writes a `main` that calls each function and prints its outputs."""

    def __init__(self):
        self.random = random.Random(1)
        self.lines = []
        self.outputs = []

    def define(self, text):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return name

    def numbers(self, shape, element):
        if shape:
            items = (self.numbers(shape[1:], element) for _ in range(shape[0]))
            return f"[{','.join(items)}]"
        number = self.random.randint(-4, 4)
        return str(number if element.startswith("i") else number / 8)

    def argument(self, size, kind, shape, element):
        if "?" in shape:
            fixed = shape.replace("?", str(size))
            value = self.argument(size, kind, fixed, element)
            return self.define(
                f"{kind}.cast {value} : {kind}<{fixed}{element}>"
                f" to {kind}<{shape}{element}>"
            )
        tensor, memref = f"tensor<{shape}{element}>", f"memref<{shape}{element}>"
        extents = [int(extent) for extent in shape.split("x")[:-1]]
        value = self.define(
            f"arith.constant dense<{self.numbers(extents, element)}> : {tensor}"
        )
        if kind == "tensor":
            return value
        buffer = self.define(f"memref.alloc() {{alignment = 64}} : {memref}")
        self.lines.append(
            f"bufferization.materialize_in_destination {value} in writable {buffer}"
            f" : ({tensor}, {memref}) -> ()"
        )
        return buffer

    def show(self, function, size, value, kind, shape, element):
        self.outputs.append((function, element))
        if "?" in shape:
            fixed = shape.replace("?", str(size))
            value = self.define(
                f"{kind}.cast {value} : {kind}<{shape}{element}>"
                f" to {kind}<{fixed}{element}>"
            )
            shape = fixed
        tensor, floats = f"tensor<{shape}{element}>", f"tensor<{shape}f32>"
        if kind == "memref":
            value = self.define(
                f"bufferization.to_tensor {value} restrict"
                f" : memref<{shape}{element}> to {tensor}"
            )
        empty = self.define(f"tensor.empty() : {floats}")
        value = self.define(
            f"linalg.copy ins({value} : {tensor}) outs({empty} : {floats}) -> {floats}"
        )
        value = self.define(f"tensor.cast {value} : {floats} to tensor<*xf32>")
        self.lines.append(f"call @printMemrefF32({value}) : (tensor<*xf32>) -> ()")

    def call(self, size, function, parameters, results):
        parameters, results = SHAPED.findall(parameters), SHAPED.findall(results)
        values = [self.argument(size, *parameter) for parameter in parameters]
        types = [
            ", ".join("{}<{}{}>".format(*each) for each in side)
            for side in (parameters, results)
        ]
        names = [f"%{function}_{size}_{i}" for i in range(len(results))]
        self.lines.append(
            (", ".join(names) + " = " if names else "")
            + f"call @{function}({', '.join(values)}) : ({types[0]}) -> ({types[1]})"
        )
        buffers = [each for each in zip(values, parameters) if each[1][0] == "memref"]
        for value, shaped in list(zip(names, results)) + buffers:
            self.show(function, size, value, *shaped)

    def text(self):
        return "\n".join(
            [
                "func.func private @printMemrefF32(",
                '  tensor<*xf32> {bufferization.access = "read"})',
                "func.func @main() {",
                *self.lines,
                "return }",
            ]
        )


def pipe(text, *command):
    return subprocess.run(
        command, input=text, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def execute(module, libraries, between):
    lowered = pipe(
        module,
        "mlir-opt",
        f"--transform-preload-library=transform-library-paths={{{DECOMPOSE}}}",
        "--transform-interpreter",
        *between,
        *BUFFERIZE,
        *between,
        *DEALLOCATE,
        *between,
        *TO_LLVM,
    )
    printed = pipe(
        lowered, "mlir-runner", "--entry-point-result=void", f"--shared-libs={libraries}"
    )
    return [
        [float(word) for word in re.findall(r"[^][,\s]+", part.split("data =")[1])]
        for part in printed.split("Unranked Memref")[1:]
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    for flag in ["--xetune-lib", "--llvm-lib", "--pipeline", "--kernels"]:
        parser.add_argument(flag, required=True)
    parser.add_argument("--plain", help="the same functions, to run as loops instead")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1], help="of each ?")
    parser.add_argument(
        "--between",
        nargs="+",
        default=[],
        help="passes to run before and after bufferization and deallocation",
    )
    options = parser.parse_args()
    # The C library then overwrites what is freed.
    os.environ["MALLOC_PERTURB_"] = "165"
    os.environ["XETUNE_TEST_KERNELS"] = options.kernels
    libraries = ",".join(
        [
            f"{options.llvm_lib}/libmlir_runner_utils.so",
            f"{options.llvm_lib}/libmlir_c_runner_utils.so",
            f"{options.xetune_lib}/libxetune-test-runtime.so",
        ]
    )

    with open(options.file, encoding="utf-8") as file:
        module = file.read()
    driver = Driver()
    for signature in FUNCTION.findall(module):
        for size in options.sizes:
            driver.call(size, *signature)
    module += driver.text()
    with open(options.plain or options.file, encoding="utf-8") as file:
        plain = file.read() + driver.text()
    launched = pipe(
        module,
        "mlir-opt",
        f"--load-pass-plugin={options.xetune_lib}/XetunePlugin.so",
        f"--pass-pipeline=builtin.module({options.pipeline})",
    )

    for (function, element), wanted, found in zip(
        driver.outputs,
        execute(plain, libraries, []),
        execute(launched, libraries, [f"--{name}" for name in options.between]),
        strict=True,
    ):
        # The loops round after every op, and a kernel only once.
        precision = {"f16": 2**-9, "bf16": 2**-6}.get(element, 1e-5)
        tolerance = precision * max(map(abs, wanted))
        if not 0 < tolerance < math.inf:
            sys.exit(f"{function} computes nothing to compare")
        for index, (a, b) in enumerate(zip(wanted, found, strict=True)):
            if not abs(a - b) <= tolerance:
                sys.exit(f"{function}: element {index} is {b}, not {a}")
    for function in dict(driver.outputs):
        print(function, "agrees")
    print(launched.count("gpu.launch_func"), "launches")


if __name__ == "__main__":
    main()
