"""Compares `xetune extract` with tiny models that Transformers builds from the same configs.

The first argument is docs/models.md, whose table lists the architectures.
"""

import collections
import dataclasses
import importlib
import json
import pathlib
import re
import subprocess
import sys
import tempfile
import unittest

import torch
import transformers
from observe import TOKENS, observe, rounded

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
torch.set_num_threads(1)

TABLE = re.search(r"\| `model_type` \|.*?\n\n", pathlib.Path(sys.argv.pop(1)).read_text(), re.S)[0]
TYPES = re.findall(r"`([\w-]+)`", TABLE)[1:]
# These bring their own code, so Transformers has only their language model.
BORROWED = {"phi3_v": "phi3", "phi4mm": "phi3"}

# No two sizes are alike, and none is a default. A model takes those that its config class has.
TINY = dict(
    vocab_size=72, hidden_size=64, intermediate_size=80, num_hidden_layers=4, num_attention_heads=4,
    num_key_value_heads=2, head_dim=32, max_position_embeddings=40, type_vocab_size=3, pad_token_id=1,
    rms_norm_eps=3e-4, layer_norm_eps=2e-7, sliding_window=6, max_window_layers=2, query_pre_attn_scalar=20,
    attn_logit_softcapping=9.0, final_logit_softcapping=7.0, num_experts=6, num_local_experts=6, n_routed_experts=6,
    num_experts_per_tok=3, top_k_experts=3, moe_intermediate_size=24, shared_expert_intermediate_size=56,
    intermediate_size_mlp=88, n_shared_experts=2, n_group=1, topk_group=1, first_k_dense_replace=1,
    attention_multiplier=0.3, embedding_multiplier=5.0, logits_scaling=3.0, cross_attention_layers=[1],
    hidden_size_per_layer_input=8, vocab_size_per_layer_input=96, linear_key_head_dim=8, linear_value_head_dim=12,
    linear_num_key_heads=2, linear_num_value_heads=6, q_lora_rank=20, kv_lora_rank=28, qk_rope_head_dim=8,
    qk_nope_head_dim=16, v_head_dim=12, shared_intermediate_size=104, mamba_n_heads=8, mamba_d_state=10, mamba_n_groups=2,
    mamba_chunk_size=4,
)
TOWER = dict(
    num_hidden_layers=1, depth=1, num_blocks=1, num_global_layers=1, hidden_size=32, embed_dim=32, intermediate_size=32,
    num_attention_heads=2, num_key_value_heads=2, num_heads=2, attention_heads=2, image_size=28, patch_size=14,
    vision_output_dim=32, projector_input_dim=32, projector_output_dim=32, out_hidden_size=64, position_embedding_size=4,
    nemo_conv_channels=8, ext_pw_out_channel=32, depthwise_separable_out_channel=32, deepstack_visual_indexes=[0],
)
SECTIONS = {"rope_scaling": {"rope_type": "default", "mrope_section": [2, 3, 3]}}
NEEDED = {
    "qwen2_vl_text": SECTIONS,
    "qwen2_5_vl_text": SECTIONS,
    "granitemoehybrid": {"layer_types": ["mamba", "attention"] * 2},
    "deepseek_v2": {"num_key_value_heads": 4},
    "deepseek_v3": {"num_key_value_heads": 4},
    "gemma4_text": {"global_head_dim": 48},
    "gemma3_text": {"sliding_window_pattern": 3},
}
MIXED = ["sliding_attention", "full_attention", "full_attention", "sliding_attention"]
# Beyond these, each flag of each config class is flipped.
VARIANTS = [
    ("llama", {"is_causal": False, "hidden_act": "relu2", "head_dim": None, "num_key_value_heads": None}),
    ("mistral", {"is_causal": False}),
    ("mistral", {"sliding_window": None, "hidden_act": "gelu_fast"}),
    ("mistral", {"layer_types": MIXED}),
    ("qwen2", {"use_sliding_window": True, "layer_types": MIXED, "head_dim": 8}),
    ("qwen2_moe", {"decoder_sparse_step": 2, "mlp_only_layers": [0, 3, 3, 9]}),
    ("qwen3_moe", {"num_experts": 0}),
    ("qwen3_next", {"full_attention_interval": 2, "partial_rotary_factor": 0.5, "mlp_only_layers": [1]}),
    ("gemma", {"hidden_act": "gelu"}),
    ("gemma2", {"attn_logit_softcapping": None, "final_logit_softcapping": None, "layer_types": MIXED}),
    ("gemma3_text", {"use_bidirectional_attention": True, "sliding_window": 7, "hidden_activation": "relu"}),
    ("gemma4_text", {"use_bidirectional_attention": "all", "hidden_size_per_layer_input": 0}),
    ("gemma4_text", {"num_kv_shared_layers": 2, "use_double_wide_mlp": True, "layer_types": MIXED[:2] * 2}),
    ("gemma4_text", {"attention_k_eq_v": True, "num_global_key_value_heads": 1, "global_head_dim": 512}),
    ("gemma4_text", {"per_layer_config": {"3": {"head_dim": 16}}}),
    ("phi", {"rope_parameters": {"rope_type": "default", "partial_rotary_factor": 0.25}}),
    ("phi3", {"partial_rotary_factor": 0.75, "hidden_act": "gelu"}),
    ("llama4_text", {"attention_chunk_size": 5, "interleave_moe_layer_step": 2}),
    ("llama4_text", {"no_rope_layers": [0, 1, 0, 1], "moe_layers": [2]}),
    ("deepseek_v3", {"q_lora_rank": None}),
    ("granitemoehybrid", {"position_embedding_type": "rope", "num_local_experts": 0}),
    ("roberta", {"hidden_act": "relu"}),
    ("bert", {"is_decoder": True, "add_cross_attention": True}),
]
# For each kind of fact that may have no problem, the words that must then be passed over.
EXCUSES = {
    "attention": r"attention (with its|over|and)",
    "rope": "RoPE, which",
    "activation": "the activation",
    "residual": "each layer's branches",
    "embeddings are changed": "the embeddings",
    "logits are changed": "the logits",
}


