"""A converted layer gives its checkpoint's weights through a bundle's kernel, or is refused."""

import contextlib
import copy
import json
import os
import random
import unittest

import torch
import xetune
from safetensors.torch import save_file
from transformers.integrations.finegrained_fp8 import Fp8Dequantize
from transformers.integrations.mxfp4 import convert_moe_packed_tensors

N, K, GROUP = 48, 96, 32
GPTQ = {"quant_method": "gptq", "bits": 4, "group_size": GROUP, "sym": False}
AWQ = {"quant_method": "awq", "bits": 4, "group_size": GROUP}
FP8 = {"quant_method": "fp8", "weight_block_size": [32, 64]}
MXFP4 = {"quant_method": "mxfp4"}
torch.manual_seed(1)


def compressed(**weights):
    return {"quant_method": "compressed-tensors", "config_groups": {"all": {"targets": ["Linear"], "weights": weights}}}


def words(fields, bits, order=None):
    """Packs each row into i32, one field at a time. A word's i-th field is the order[i]-th of its run."""
    count = 32 // bits
    packed = torch.zeros(len(fields), -(-fields.shape[1] // count), dtype=torch.int64)
    for column in range(fields.shape[1]):
        place = order.index(column % count) if order else column % count
        packed[:, column // count] |= fields[:, column] % 2**bits << bits * place
    return packed.to(torch.int32)


def integers(bits=4, is_symmetric=False, is_reordered=False, n=N, k=K):
    """Unsigned codes and zeros, scales and each input's group, with the N x K weights that they mean."""
    codes, zeros = torch.randint(2**bits, (n, k)), torch.randint(2**bits, (n, -(-k // GROUP)))
    if is_symmetric:
        zeros[:] = 2 ** (bits - 1)
    scales = (torch.rand(zeros.shape) / 8 + 0.01).half()
    groups = (torch.randperm(k) if is_reordered else torch.arange(k)) // GROUP
    return codes, zeros, scales, groups.int(), (codes - zeros[:, groups]) * scales[:, groups].double()


def gptq(bits=4, less=1, **how):
    codes, zeros, scales, groups, weights = integers(bits, **how)
    stored = {"qweight": words(codes, bits).T, "qzeros": words(zeros.T - less, bits), "scales": scales.T, "g_idx": groups}
    return {**stored, "bias": torch.zeros(len(codes)).half()}, weights


def awq(**how):
    codes, zeros, scales, _, weights = integers(**how)
    order = [0, 2, 4, 6, 1, 3, 5, 7]
    return {"qweight": words(codes.T, 4, order), "qzeros": words(zeros.T, 4, order), "scales": scales.T}, weights


def awq_gemv():
    codes, zeros, scales, _, weights = integers()
    padded = [torch.nn.functional.pad(each, (0, 32 - each.shape[1])) for each in (zeros, scales)]
    return {"qweight": words(codes, 4), "qzeros": words(padded[0], 4), "scales": padded[1]}, weights


def pack_quantized(bits=4, **how):
    codes, zeros, scales, groups, weights = integers(bits, **how)
    stored = {"weight_packed": words(codes, bits), "weight_scale": scales, "weight_shape": torch.tensor(codes.shape), "weight_g_idx": groups}
    return stored if how.get("is_symmetric") else {**stored, "weight_zero_point": words(zeros.T, bits).T}, weights


def int_quantized():
    codes, zeros, scales, _, weights = integers(8)
    return {"weight": (codes - 128).char(), "weight_scale": scales, "weight_zero_point": (zeros - 128).char()}, weights


def fp8(name="weight_scale_inv", scale_type=torch.bfloat16):
    """Transformers takes only whole blocks, so the weights are cut from some."""
    codes, scales = (torch.randn(64, 128) * 50).to(torch.float8_e4m3fn), (torch.rand(2, 2) / 99 + 1e-4).to(scale_type)
    if scale_type == torch.uint8:
        scales = torch.randint(110, 125, (2, 2), dtype=scale_type)
    return {"weight": codes[:N, :K], name: scales}, Fp8Dequantize(None)._dequantize_one(codes, scales, torch.float32)[:N, :K]


def mxfp4(experts):
    blocks = torch.randint(256, (experts, N, K // 32, 16), dtype=torch.uint8)
    scales = torch.randint(118, 130, blocks.shape[:-1], dtype=torch.uint8)
    return blocks, scales, convert_moe_packed_tensors(blocks, scales).mT


def named(stored, layer="up"):
    return {f"{layer}.{part}": tensor for part, tensor in stored.items()}


class Convert(unittest.TestCase):
    def test_a_kernel_gives_the_checkpoints_weights(self):
        cases = {
            name: (xetune.convert(named(stored), "up", config, **dict(*options)), weights)
            for name, config, (stored, weights), *options in [
                ("gptq", GPTQ, gptq()),
                ("gptq_v2", {**GPTQ, "checkpoint_format": "gptq_v2"}, gptq(less=0)),
                ("desc_act", {**GPTQ, "desc_act": True}, gptq(is_reordered=True)),
                ("sym, with a short group", {**GPTQ, "sym": True}, gptq(is_symmetric=True, k=80)),
                ("a layer's own bits", GPTQ, gptq(8), {"transpose_b": True}),
                ("awq", AWQ, awq()),
                ("gemv", {**AWQ, "version": "GEMV"}, awq_gemv()),
                ("pack-quantized", compressed(num_bits=4, symmetric=False), pack_quantized(is_reordered=True)),
                ("symmetric", compressed(num_bits=4, group_size=GROUP), pack_quantized(is_symmetric=True, k=80), {"transpose_b": False}),
                ("8 packed bits", compressed(num_bits=8, symmetric=False), pack_quantized(8)),
                ("int-quantized", compressed(num_bits=8, symmetric=False), int_quantized()),
                ("float-quantized", compressed(type="float", block_structure=[32, 64]), fp8("weight_scale")),
                ("fp8", FP8, fp8()),
                ("ue8m0", FP8, fp8(scale_type=torch.uint8)),
            ]
        }
        blocks, scales, weights = mxfp4(1)
        stored = {"weight_packed": blocks[0].flatten(1), "weight_scale": scales[0]}
        cases["mxfp4-pack-quantized"] = xetune.convert(stored, "", compressed(type="float", num_bits=4)), weights[0]
        blocks, scales, weights = mxfp4(2)
        stored = {"up_blocks": blocks, "up_scales": scales, "up_bias": torch.randint(-4, 4, (2, N)).bfloat16()}
        cases["mxfp4"] = xetune.convert(stored, "up", MXFP4), weights.double() + stored["up_bias"][..., None]
        (first, a), (second, b) = awq(), awq()
        cases["experts"] = xetune.convert({**named(first, "0"), **named(second, "1")}, ["0", "1"], AWQ), torch.stack([a, b])

        rows = {name: weights.numel() // N for name, (_, weights) in cases.items()}
        problems = [{**layer.problem, "m": rows[name], "name": name} for name, (layer, _) in cases.items()]
        xetune.bundle(problems, "converted.xtb", target="b580")
        bundle = xetune.Bundle("converted.xtb")
        for name, (layer, weights) in cases.items():
            with self.subTest(name):
                k, experts = layer.problem["k"], layer.problem.get("groups")
                x = torch.eye(k).repeat(experts or 1, 1)
                inputs = {"A": x if layer.order is None else x[:, layer.order], **layer.tensors}
                if experts:
                    inputs["offsets"] = torch.arange(experts + 1) * k
                result = torch.from_numpy(bundle.run(name, inputs, device="cpu")["C"])
                exact = weights.mT.reshape(-1, N).double()
                nearest = exact.to(torch.float16 if layer.problem["dtype"] == "f16" else torch.bfloat16)
                # A tie may go either way.
                self.assertTrue((result - exact).abs().equal((nearest - exact).abs()))

    def test_the_problem_is_the_one_that_extract_gives(self):
        sizes = dict(hidden_size=K, intermediate_size=N, num_attention_heads=3, num_hidden_layers=1, vocab_size=64)
        for config, (stored, _), dtype in [
            (GPTQ, gptq(), "float16"),
            ({**GPTQ, "sym": True}, gptq(is_symmetric=True), "float16"),
            (AWQ, awq(), "float16"),
            (compressed(num_bits=4, group_size=GROUP), pack_quantized(is_symmetric=True), "float16"),
        ]:
            with self.subTest(config):
                tensors = {key: each.contiguous() for key, each in named(stored, "model.layers.0.mlp.up_proj").items()}
                os.makedirs("model", exist_ok=True)
                save_file(tensors, "model/model.safetensors")
                with open("model/config.json", "w") as file:
                    json.dump({"model_type": "llama", "dtype": dtype, **sizes, "quantization_config": config}, file)
                (listed,) = [each for each in xetune.extract("model", tokens=4, progress=None) if each["kernel"] == "scaled_matmul"]
                own = xetune.convert(tensors, "model.layers.0.mlp.up_proj", config).problem
                keys = ["n", "k", "dtype", "out", "weights", "group_size", "zero_points", "transpose_b"]
                self.assertEqual([own[key] for key in keys], [listed.get(key, False) for key in keys])

    def test_8_bit_activations(self):
        config = dict(model_type="llama", dtype="float16", hidden_size=K, intermediate_size=N, num_attention_heads=3, num_hidden_layers=1, vocab_size=64)
        codes, _, scales, _, weights = integers(is_symmetric=True)
        tensors = named({"weight": (codes - 8).char(), "weight_scale": scales}, "model.layers.0.mlp.gate_proj")
        config["quantization_config"] = method = compressed(num_bits=4, group_size=GROUP)
        method["config_groups"]["all"]["input_activations"] = {"num_bits": 8, "strategy": "token", "dynamic": True}
        os.makedirs("w4a8", exist_ok=True)
        save_file(tensors, "w4a8/model.safetensors")
        with open("w4a8/config.json", "w") as file:
            json.dump(config, file)
        problems = [each for each in xetune.extract("w4a8", tokens=4, progress=None) if "gate_proj" in str(each["name"])]
        self.assertEqual([(each["kernel"], each["dtype"]) for each in problems], [("quantize", "f16"), ("scaled_matmul", "i8")])
        xetune.bundle(problems, "w4a8.xtb", target="b580")
        bundle, x = xetune.Bundle("w4a8.xtb"), torch.randn(4, K).half()
        rows = bundle.run("gate_proj_quantize", {"X": x}, device="cpu")
        layer = xetune.convert(tensors, "model.layers.0.mlp.gate_proj", method)
        result = bundle.run("gate_proj", {"A": rows["Y"], "a_scale": rows["scale"], **layer.tensors}, device="cpu")["C"]
        # Each activation is off by up to half a step of 1 in 127.
        exact = torch.nn.functional.silu(x.double() @ weights.T)
        torch.testing.assert_close(torch.from_numpy(result).double(), exact, atol=0.15, rtol=0)

    def test_scales_are_rounded_only_on_request(self):
        stored, _ = fp8(scale_type=torch.float32)
        with self.assertRaisesRegex(xetune.InputError, "up: no kernel takes a scale of float32 that bf16 does not hold exactly"):
            xetune.convert(named(stored), "up", FP8)
        scales = xetune.convert(stored, "", FP8, allow_rounding=True).tensors["scale"]
        self.assertTrue(scales[:, 31:33].equal(stored["weight_scale_inv"].T.bfloat16()))
        for factor, message in [(1e-4, "too small for f16"), (1e9, "not finite in f16")]:
            with self.assertRaisesRegex(xetune.InputError, message):
                xetune.convert({**stored, "weight_scale_inv": stored["weight_scale_inv"] * factor}, "", FP8, dtype="f16", allow_rounding=True)

    def test_what_no_kernel_takes_is_refused_by_name(self):
        plain, packed, floats = gptq()[0], pack_quantized()[0], fp8()[0]
        for message, config, stored in [
            ("'bitsandbytes', not one of awq", {"quant_method": "bitsandbytes"}, plain),
            ("2-bit integers", GPTQ, gptq(2)[0]),
            ("GPTQ's format 'marlin'", {**GPTQ, "checkpoint_format": "marlin"}, plain),
            ("groups do not each have 32", GPTQ, {**plain, "g_idx": plain["g_idx"].clamp(max=1)}),
            ("up has no g_idx", {**GPTQ, "desc_act": True}, {key: each for key, each in plain.items() if key != "g_idx"}),
            (r"up.qweight has the shape \[48, 12\], not \[any, 48\]", GPTQ, {**plain, "qweight": plain["qweight"].T}),
            ("up.scales is of int32", GPTQ, {**plain, "scales": plain["qzeros"]}),
            ("up.lora_A is no part", GPTQ, {**plain, "lora_A": torch.ones(1)}),
            ("up.scales has the shape", AWQ, plain),
            ("AWQ's layout 'gemv_fast'", {**AWQ, "version": "gemv_fast"}, plain),
            ("groups of 8", compressed(num_bits=4), {**pack_quantized(is_symmetric=True)[0], "weight_scale": torch.ones(N, 12)}),
            ("up.weight_packed has 12 words for 96", compressed(num_bits=8), packed),
            ("up has no weight_zero_point", compressed(num_bits=4, symmetric=False), pack_quantized(is_symmetric=True)[0]),
            ("up.weight has a code that 4 bits", compressed(num_bits=4, symmetric=False), int_quantized()[0]),
            ("FP8 with zero points", compressed(type="float"), {**fp8("weight_scale")[0], "weight_zero_point": torch.ones(1)}),
            ("NVFP4", compressed(type="float", num_bits=4), {**packed, "weight_global_scale": torch.ones(1)}),
            ("transform_config", {**compressed(num_bits=4), "transform_config": {"config_groups": {}}}, packed),
            ("sparse-24-bitmask", {**compressed(num_bits=4), "sparsity_config": {"format": "sparse-24-bitmask"}}, packed),
            ("float8_e4m3fnuz", FP8, {**floats, "weight": floats["weight"].view(torch.float8_e4m3fnuz)}),
            ("up.weight_scale_inv has 5 scales for 96", FP8, {**floats, "weight_scale_inv": torch.ones(2, 5)}),
            ("no tensor belongs", FP8, {}),
        ]:
            with self.subTest(message), self.assertRaisesRegex(xetune.InputError, message):
                xetune.convert(named(stored), "up", config)
        for message, other in [("b has weights: int8, but a has int4", gptq(8)), ("b: .* g_idx reorders", gptq(is_reordered=True))]:
            with self.subTest(message), self.assertRaisesRegex(xetune.InputError, message):
                xetune.convert({**named(plain, "a"), **named(other[0], "b")}, ["a", "b"], GPTQ)

    def test_damage_is_an_input_error_or_leaves_a_whole_problem(self):
        draw = random.Random(1)
        blocks, scales, _ = mxfp4(2)
        layers = [
            (GPTQ, gptq()[0]), (AWQ, awq()[0]), ({**AWQ, "version": "gemv"}, awq_gemv()[0]), (FP8, fp8()[0]),
            (compressed(num_bits=4), pack_quantized()[0]), (compressed(), int_quantized()[0]), (MXFP4, {"blocks": blocks, "scales": scales}),
        ]
        values = [None, 0, -1, 3, 16, 2.5, "x", [], [0, 7], [[1], 2], {"a": 1}, {"a": {"weights": 1}}, True]
        changes = [
            lambda x: x[1:], lambda x: x[..., :-1], lambda x: x[..., :1], lambda x: x[:0], lambda x: x[None], lambda x: x[0],
            lambda x: x.transpose(0, -1), lambda x: x.float(), lambda x: x.long(), lambda x: x.char(), lambda x: -x.int(), lambda x: "x",
        ]
        for _ in range(2000):
            config, stored = draw.choice(layers)
            config, stored = copy.deepcopy(config), dict(stored)
            if draw.random() < 0.3:
                holder = draw.choice([config, config.get("config_groups", {}).get("all", {}).get("weights", config)])
                holder[draw.choice([*holder, "format", "block_structure", "group_size", "sparsity_config"])] = draw.choice(values)
            else:
                part = draw.choice(list(stored))
                stored[part] = draw.choice(changes)(stored[part])
            with contextlib.suppress(xetune.InputError):
                problem, tensors, _ = xetune.convert(stored, "", config, transpose_b=False)
                k, run = problem["k"], 32 if problem["weights"] == "mxfp4" else problem["group_size"] or problem["k"]
                rows = {"B": -(-k // {"int4": 8, "mxfp4": 2}.get(problem["weights"], 1)), "scale": -(-k // run), "zeros": -(-k // run)}
                for name in rows.keys() & tensors:
                    self.assertEqual(tensors[name].shape[-2:], (rows[name], problem["n"]))


unittest.main()
