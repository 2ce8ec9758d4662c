"""Each op of PyTorch is a problem that computes the same, or is named with a reason."""

import unittest
import warnings

import torch
import xetune
from torch.nn import functional

attend = functional.scaled_dot_product_attention


def problems(function, *shapes):
    class Module(torch.nn.Module):
        def forward(self, *args):
            return function(*args)

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        args = [each if torch.is_tensor(each) else torch.ones(each).half() for each in shapes]
        found = xetune.torch_problems(Module(), tuple(args))
    return found, " ".join(str(each.message) for each in caught)


class Ops(unittest.TestCase):
    def test_near_misses_are_passed_over(self):
        q, kv, square = (2, 2, 4, 64), (2, 2, 128, 64), (8, 8)
        for reason, function, *shapes in [
            ("top left", lambda q, k, v: attend(q, k, v, is_causal=True), q, kv, kv),
            ("dropout", lambda q, k, v: attend(q, k, v, dropout_p=0.5), q, kv, kv),
            ("not one matrix", attend, q, kv, kv, (2, 1, 4, 128)),
            ("not of the type", attend, q, kv, kv, torch.ones(4, 128, dtype=torch.bool)),
            ("broadcast", attend, q, (1, *kv[1:]), (1, *kv[1:])),
            ("alpha or beta", lambda *x: torch.addmm(*x, alpha=2), (8,), square, square),
            ("alpha or beta", lambda *x: torch.addmm(*x, beta=0.5), (8,), square, square),
            ("neither a row", torch.addmm, (8, 1), square, square),
            ("alpha", lambda a, b: torch.add(a, b, alpha=-1), square, square),
            ("mixes types", torch.mul, square, torch.ones(square)),
            ("tanh form", lambda x: functional.gelu(x, approximate="tanh"), square),
            ("dropout", functional.dropout, square),
        ]:
            with self.subTest(reason):
                found, warning = problems(function, *shapes)
                self.assertEqual(found, [])
                self.assertIn(reason, warning)

    def test_exact_forms(self):
        q, square = (1, 2, 4, 64), (8, 8)
        for keys, function, *shapes in [
            ({"causal": True}, lambda q, k, v: attend(q, k, v, is_causal=True), q, q, q),
            ({"mask": True}, attend, q, q, q, (1, 1, 4, 4)),
            ({"epilogue": ["bias"]}, torch.addmm, (1, 8), square, square),
            ({"epilogue": ["add"]}, functional.linear, square, square, square),
            ({"epilogue": []}, lambda *x: torch.addmm(*x, beta=0), (8,), square, square),
            ({"epsilon": 1e-12}, lambda x: functional.layer_norm(x, (8,), eps=1e-12), square),
            ({"epsilon": 1e-5}, lambda x: functional.layer_norm(x, (8,)), square),
            ({"dtype": "f32"}, lambda x: x.float().relu(), square),
        ]:
            with self.subTest(keys):
                (found,), _ = problems(function, *shapes)
                self.assertEqual({key: found[key] for key in keys}, keys)

    def test_the_default_epsilon_is_pytorchs(self):
        x = torch.full((2, 8), 2.0**-12).half()
        (found,), _ = problems(lambda x: functional.rms_norm(x, (8,)), x)
        expected = 2.0**-12 / (2.0**-24 + found["epsilon"]) ** 0.5
        self.assertAlmostEqual(functional.rms_norm(x, (8,))[0, 0].item(), expected, places=3)


unittest.main()
