"""A compiled function gives PyTorch's results, from the bundle's kernels where it has them."""

import unittest
import warnings

import torch
import xetune
from torch.nn import functional

attend = functional.scaled_dot_product_attention
torch.manual_seed(1)

HEADS = {"kernel": "attention", "heads": 2, "head_dim": 32, "seq": "1..8", "kv_seq": "1..8"}
LINEAR = {"kernel": "matmul", "m": "1..8", "n": 32, "k": 32, "out": "f16"}
CONV = {"kernel": "conv2d", "height": 5, "width": 4, "channels": 16, "filters": 32, "window": [3, 2], "epilogue": ["bias"]}
ROPE = {"kernel": "rope", "tokens": "1..8", "heads": 2, "head_dim": 32}
PROBLEMS = {
    "window": {**HEADS, "causal": True, "window": 3, "softcap": 2.0, "layout": "bshd"},
    "causal": {**HEADS, "causal": True},
    "mask": {**HEADS, "mask": True},
    "sinks": {**HEADS, "causal": True, "window": 5, "sinks": True},
    "masked sinks": {**HEADS, "mask": True, "sinks": True},
    "linear": {**LINEAR, "transpose_b": True},
    "fused": {**LINEAR, "batch": 2, "epilogue": ["relu", "add"]},
    "experts": {**LINEAR, "kernel": "grouped_matmul", "groups": 2, "dtype": "bf16", "out": "bf16", "epilogue": ["bias"]},
    "nchw": {**CONV, "layout": "nchw"},
    "nhwc": CONV,
    "layernorm": {"kernel": "layernorm", "shape": ["1..4", 2, 32]},
    "residual": {"kernel": "rmsnorm", "shape": ["1..8", 32], "residual": True},
    "offset": {"kernel": "rmsnorm", "shape": ["1..8", 32], "gamma_offset": 1},
    "rope": ROPE,
    "interleaved": {**ROPE, "interleaved": True},
    "add": {"kernel": "elementwise", "op": "add", "shape": ["1..8", 16]},
    "gather": {"kernel": "gather", "rows": 4, "cols": 32, "count": "1..8"},
}


def random(*shapes):
    return [torch.randn(shape).half() for shape in shapes]


def normalized(x):
    return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-5)