def fields_of(kind):
    return {each.name: each.default for each in dataclasses.fields(transformers.CONFIG_MAPPING[kind])}


def inner_type(kind):
    return transformers.CONFIG_MAPPING[kind]().get_text_config().model_type


def tiny(kind, **changes):
    fields = fields_of(kind)
    config = {"model_type": kind, "dtype": "float16", "id2label": dict(zip("01234", "abcde"))}
    for part in {"vision_config", "audio_config"} & set(fields):
        own = getattr(transformers.CONFIG_MAPPING[kind](), part)
        if own is not None:
            config[part] = {"model_type": own.model_type, **{k: v for k, v in TOWER.items() if hasattr(own, k)}}
    if "text_config" in fields:
        text = tiny(inner_type(kind), **changes)
        return {**config, "text_config": {k: v for k, v in text.items() if k not in ("dtype", "id2label")}}
    return {**config, **{k: v for k, v in TINY.items() if k in fields}, **NEEDED.get(kind, {}), **changes}


def config_for(kind, model_class, **changes):
    labels = {"id2label": None} if model_class.__name__.endswith("QuestionAnswering") else {}
    return {**tiny(kind, **changes), **labels, "architectures": [model_class.__name__]}


def classes_of(kind):
    """Those that take this config, with the one that predicts tokens first."""
    own = transformers.CONFIG_MAPPING[kind]
    source = importlib.import_module(own.__module__.replace("configuration_", "modeling_"))
    found = [getattr(source, name) for name in source.__all__ if re.search("For|(?<!PreTrained)Model$", name)]
    found = [each for each in found if each.config_class is own]
    return sorted(found, key=lambda each: not re.search("ForCausalLM|Conditional|Masked", each.__name__))


def build(config, kind):
    with tempfile.TemporaryDirectory() as folder:
        pathlib.Path(folder, "config.json").write_text(json.dumps(config))
        loaded = transformers.AutoConfig.from_pretrained(folder)
    if type(loaded) is not kind.config_class:
        kind = transformers.MODEL_FOR_CAUSAL_LM_MAPPING[type(loaded)]
    model = kind(loaded).float().eval()
    # The prediction is moved off zero, where a cap or a scale would not show.
    for name, weights in model.named_parameters():
        if "lm_head" in name or "embed_tokens" in name:
            torch.nn.init.normal_(weights)
    return model


