"""Each op of PyTorch is a problem that computes the same, or is named with a reason."""

import functools
import unittest
import warnings

import tiny_models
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
            ("not one matrix", attend, q, kv, kv, (1, 2, 4, 128)),
            ("not of the type", attend, q, kv, kv, torch.ones(4, 128)),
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
            ({"mask": True}, attend, q, q, q, torch.ones(4, 4, dtype=torch.bool)),
            ({"batch": 1, "weight": 3}, attend, *[(3, 2, 4, 64)] * 3, (3, 1, 4, 4)),
            ({"scale": 0.125}, lambda q, k, v: (q @ k.transpose(2, 3) / 8).softmax(-1) @ v, q, q, q),
            ({"op": "silu_mul"}, lambda a, b: b * functional.silu(a), square, square),
            ({"epilogue": ["gelu_tanh"]}, lambda a, b: functional.gelu(a @ b, approximate="tanh"), square, square),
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

    def test_a_formula_with_one_part_changed_is_not_taken(self):
        def norm(x, power=2, axis=-1, other=None):
            return x * torch.rsqrt((x if other is None else other).pow(power).mean(axis, keepdim=True) + 1e-6)

        def rope(x, cos, sin, cut=32, sign=torch.neg):
            return x * cos + torch.cat([sign(x[..., cut:]), x[..., :cut]], -1) * sin

        def spelled(q, k, v, axis=-1, last=None):
            weights = (q @ k.transpose(2, 3)).softmax(axis)
            return weights[..., :last] @ v[:, :, :last] if last else weights @ v

        x, table = (1, 2, 4, 64), (1, 1, 4, 64)
        for kernel, function, shapes, changes in [
            ("rmsnorm", norm, [x], [{"power": 4}, {"axis": 2}, {"other": torch.ones(x).half()}]),
            ("rope", rope, [x, table, table], [{"cut": 16}, {"sign": torch.abs}]),
            ("attention", spelled, [x, x, x], [{"axis": 2}, {"last": -1}]),
        ]:
            for change in [{}, *changes]:
                with self.subTest(kernel, changed=list(change)):
                    found, _ = problems(functools.partial(function, **change), *shapes)
                    self.assertEqual([each["kernel"] for each in found].count(kernel), not change)

    def test_transformers_norms_rope_and_gates(self):
        for model_type, offset, activation in [("llama", None, "silu"), ("gemma3_text", 1, "gelu_tanh"), ("gpt_oss", None, None)]:
            with self.subTest(model_type), warnings.catch_warnings(record=True, action="always") as caught:
                model, sizes = tiny_models.build(model_type), {"input_ids": {1: torch.export.Dim("tokens", max=99)}, "use_cache": None}
                found = xetune.torch_problems(model, (torch.ones(1, 5).long(),), kwargs={"use_cache": False}, dynamic_shapes=sizes)
                self.assertEqual({each.get("gamma_offset") for each in found if each["kernel"] == "rmsnorm"}, {offset})
                self.assertEqual([(each["tokens"], each["heads"]) for each in found if each["kernel"] == "rope"], [("1..99", 4), ("1..99", 2)])
                gates = [each["epilogue"] for each in found if each.get("epilogue", []) not in ([], ["bias"])]
                self.assertEqual(gates, [[activation], ["mul"]] if activation else [])
                heads = {(each["kv_heads"], each["head_dim"], "sinks" in each) for each in found if each["kernel"] == "attention"}
                self.assertEqual(heads, {(2, 32, model_type == "gpt_oss")})
                self.assertNotRegex(str(caught[-1].message).split("passed over")[1], "rsqrt|neg|linear|softmax|gelu|silu")

    def test_the_default_epsilon_is_pytorchs(self):
        x = torch.full((2, 8), 2.0**-12).half()
        (found,), _ = problems(lambda x: functional.rms_norm(x, (8,)), x)
        expected = 2.0**-12 / (2.0**-24 + found["epsilon"]) ** 0.5
        self.assertAlmostEqual(functional.rms_norm(x, (8,))[0, 0].item(), expected, places=3)


unittest.main()
