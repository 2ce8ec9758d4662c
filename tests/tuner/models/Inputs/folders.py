"""Reads models' folders: quantization, checkpoints, unknown keys and limits."""

import json
import os
import pathlib
import re
import struct
import subprocess
import tempfile
import unittest

LLAMA = dict(
    model_type="llama", architectures=["LlamaForCausalLM"], dtype="float16", num_hidden_layers=2, hidden_size=256,
    num_attention_heads=2, intermediate_size=384, vocab_size=500,
)
MIXTRAL = dict(LLAMA, model_type="mixtral", architectures=["MixtralForCausalLM"], num_key_value_heads=2, num_local_experts=4)
LLAVA = dict(model_type="llava", dtype="float16", text_config=LLAMA)
DOWN = [f"model.layers.{i}.mlp.down_proj" for i in range(2)]
GPTQ = dict(quant_method="gptq", bits=4, group_size=128)
AWQ = dict(quant_method="awq", bits=4, group_size=128, zero_point=True)
FP8 = dict(quant_method="fp8")
AUTOROUND = dict(quant_method="auto-round", bits=4, group_size=128, sym=True)


def compressed(*groups, ignore=("lm_head",)):
    groups = {f"group_{i}": dict(targets=targets, weights=weights) for i, (targets, weights) in enumerate(groups)}
    return dict(quant_method="compressed-tensors", config_groups=groups, ignore=ignore)


def ints(bits, **others):
    return dict(type="int", num_bits=bits, group_size=128, **others)


def tensors(down=None, without="?", more=()):
    """Those of LLAMA. `down` holds the parts of the first down_proj."""
    shapes = {"model.embed_tokens": [500, 256], "model.norm": [256], "lm_head": [500, 256]}
    for layer in ("model.layers.0.", "model.layers.1."):
        shapes |= {f"{layer}self_attn.{name}_proj": [256, 256] for name in "qkvo"}
        shapes |= {f"{layer}{name}_layernorm": [256] for name in ("input", "post_attention")}
        shapes |= {f"{layer}mlp.{name}_proj": [384, 256] for name in ("gate", "up")} | {f"{layer}mlp.down_proj": [256, 384]}
    found = {f"{name}.weight": ("BF16", shape) for name, shape in shapes.items() if without not in name}
    if down:
        del found[f"{DOWN[0]}.weight"]
        found |= {f"{DOWN[0]}.{part}": each for part, each in down.items()}
    return found | dict(more)


def header(found):
    text = json.dumps({name: {"dtype": dtype, "shape": shape} for name, (dtype, shape) in found.items()}).encode()
    return struct.pack("<Q", len(text)) + text


def stored(**options):
    return {"model.safetensors": header(tensors(**options))}


def indexed(**options):
    return {"model.safetensors.index.json": {"weight_map": dict.fromkeys(tensors(**options), "absent.safetensors")}}