def extract(source, tokens=TOKENS, flags=()):
    is_config = isinstance(source, dict)
    command = ["xetune", "extract", "-" if is_config else source, "--json", "--tokens", str(tokens), *flags]
    done = subprocess.run(command, input=json.dumps(source) if is_config else "", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def facts_in(line):
    """What one call of a problem computes, by the definitions in the families' pages."""
    p = collections.defaultdict(int, line["problem"])
    steps = p["epilogue"] or []
    yield from (("activation", step) for step in steps if step not in ("bias", "add", "mul"))
    if p["kernel"] == "matmul":
        yield "linear", p["m"], p["n"], p["k"], "bias" in steps
    elif p["kernel"] == "grouped_matmul":
        halves = 2 if line["name"].endswith("gate_up_proj") else 1
        yield from [("experts", p["groups"], p["m"], p["n"] // halves, p["k"], "bias" in steps)] * halves
    elif p["kernel"] == "elementwise" and p["dtype"] == "f32":
        pass  # RoPE's angles, which tests/python checks by launching them.
    elif p["kernel"] == "elementwise":
        yield "activation", p["op"].removesuffix("_mul")
    elif p["kernel"] == "gather":
        yield "gather", p["rows"], p["cols"]
    elif p["kernel"] == "rope":
        yield "rope", p["heads"] or 1, p["rotary_dim"] or p["head_dim"], bool(p["interleaved"])
    elif p["kernel"] == "attention":
        window, places = p["window"] or TOKENS, range(TOKENS)
        seen = tuple("".join(".x"[abs(i - j) < window and (j <= i or not p["causal"])] for j in places) for i in places)
        sizes = (p["heads"], p["kv_heads"] or p["heads"], p["head_dim"], p["head_dim"])
        yield "attention", *sizes, rounded(p["scale"] or p["head_dim"] ** -0.5), p["softcap"], bool(p["sinks"]), seen
    else:
        *rows, length = p["shape"]
        yield "norm", p["kernel"], torch.Size(rows).numel(), length, rounded(p["epsilon"] or 1e-5), p["gamma_offset"]
        yield from [("residual",)] * p["residual"]


def facts_of(lines):
    return collections.Counter(fact for line in lines for fact in list(facts_in(line)) * line["weight"])


def differences(theirs, lines, notes):
    ours = facts_of(lines)
    passed_over = "\n".join(line for line in notes.splitlines() if "passed over" in line)
    missing = {
        fact: count
        for fact, count in (theirs - ours).items()
        if not (fact[0] in EXCUSES and re.search(EXCUSES[fact[0]], passed_over))
    }
    return {name: found for name, found in [("missing", missing), ("wrong", dict(ours - theirs))] if found}


class Architectures(unittest.TestCase):
    maxDiff = None

    def compare(self, kind, model_class, **changes):
        with self.subTest(kind, model=model_class.__name__, **changes):
            config = config_for(BORROWED.get(kind, kind), model_class, **changes)
            found = extract({**config, "model_type": kind})
            self.assertEqual(differences(observe(build(config, model_class)), *found), {})

    def test_the_docs_list_all_that_is_read(self):
        refusal = subprocess.run(["xetune", "extract", "-"], input='{"model_type": "x"}', capture_output=True, text=True)
        known = re.search(r"known ones are (.*?)\. ", refusal.stderr)[1].split(", ")
        self.assertEqual(set(known), {each if each in BORROWED else inner_type(each) for each in TYPES})

    def test_each_head(self):
        for kind in TYPES:
            for model_class in classes_of(BORROWED.get(kind, kind)):
                self.compare(kind, model_class)

    def test_each_flag(self):
        for kind in {inner_type(each) for each in TYPES if each not in BORROWED}:
            for name, default in fields_of(kind).items():
                is_common = hasattr(transformers.PreTrainedConfig, name) or name in ("use_cache", "tie_word_embeddings")
                if isinstance(default, bool) and not is_common and name not in ("output_router_logits", "add_cross_attention"):
                    self.compare(kind, classes_of(kind)[0], **{name: not default})

    def test_other_keys(self):
        for kind, changes in VARIANTS:
            self.compare(kind, classes_of(kind)[0], **changes)

    def test_defaults(self):
        """A config that spells out Transformers' defaults is one that leaves them out, and all its keys are known."""
        for kind in sorted({inner_type(each) for each in TYPES if each not in BORROWED}):
            with self.subTest(kind):
                # These two cannot run on their defaults alone.
                given = {"glm4_moe": {"head_dim": 128}, "deepseek_v2": {"num_experts_per_tok": 2}}.get(kind, {})
                spelled = json.loads(transformers.CONFIG_MAPPING[kind](**given).to_json_string(use_diff=False))
                self.assertEqual(extract(spelled, "1..9000"), extract({"model_type": kind, **given}, "1..9000"))

    def test_saved_checkpoints(self):
        """Each layer is found under the name, and in the shape, that Transformers saves it with."""
        for kind in set(TYPES) - set(BORROWED):
            classes = classes_of(kind)
            for model_class in classes if kind in ("llama", "bert", "roberta") else classes[:1]:
                with self.subTest(kind, model=model_class.__name__), tempfile.TemporaryDirectory() as folder:
                    config = config_for(kind, model_class)
                    build(config, model_class).half().save_pretrained(folder, max_shard_size="200KB")
                    lines, notes = extract(folder)
                    # Transformers saves these experts one by one, and their makers save them together.
                    view = facts_of if kind.startswith("qwen3_5_moe") else list
                    self.assertEqual(view(lines), view(extract(config)[0]))
                    self.assertNotRegex(notes, "lacks|against its config|config alone")
                    if kind in ("llama", "mixtral", "gemma2", "phi", "bert", "roberta"):
                        self.assertNotIn("the checkpoint's", notes)

    def test_a_server_has_the_same_weights_and_attention(self):
        def summary(lines):
            counts = collections.Counter()
            for line in lines:
                p = collections.defaultdict(int, line["problem"])
                if p["kernel"].endswith("matmul"):
                    counts[p["groups"], p["k"], "bias" in (p["epilogue"] or [])] += p["n"] * line["weight"]
                elif p["kernel"] in ("attention", "rope"):
                    counts[p["kernel"], p["seq"] == 1, p["heads"], p["head_dim"], p["window"], p["sinks"]] += line["weight"]
            return counts

        for kind in sorted({inner_type(each) for each in TYPES if each not in BORROWED and "bert" not in each}):
            with self.subTest(kind):
                config = config_for(kind, classes_of(kind)[0]) | {"architectures": None}
                plain, served = (extract(config, f"1..{TOKENS}", flags)[0] for flags in ([], ["--batch", "1..3"]))
                self.assertEqual(summary(served), summary(plain))

    def test_a_broken_reader_is_caught(self):
        def ignoring(key):
            return lambda config: extract({k: v for k, v in config.items() if k != key})

        def forgetting(key):
            def read(config):
                lines, notes = extract(config)
                return [{**line, "problem": {**line["problem"], key: 0}} for line in lines], notes

            return read

        def silent(config):
            return extract(config)[0], ""

        keys = "head_dim rms_norm_eps sliding_window attention_bias query_pre_attn_scalar hidden_activation"
        for kind, changes, readers in [
            ("gemma2", {"attention_bias": True, "hidden_activation": "gelu"}, [*map(ignoring, keys.split()), silent]),
            ("gemma2", {}, map(forgetting, ["gamma_offset", "causal", "softcap", "residual", "epilogue"])),
            ("gemma3_text", {"use_bidirectional_attention": True}, [ignoring("use_bidirectional_attention")]),
            ("bert", {}, [ignoring("architectures"), ignoring("layer_norm_eps")]),
            ("glm", {}, map(forgetting, ["interleaved", "rotary_dim"])),
            ("mixtral", {}, [ignoring("num_experts_per_tok")]),
            ("gpt_oss", {}, [silent]),
        ]:
            model_class = classes_of(kind)[0]
            config = config_for(kind, model_class, **changes)
            theirs = observe(build(config, model_class))
            self.assertEqual(differences(theirs, *extract(config)), {})
            for number, read in enumerate(readers):
                with self.subTest(kind, number=number):
                    self.assertTrue(differences(theirs, *read(config)))


unittest.main()
