import concurrent.futures
import os
import re
import signal
import unittest

import numpy
import stand_in
import torch
import xetune

GEMM = {"kernel": "matmul", "m": 32, "n": 32, "k": 32}
MODEL = {"target": "b580", "device": "model", "progress": None}


class Commands(unittest.TestCase):
    def test_bad_input_raises_the_programs_message(self):
        with self.assertRaisesRegex(xetune.InputError, "'kv_heads' must divide"):
            xetune.lookup({"kernel": "attention", "heads": 3, "kv_heads": 2, "seq": 8, "head_dim": 64})
        for problem in [None, 3, {}, {**GEMM, "m": object()}, {**GEMM, "m": "\0"}, {**GEMM, "m": 2**70}, [GEMM] * 10**5]:
            with self.subTest(str(problem)[:60]), self.assertRaises(xetune.InputError):
                xetune.lookup(problem)
        with self.assertRaisesRegex(xetune.Error, "is no ZIP file"):
            xetune.Bundle(__file__)

    def test_ctrl_c_keeps_the_finished_trials(self):
        def interrupt(line):
            if ": trial " in line:
                os.kill(os.getpid(), signal.SIGINT)

                signal.signal(signal.SIGINT, signal.default_int_handler)  # lit ignores it.
        with self.assertRaises(KeyboardInterrupt):
            xetune.tune(GEMM, **{**MODEL, "progress": interrupt}, budget=500, db="stopped.db", verbose=True)
        rows = xetune.trials("stopped.db")
        self.assertTrue(0 < len(rows) < 500)
        self.assertEqual(rows[0]["problem.m"], 32)
        self.assertFalse(any(isinstance(value, dict) for value in rows[0].values()))

    def test_a_compilers_exception_ends_the_run(self):
        with self.assertRaises(ZeroDivisionError):
            xetune.tune(GEMM, **MODEL, compiler=lambda request: 1 / 0, db="broken.db")