class Folders(unittest.TestCase):
    def run_on(self, quantization=None, files=(), config=LLAMA, flags=()):
        with tempfile.TemporaryDirectory() as folder:
            for name, content in {"config.json": dict(config, quantization_config=quantization), **dict(files)}.items():
                path = pathlib.Path(folder, name)
                path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
                if isinstance(content, int):  # It stands for a file of this size.
                    os.truncate(path, content)
            return subprocess.run(["xetune", "extract", folder, "--json", *flags], capture_output=True, text=True)

    def read(self, *args, **options):
        done = self.run_on(*args, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        lines = map(json.loads, done.stdout.splitlines())
        found = {name: line["problem"] for line in lines for name in line["names"]}
        for each in found.values():
            if each["kernel"] == "scaled_matmul":
                each.setdefault("weights", "mxfp4")
        return found, done.stderr

    def formats(self, *args, **options):
        return {name: each.get("weights", "dense") for name, each in self.read(*args, **options)[0].items()}

    def refused(self, words, *args, **options):
        with self.subTest(words):
            done = self.run_on(*args, **options)
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn(words, done.stderr)

    def test_each_way_to_name_layers(self):
        others = [["self_attn.q_proj", "self_attn.k_proj"], ["mlp.up_proj", "mlp.gate_proj"]]
        mixed = {**dict.fromkeys([name.replace("down", "up") for name in DOWN], {"quant_algo": "FP8"})}
        for quantization, down, up in [
            (dict(FP8, modules_to_not_convert=DOWN), "dense", "f8e4m3"),
            (dict(FP8, modules_to_not_convert=["down_proj"]), "dense", "f8e4m3"),
            (dict(FP8, modules_to_not_convert=["model.layers.*.mlp.down"]), "dense", "f8e4m3"),
            (dict(FP8, ignored_layers=DOWN), "dense", "f8e4m3"),
            (dict(FP8, quant_method="fbgemm_fp8", modules_to_not_convert=["mlp"]), "dense", "dense"),
            (dict(AWQ, modules_to_not_convert=["down"]), "dense", "int4"),
            (dict(load_in_8bit=True, llm_int8_skip_modules=["lm_head", "down_proj"]), "dense", "int8"),
            (dict(GPTQ, modules_in_block_to_quantize=others), "dense", "int4"),
            (dict(GPTQ, dynamic={"-:.*down.*": {}, "+:.*mlp": {"bits": 8}}), "dense", "int8"),
            (dict(GPTQ, dynamic={"+:.*mlp": {"bits": 8}, "-:.*down.*": {}}), "int8", "int8"),
            (dict(GPTQ, dynamic={"-:down_proj": {}}), "int4", "int4"),
            (dict(AUTOROUND, extra_config=dict.fromkeys(DOWN, {"bits": 16, "data_type": "fp"})), "dense", "int4"),
            (dict(AUTOROUND, extra_config={r"mlp\.down": {"bits": 8}}), "int8", "int4"),
            (dict(AUTOROUND, block_name_to_quantize="visual.blocks"), "dense", "dense"),
            (dict(AUTOROUND, data_type="mx_fp", group_size=32), "mxfp4", "mxfp4"),
            (compressed((["re:.*(gate|up)_proj"], ints(4)), (["re:.*down_proj"], ints(8))), "int8", "int4"),
            (compressed((["Linear"], ints(4)), (DOWN, ints(8))), "int8", "int4"),
            (compressed((["re:(?!.*down|lm).*proj"], ints(4))), "dense", "int4"),
            (compressed((["Linear"], ints(4)), ignore=["lm_head", "re:.*down_proj$"]), "dense", "int4"),
            (compressed((["Linear"], ints(4)), ignore=["lm_head", "down_proj", "re:mlp"]), "int4", "int4"),
            (dict(quant_algo="FP8", ignore=["lm_head", "*.down_proj"]), "dense", "f8e4m3"),
            (dict(quant_algo="MIXED_PRECISION", quantized_layers=mixed), "dense", "f8e4m3"),
        ]:
            with self.subTest(quantization):
                found = self.formats(quantization)
                self.assertEqual([found[name] for name in ("down_proj", "up_proj", "lm_head")], [down, up, "dense"])
                self.assertNotIn("down_proj_2", found)

    def test_patterns_match_as_in_python(self):
        for pattern in [r".*downx*_proj$", r".*downx?_", r".*dx{0}own", r"x|.*down", r"(?i).*DOWN", r".*\.mlp\.\w{4}_proj", r"down"]:
            found = self.formats(compressed((["Linear"], ints(4)), ignore=["re:" + pattern]))
            self.assertEqual(found["down_proj"], "dense" if re.match(pattern, DOWN[0]) else "int4", pattern)

    def test_a_large_mixture_may_have_patterns_for_each_layer(self):
        config = dict(MIXTRAL, num_hidden_layers=60, num_local_experts=256)
        for quantization in [
            dict(quant_algo="FP8", ignore=[f"model.layers.{i}.self_attn.{p}*" for i in range(60) for p in "qkv"]),
            compressed((["Linear"], ints(4)), ignore=[rf"re:.*layers\.{i}\.self_attn.*" for i in range(60)]),
        ]:
            self.assertEqual(self.formats(quantization, config=config)["q_proj"], "dense")

    def test_layers_that_differ_are_named(self):
        found, notes = self.read(dict(FP8, modules_to_not_convert=[DOWN[1], "lm_head"]))
        self.assertEqual([found[name]["kernel"] for name in ("down_proj", "down_proj_2")], ["scaled_matmul", "matmul"])
        self.assertIn("down_proj_2 is the down_proj of layer 1", notes)

    def test_heads_experts_and_wrapped_models(self):
        self.assertEqual(self.formats(dict(GPTQ, lm_head=True))["lm_head"], "int4")
        self.assertEqual(self.formats(compressed((["Linear"], ints(8)), ignore=[]))["lm_head"], "int8")
        found = self.formats(compressed((["Linear"], ints(4)), ignore=[r"re:.*block_sparse_moe\.experts\.\d+\.w2"]), config=MIXTRAL)
        self.assertEqual([found[name] for name in ("router", "experts.up_proj", "experts.down_proj")], ["dense", "int4", "dense"])
        self.assertEqual(self.formats(dict(AWQ, modules_to_not_convert=["gate"]), config=MIXTRAL)["experts.gate_proj"], "int4")
        found = self.formats(compressed((["Linear"], ints(4)), ignore=[r"re:.*mlp\.experts.*up_proj"]), config=MIXTRAL)
        self.assertEqual([found["experts.gate_proj"], found["experts.up_proj"]], ["int4", "dense"])
        found = self.formats(dict(GPTQ, modules_in_block_to_quantize=[["block_sparse_moe.gate"]]), config=MIXTRAL)
        self.assertEqual([found["router"], found["experts.up_proj"]], ["int4", "dense"])
        for prefix in ("language_model.model", "model.language_model"):
            found = self.formats(compressed((["Linear"], ints(4)), ignore=[name.replace("model", prefix) for name in DOWN]), config=LLAVA)
            self.assertEqual([found["down_proj"], found["up_proj"]], ["dense", "int4"])

    def test_side_files(self):
        modelopt = {"quantization": {"quant_algo": "FP8", "exclude_modules": ["lm_head"]}}
        for name, content, weights in [
            ("hf_quant_config.json", modelopt, "f8e4m3"),
            ("hf_quant_config.json", json.dumps(modelopt).encode("utf-16"), "f8e4m3"),
            ("quantize_config.json", {"bits": 8, "group_size": -1}, "int8"),
            ("quant_config.json", {"w_bit": 4, "q_group_size": 64, "zero_point": True}, "int4"),
        ]:
            self.assertEqual(self.formats(files={name: content})["up_proj"], weights)

    def test_other_formats_are_refused_by_name(self):
        for words, quantization in [
            ("'NVFP4'", dict(quant_algo="NVFP4")),
            ("'MXFP8'", dict(quant_method="modelopt", quant_algo="MXFP8")),
            ("'mxfp8'", dict(quant_method="mxfp8")),
            ("MXFP8 ('mx_fp')", dict(AUTOROUND, data_type="mx_fp", bits=8, group_size=32)),
            ("NVFP4", compressed((["Linear"], dict(type="float", num_bits=4, group_size=16)))),
            ("MXFP8", compressed((["Linear"], dict(type="float", num_bits=8, group_size=32)))),
            ("NF4", dict(quant_method="bitsandbytes", load_in_4bit=True)),
            ("3-bit", dict(GPTQ, dynamic={".*down": {"bits": 3}})),
            ("'bits' must be a number", dict(GPTQ, bits="4")),
            ("no regular expression", dict(GPTQ, dynamic={"(": {}})),
        ]:
            self.refused(words, quantization)
        self.refused("'mlx'", {"bits": 4}, config=dict(LLAMA, quantization={"bits": 4}))

    def test_a_gpu_holds_whole_groups(self):
        two = ["--tp", "2"]
        self.refused("192 inputs, which cuts the groups of 128", AWQ, flags=two)
        self.refused("reordered groups", dict(GPTQ, group_size=64, desc_act=True), flags=two)
        self.assertEqual(self.read(dict(AWQ, group_size=64), flags=two)[0]["down_proj"]["k"], 192)

    def test_8_bit_activations(self):
        def scheme(weights, **inputs):
            found = compressed((["Linear"], weights))
            found["config_groups"]["group_0"]["input_activations"] = dict(num_bits=8, strategy="token", dynamic=True) | inputs
            return found

        for quantization, weights in [
            (scheme(dict(num_bits=8, strategy="channel")), "int8"),
            (scheme(ints(4)), "int4"),
            (scheme(ints(8), strategy="tensor", dynamic=False), "int8"),
            (dict(AUTOROUND, act_bits=8, act_group_size=-1), "int4"),
        ]:
            with self.subTest(quantization):
                found, _ = self.read(quantization, config=MIXTRAL)
                for name in ("k_proj", "experts.up_proj"):
                    self.assertEqual([found[name][key] for key in ("dtype", "out", "weights")], ["i8", "f16", weights])
                # Layers with one input share its quantization.
                shapes = {name: each["shape"] for name, each in found.items() if each["kernel"] == "quantize"}
                self.assertEqual(shapes, {
                    "q_proj_quantize": ["1..8192", 256], "o_proj_quantize": ["1..8192", 256],
                    "experts.gate_proj_quantize": ["2..16384", 256], "experts.down_proj_quantize": ["2..16384", 384],
                })
        for quantization in [
            scheme(ints(8), symmetric=False), scheme(ints(4), num_bits=4), scheme(ints(4), type="float"),
            scheme(ints(4), strategy="group", group_size=128), scheme(dict(type="float")), scheme(ints(4) | dict(group_size=16)),
        ]:
            with self.subTest(quantization):
                found, notes = self.read(quantization)
                self.assertEqual({each["dtype"] for name, each in found.items() if name != "rope_angles"}, {"f16"})
                self.assertIn("in 16 bits", notes)

    def test_an_8_bit_cache(self):
        narrow = dict(FP8, kv_cache_scheme=dict(type="float", num_bits=8))
        for quantization, flags, types in [
            (narrow, [], [None, "f8E4M3FN"]),
            (dict(quant_algo="FP8", kv_cache_quant_algo="FP8"), ["--context", "1..99"], ["f8E4M3FN"] * 2),
            (narrow, ["--kv-dtype", "f16"], [None, None]),
            (None, ["--kv-dtype", "f8e5m2", "--batch", "4"], ["f8E5M2"] * 2),
        ]:
            with self.subTest(flags):
                found, notes = self.read(quantization, flags=flags)
                self.assertEqual([found[name].get("kv_dtype") for name in ("attention", "decode_attention")], types)
                self.assertEqual("passed over: rounding the new keys" in notes, any(types))
        self.assertEqual(found["v_cache"]["dtype"], "i8")
        self.refused("'kv_dtype'", flags=["--kv-dtype", "bf16"])

    def test_a_server_joins_only_layers_that_are_alike(self):
        def pitches(*args, **options):
            found, notes = self.read(*args, **options, flags=["--page-size", "16"])
            views = {name: each.get("strides", {}).get("X", [0])[0] for name, each in found.items()}
            return [views.get(name) for name in ("q_rope", "k_rope", "k_cache", "v_cache", "gate")], notes

        self.assertEqual(pitches(GPTQ)[0], [768, 768, 0, 768, 768])
        self.assertEqual(pitches(config=dict(LLAMA, model_type="phi3"))[0], [768, 768, 0, 768, 768])
        self.assertEqual(pitches(config=dict(LLAMA, model_type="qwen3", num_key_value_heads=1, hidden_act="gelu"))[0], [0, 0, 0, 512, None])
        found, notes = pitches(dict(FP8, modules_to_not_convert=["k_proj"]))
        self.assertEqual(found, [0, 0, 0, 0, 768])
        self.assertIn("stay apart where they differ in format", notes)
        found, notes = pitches(config=dict(LLAMA, head_dim=40, intermediate_size=48))
        self.assertEqual(found, [0, 0, 0, 0, None])
        self.assertRegex(notes, "(?s)stay apart where one would not start at.*a dense pool of its own")

    def test_headers_say_how_a_layer_is_stored(self):
        for down, keys in [
            (dict(qweight=("I32", [96, 256]), scales=("F16", [6, 256])), dict(weights="int8", group_size=64, transpose_b=None)),
            (dict(qweight=("I32", [384, 32]), scales=("F16", [3, 256])), dict(weights="int4", group_size=128, zero_points=True)),
            (dict(weight_packed=("I32", [256, 48]), weight_scale=("F16", [256, 12])), dict(weights="int4", group_size=32, zero_points=None)),
            (dict(weight=("F8_E4M3", [256, 384]), weight_scale_inv=("F32", [2, 3])), dict(weights="f8e4m3", group_size=128)),
            (dict(weight=("F8_E5M2", [256, 384]), weight_scale=("F32", [])), dict(weights="f8e5m2", group_size=None)),
            (dict(weight=("I8", [256, 384]), SCB=("F32", [256])), dict(weights="int8", transpose_b=True)),
            (dict(weight_packed=("U8", [256, 192]), weight_scale=("U8", [256, 12])), dict(weights="mxfp4")),
        ]:
            for quantization in (None, dict(AWQ, zero_point="qweight" in down)):
                with self.subTest(down, quantization=quantization):
                    found, _ = self.read(quantization, stored(down=down))
                    self.assertEqual({key: found["down_proj"].get(key) for key in keys}, keys)
                    self.assertEqual([found[name]["kernel"] for name in ("down_proj_2", "up_proj")], ["matmul"] * 2)
        self.refused("NVFP4", files=stored(down=dict(weight=("U8", [256, 192]), weight_scale=("F8_E4M3", [256, 24]))))
        self.refused("MXFP8", FP8, stored(down=dict(weight=("F8_E4M3", [256, 384]), weight_scale=("U8", [256, 12]))))
        self.refused(f"{DOWN[0]}: the checkpoint stores it as 'F16' of 256 x 512", files=stored(down=dict(weight=("F16", [256, 512]))))

    def test_the_index_says_which_layers_are_quantized(self):
        files = indexed(down=dict(qweight=0, scales=0))
        found = self.formats(dict(AWQ, modules_to_not_convert=["down_proj"]), files)
        self.assertEqual([found[name] for name in ("down_proj", "down_proj_2", "up_proj")], ["int4", "dense", "dense"])
        self.refused("the index shows it quantized", files=files)

    def test_the_checkpoint_says_which_layers_exist(self):
        for form in (stored, indexed):
            found, notes = self.read(files=form(without="lm_head", more={"model.layers.1.self_attn.q_norm.weight": ("F16", [128])}))
            self.assertNotIn("lm_head", found)
            self.assertRegex(notes, r"(?s)lacks .*'lm_head'.*passed over: the checkpoint's 'model.layers.\*.self_attn.q_norm'")
            self.assertIn("lm_head", self.read(files=form(without="lm_head"), config=dict(LLAMA, tie_word_embeddings=True))[0])
            self.assertIn("lacks these, so they have no problem: 'layers.1'", self.read(files=form(without="layers.1."))[1])
            found, notes = self.read(files=form(more={f"{name}.bias": ("F16", [256]) for name in DOWN}))
            self.assertEqual(found["down_proj"]["epilogue"], ["bias"])
        self.assertEqual(self.read(files=stored(), config=dict(LLAMA, dtype=None))[0]["lm_head"]["dtype"], "bf16")

    def test_a_part_of_a_checkpoint_hides_nothing(self):
        whole = self.read()[0]
        for files in [
            {"model.safetensors": b"version https://git-lfs.github.com/spec/v1\n"},
            {"model-00001-of-00002.safetensors": header(tensors(without="layers.1."))},
            {"model.safetensors": header({"tok_embeddings.weight": ("F16", [500, 256])})},
        ]:
            found, notes = self.read(files=files)
            self.assertEqual(found, whole)
            self.assertIn("the config alone", notes)

    def test_each_key_is_known_or_named(self):
        quiet = dict(LLAMA, bos_token_id=1, attention_dropout=0.1, sliding_window=None, rope_scaling={"type": "linear", "factor": 2})
        self.assertEqual(self.read(config=quiet)[1], "")
        for words, changes in [
            ("'qk_clip'", dict(qk_clip=8)),
            ("'sliding_window'", dict(sliding_window=64)),
            ("'rope_scaling.partial_rotary_factor'", dict(rope_scaling={"partial_rotary_factor": 0.5})),
            ("'rope_parameters.full_attention.twist'", dict(rope_parameters={"full_attention": {"twist": 2}})),
            ("'auto_map'", dict(auto_map={"AutoModel": "own.Model"})),
            ("none of Transformers' classes", dict(architectures=["LlamaBidirectionalModel"])),
            ("passed over: the head of 'LlamaForReward'", dict(architectures=["LlamaForReward"])),
        ]:
            self.assertIn(words, self.read(config=LLAMA | changes)[1])
        self.assertRegex(self.read(dict(GPTQ, rotation="hadamard", kv_cache_scheme={"num_bits": 8}))[1], "(?s)'rotation'.*'kv_cache_scheme'")

    def test_a_wrappers_keys_are_not_its_language_models(self):
        found, notes = self.read(config=dict(model_type="llava", hidden_size=64, text_config={"vocab_size": 5000}))
        self.assertEqual([found["lm_head"][key] for key in "mnk"], ["1..2048", 5000, 4096])
        self.assertIn("'hidden_size'", notes)

    def test_a_wrapper_with_its_own_code_has_the_inner_models_head(self):
        config = dict(model_type="own_chat", architectures=["OwnChatModel"], auto_map={"AutoModel": "x"}, llm_config=LLAMA)
        self.assertIn("lm_head", self.read(config=config)[0])

    def test_a_guess_is_called_one(self):
        for words, quantization in [
            ("without 'weight_block_size'", FP8),
            ("the head is taken to be dense", dict(FP8, ignored_layers=["o_proj"])),
            ("begin or end with an entry", dict(FP8, ignored_layers=["model.layers.0.self"])),
            ("with 'dequantize'", dict(FP8, dequantize=True)),
            ("the routers are taken to be dense", compressed((["Linear"], ints(4)))),
            ("the 'format' is dense", dict(compressed((["Linear"], ints(4))), format="dense")),
            ("quantizes its activations", dict(AUTOROUND, act_bits=8)),
            ("by 'g_idx'", dict(GPTQ, desc_act=True)),
        ]:
            self.assertIn(words, self.read(quantization, config=MIXTRAL)[1])

    def test_robertas_positions_start_after_its_padding(self):
        self.assertEqual(self.read(config=dict(model_type="roberta", max_position_embeddings=66))[0]["query"]["m"], "1..64")

    def test_limits(self):
        huge = 95 << 20
        self.refused("limit of 16 MiB", files={"config.json": huge})
        self.refused("hf_quant_config.json: it is larger than the limit of 16 MiB", files={"hf_quant_config.json": huge})
        self.refused("limit of 64 MiB", files={"model.safetensors.index.json": huge})
        self.refused("limit of 64 MiB", files={"model.safetensors": struct.pack("<Q", 65 << 20) + bytes(65 << 20)})
        self.refused("cut short", files={"model.safetensors": header(tensors())[:100]})
        self.refused("more values than the limit", config=dict(LLAMA, filler=[0] * 10**6))
        self.refused("nested too deeply", files={"config.json": b"[" * 10**5})
        self.refused("limit of 1024 layers", config=dict(LLAMA, num_hidden_layers=10**9))
        self.refused("too long to match", dict(GPTQ, dynamic={r"(.*)*(.*)*(.*)*\d{5}": {}}))


unittest.main()
