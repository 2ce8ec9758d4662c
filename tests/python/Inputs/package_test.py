import ctypes
import os
import signal
import unittest

import numpy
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
    def test_a_launch_on_the_callers_memory(self):
        ze, pointer = ctypes.CDLL("libze_loader.so.1"), ctypes.byref
        device, context, queue = (ctypes.c_void_p() for _ in range(3))
        ze.zeDeviceGet(None, pointer(ctypes.c_uint32(1)), pointer(device))
        ze.zeContextCreate(None, None, pointer(context))
        on_first_compute_engine = (ctypes.c_uint32 * 10)(0, 0, 0, 0, 1)
        ze.zeCommandListCreateImmediate(context, device, on_first_compute_engine, pointer(queue))

        def allocate(rows):
            memory, size = ctypes.POINTER(ctypes.c_float)(), ctypes.c_size_t
            ze.zeMemAllocDevice(context, None, size(rows * 256), size(64), device, pointer(memory))
            return numpy.ctypeslib.as_array(memory, (rows, 64))

        relu = {"name": "relu", "kernel": "elementwise", "op": "relu", "shape": ["1..40", 64], "dtype": "f32"}
        xetune.bundle(relu, "relu.xtb", target="b580", kernels=1)
        module = xetune.Bundle("relu.xtb").load("ze", context.value, device.value)
        x, y = allocate(7), allocate(7)
        x[:] = numpy.arange(-200, 248).reshape(7, 64)
        module.launch("relu", queue.value, {"X": torch.from_numpy(x), "Y": y})
        
        self.assertTrue((y == x.clip(0)).all())
        for tensors, message in [
            ({"X": x, "Y": y[:3]}, "needs"),
            ({"X": x.T, "Y": y}, "row-major"),
            ({"X": allocate(41), "Y": allocate(41)}, "outside the range"),
        ]:
            with self.assertRaisesRegex(xetune.InputError, message):
                module.launch("relu", queue.value, tensors)


unittest.main()