class Run(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        rows = [{"name": each, "kernel": "gather", "rows": 4, "cols": 32, "count": 2, "dtype": each} for each in ("f16", "bf16", "i8")]
        xetune.bundle(rows, "run.xtb", target="b580")
        cls.bundle, cls.table = xetune.Bundle("run.xtb"), numpy.arange(-64, 64).reshape(4, 32)

    def test_an_output_has_its_type_where_numpy_has_it(self):
        for name, dtype in [("f16", "float16"), ("bf16", "float32"), ("i8", "int8")]:
            y = self.bundle.run(name, {"X": self.table, "index": numpy.uint16([3, 0])}, device="cpu")["Y"]
            self.assertEqual((y.dtype, y.tolist()), (dtype, self.table[[3, 0]].tolist()))

    def test_an_error_names_the_tensor_and_no_file(self):
        for x, message in [
            (self.table[:3], r"^X has shape \(3, 32\), but X needs \(4, 32\)"),
            (self.table * 3, "^X: element 0 is -192"),
            (self.table * 1j, "^X holds complex128"),
            ([[1], [2, 3]], "^X is no array"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(xetune.InputError, message):
                self.bundle.run("i8", {"X": x, "index": [3, 0]}, device="cpu")


class Torch(unittest.TestCase):
    def test_a_block_with_a_dynamic_size(self):
        class Block(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.norm, self.qkv = torch.nn.RMSNorm(128), torch.nn.Linear(128, 384, bias=False)

            def forward(self, x):
                q, k, v = self.qkv(self.norm(x)).unflatten(-1, (3, 2, 64)).permute(2, 0, 3, 1, 4)
                return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True).cumsum(-1)

        sizes = [{1: torch.export.Dim("tokens", max=512)}]
        with self.assertWarnsRegex(UserWarning, "cumsum"):
            found = xetune.torch_problems(Block(), (torch.ones(1, 8, 128),), dynamic_shapes=sizes)
        norm, linear, attention = found
        self.assertEqual(norm["shape"], ["1..512", 128])
        self.assertEqual([linear[key] for key in ("name", "m", "n", "k")], [["qkv"], "1..512", 384, 128])
        self.assertEqual([attention[key] for key in ("heads", "seq", "causal")], [2, "1..512", True])
        self.assertEqual(len(xetune.report(found, target="b580")), 3)


class LevelZero(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        relu = {"name": "relu", "kernel": "elementwise", "op": "relu", "shape": ["1..40", 64], "dtype": "f32"}
        linear = {"name": "linear", **GEMM, "k": 64, "transpose_b": True}
        int4 = {"name": "int4", **GEMM, "kernel": "scaled_matmul", "k": 128, "weights": "int4", "group_size": 128}
        paged = {"name": "paged", "kernel": "attention", "heads": 2, "seq": 1, "kv_seq": 32, "head_dim": 64, "page_size": 16}
        xetune.bundle([relu, linear, int4, paged], "all.xtb", target="b580", kernels=1)
        cls.bundle = xetune.Bundle("all.xtb")
        cls.module = stand_in.load(cls.bundle)

    def allocate(self, shape, dtype="float32"):
        return stand_in.empty(*shape, dtype=getattr(torch, dtype)).numpy()

    def test_a_launch_on_the_callers_memory(self):
        x, y = self.allocate((7, 64)), self.allocate((7, 64))
        x[:] = numpy.arange(-200, 248).reshape(7, 64)
        self.module.launch("relu", stand_in.queue, {"X": torch.nn.Parameter(torch.from_numpy(x)), "Y": y.reshape(1, 7, 64)})
        self.assertTrue((y == x.clip(0)).all())
        heap = torch.zeros(7, 64)
        for tensors, sizes, message in [
            ({"X": x, "Y": y[:3]}, {}, r"Y is \[3, 64\] of f32, but relu needs \[7, 64\]"),
            ({"X": x, "Y": y.view("int32")}, {}, "of i32, but .* of f32"),
            ({"X": x.T, "Y": y}, {}, "row-major"),
            ({"X": self.allocate((41, 64)), "Y": self.allocate((41, 64))}, {}, r"X is \[41, 64\], and shape0 = 41 is outside the range of relu"),
            ({"X": heap, "Y": y}, {}, "X is not in memory that the GPU can reach"),
            ({"X": x, "Y": y}, {"rows": 7}, "not 'rows'"),
            ({"X": x, "Y": y}, {"shape0": 2**64 + 7}, "is no size"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(xetune.InputError, message):
                self.module.launch("relu", stand_in.queue, tensors, sizes=sizes)

    def test_the_same_bytes_in_another_layout_are_refused(self):
        for name, tensor, needed, given in [
            ("linear", "B", [32, 64], [64, 32]),
            ("int4", "B", [16, 32], [128, 4]),  # AWQ packs along N.
            ("paged", "K", [2, 2, 16, 64], [2, 16, 2, 64]),
        ]:
            types = {"f16": "float16", "f32": "float32", "i32": "int32"}
            tensors = {
                each["name"]: self.allocate([*map(int, each["shape"])], types[each["dtype"]])
                for each in self.bundle._entries[name]["tensors"]
            }
            tensors[tensor] = tensors[tensor].reshape(given)
            message = re.escape(f"{tensor} is {given}") + ".* needs " + re.escape(str(needed))
            with self.subTest(name), self.assertRaisesRegex(xetune.InputError, message):
                self.module.launch(name, stand_in.queue, tensors)

    def test_threads_take_turns_on_a_command_list(self):
        def work(module, x, y):
            for rows in range(1, 41):
                module.launch("relu", stand_in.queue, {"X": x[:rows], "Y": y[:rows]})

        modules = [self.module, stand_in.load(self.bundle)]
        arrays = [[self.allocate((40, 64)) for _ in modules] for _ in "XY"]
        with concurrent.futures.ThreadPoolExecutor() as pool:
            list(pool.map(work, modules, *arrays))  # The stand-in fails if two meet.


unittest.main()