class Backend(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        xetune.bundle([{**each, "name": name} for name, each in PROBLEMS.items()], "ops.xtb", target="b580", kernels=1)
        cls.bundle = xetune.Bundle("ops.xtb")

    def compiled(self, function, **options):
        torch.compiler.reset()
        self.backend = xetune.backend(self.bundle, device="cpu")
        return torch.compile(function, backend=self.backend, fullgraph=True, **options)

    def check(self, launched, function, *inputs, **options):
        """The inputs are compared too, since the function may change them."""
        ours, theirs = ([each.clone() for each in inputs] for _ in range(2))
        with warnings.catch_warnings(action="ignore"):
            result = self.compiled(function, **options)(*ours)
        torch.testing.assert_close([result, ours], [function(*theirs), theirs], atol=0.02, rtol=0.005)
        self.assertEqual(self.backend.launched, launched)

    def test_a_mask_is_a_band_or_a_tensor(self):
        q, k, v = random((2, 2, 4, 32), (2, 2, 7, 32), (2, 2, 7, 32))
        seen = torch.ones(2, 1, 4, 7, dtype=torch.bool)
        # A cache has room for two more keys.
        self.check({"causal": 1}, attend, q[:1], k[:1], v[:1], seen[0].tril(1))
        # The first query of a padded sequence sees nothing.
        padded = seen.tril(3)
        padded[1, ..., :4] = False
        self.check({"mask": 2}, attend, q, k, v, padded)
        self.check({"mask": 1}, attend, q[:1], k[:1], v[:1], *random((4, 7)))

        def capped(q, k, v, mask):
            scores = torch.tanh(q @ k.transpose(2, 3) * 32**-0.5 / 2.0) * 2.0
            return (scores + mask).softmax(-1, dtype=torch.float32).to(q.dtype) @ v

        hidden = torch.finfo(torch.half).min
        self.check({"window": 1}, capped, q[:1], k[:1], v[:1], torch.where(seen[0].tril(3).triu(1), 0, hidden).half())
        self.check({}, capped, q[:1], k[:1], v[:1], torch.where(seen[0].tril(3).triu(0), 0, hidden).half())
        self.assertEqual([each["window"] for each in self.backend.missing], [4])

    def test_sinks(self):
        def with_sinks(q, k, v, mask, sinks):
            scores = q @ k.transpose(2, 3) * 32**-0.5 + mask
            return torch.cat([scores, sinks.expand(1, 2, 4, 1)], -1).softmax(-1)[..., :-1] @ v

        *qkv, sinks, by_query = random((1, 2, 4, 32), (1, 2, 6, 32), (1, 2, 6, 32), (2, 1, 1), (2, 4, 1))
        window = torch.ones(4, 6, dtype=torch.bool).tril(2).triu(-2)
        # The first query of the second mask sees only its sink.
        for kernel, seen in [("sinks", window), ("masked sinks", window.tril(-1))]:
            mask = torch.where(seen, 0, torch.finfo(torch.half).min).half()
            self.check({kernel: 1}, with_sinks, *qkv, mask, sinks + 2)
        self.check({}, with_sinks, *qkv, mask, by_query)

    def test_rope_in_each_spelling(self):
        def turned(x, cos, sin):
            return x * cos + torch.stack([-x[..., 1::2], x[..., 0::2]], -1).flatten(-2) * sin

        def halves(x, cos, sin):
            a, b = x.chunk(2, -1)
            return torch.cat([a * cos - b * sin, b * cos + a * sin], -1)

        self.check({"interleaved": 1}, turned, *random((2, 3, 2, 32), (3, 1, 32), (3, 1, 32)))
        self.check({"rope": 1}, halves, *random((2, 2, 3, 32), (2, 1, 3, 16), (2, 1, 3, 16)))

    def test_a_mask_that_changes_is_read_again(self):
        def twice(q, mask):
            first = attend(q, q, q, mask)
            mask[-1, 1] = False
            return first, attend(q, q, q, mask)

        self.check({"causal": 1, "mask": 1}, twice, *random((1, 2, 4, 32)), torch.ones(4, 4, dtype=torch.bool).tril())

    def test_other_families(self):
        x, weight, bias = random((1, 16, 5, 4), (32, 16, 3, 2), (32,))
        self.check({"nchw": 1}, functional.conv2d, x, weight / 8, bias)
        self.check({"nhwc": 1}, functional.conv2d, x.contiguous(memory_format=torch.channels_last), weight / 8, bias)
        self.check({"layernorm": 1}, lambda x, gamma: functional.layer_norm(x, (32,), gamma), *random((6, 32), (32,)), dynamic=True)
        self.check({"offset": 1}, lambda x, w: (normalized(x.float()) * (1 + w.float())).type_as(x), *random((3, 32), (32,)))
        a, b = (each.round().bfloat16() for each in random((6, 32), (2, 32, 32)))
        self.check({"experts": 1}, lambda *x: torch._grouped_mm(*x)[:5], a, b, torch.tensor([2, 5]).int())

    def test_steps_are_fused_where_the_bundle_has_them(self):
        self.check({"fused": 1}, lambda a, b, d: d + (a @ b).relu(), *random((2, 3, 32), (2, 32, 32), (2, 3, 32)))
        self.check({"linear": 1}, lambda a, b: functional.linear(a, b).relu(), *random((2, 3, 32), (32, 32)))
        self.check({"residual": 1}, lambda a, b, gamma: (total := a + b, normalized(total) * gamma), *random((3, 32), (3, 32), (32,)))

    def test_a_tensor_that_changes_meanwhile_is_not_fused(self):
        def function(a, b, d):
            product = a @ b
            a.zero_()
            return product.relu() + d

        self.check({}, function, *random((2, 3, 32), (2, 32, 32), (2, 3, 32)))

    def test_results_keep_their_place_and_strides(self):
        a, b = random((4, 8), (4, 8))
        self.check({"add": 1}, lambda a, b: a[2:].add_(b[:2]) is None, a, b)
        self.check({"add": 1}, lambda a, b: (a.T + b.T).T.view(32), a, b)

    def test_it_says_what_it_left_and_why(self):
        x, weight = random((9, 32), (32, 32))
        function = self.compiled(lambda x: functional.linear(x, weight).cumsum(0))
        with warnings.catch_warnings(record=True, action="always") as caught:
            self.assertTrue(function(x).equal(functional.linear(x, weight).cumsum(0)))
            function(x[:3])
            function(x[:3].clone().requires_grad_()).sum().backward()
        first, second = (str(each.message) for each in caught if "xetune has left" in str(each.message))
        self.assertIn("linear (1: m is outside the range of linear, 1..8), cumsum (1)", first)
        self.assertIn("no gradients", second)
        self.assertEqual((self.backend.launched, self.backend.left["cumsum", ""]), ({"linear": 1}, 2))
        self.assertEqual([each["m"] for each in self.backend.missing], ["1..9"])

    def test_a_wrong_index_is_an_error(self):
        with self.assertRaisesRegex(RuntimeError, "index is outside the 4 rows of X"):
            self.compiled(functional.embedding)(torch.tensor([1, 4]), *random((4, 32)))


unittest.main()
