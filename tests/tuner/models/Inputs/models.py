"""Writes a config.json for a model of each architecture, and checks that its problems
hold as many parameters as the model's published checkpoint."""

import json
import subprocess

SIZES = "num_hidden_layers hidden_size num_attention_heads num_key_value_heads intermediate_size vocab_size"
TIED = {"tie_word_embeddings": True}
MODELS = {
    "Llama-3.1-8B": (8_030_261_248, "llama", (32, 4096, 32, 8, 14336, 128256), {}),
    "Mistral-7B": (7_241_732_096, "mistral", (32, 4096, 32, 8, 14336, 32000), {"sliding_window": 4096}),
    "Mixtral-8x7B": (46_702_792_704, "mixtral", (32, 4096, 32, 8, 14336, 32000), {"num_local_experts": 8}),
    "Qwen2.5-7B": (7_615_616_512, "qwen2", (28, 3584, 28, 4, 18944, 152064), {}),
    "Qwen1.5-MoE-A2.7B": (
        14_315_784_192,
        "qwen2_moe",
        (24, 2048, 16, 16, 5632, 151936),
        dict(num_experts=60, num_experts_per_tok=4, moe_intermediate_size=1408, shared_expert_intermediate_size=5632),
    ),
    "Qwen3-8B": (8_190_735_360, "qwen3", (36, 4096, 32, 8, 12288, 151936), {}),
    "Qwen3-30B-A3B": (
        30_532_122_624,
        "qwen3_moe",
        (48, 2048, 32, 4, 6144, 151936),
        dict(head_dim=128, num_experts=128, num_experts_per_tok=8, moe_intermediate_size=768),
    ),
    "gemma-2b": (2_506_172_416, "gemma", (18, 2048, 8, 1, 16384, 256000), TIED),
    "gemma-2-9b": (9_241_705_984, "gemma2", (42, 3584, 16, 8, 14336, 256000), TIED),
    "gemma-3-1b": (999_885_952, "gemma3_text", (26, 1152, 4, 1, 6912, 262144), TIED),
    "phi-2": (2_779_683_840, "phi", (32, 2560, 32, 32, 10240, 51200), {"partial_rotary_factor": 0.4}),
    "Phi-3-mini": (3_821_079_552, "phi3", (32, 3072, 32, 32, 8192, 32064), {}),
    "bert-base": (109_482_240, "bert", (12, 768, 12, 12, 3072, 30522), {"type_vocab_size": 2}),
}


def parameters(problem):
    kernel = problem["kernel"]
    if kernel.endswith("matmul"):
        return problem.get("groups", 1) * problem["n"] * (problem["k"] + ("bias" in problem.get("epilogue", [])))
    if kernel.endswith("norm"):
        return problem["shape"][-1] * (2 if kernel == "layernorm" else 1)
    return problem["rows"] * problem["cols"] if kernel == "gather" else 0


for name, (published, kind, sizes, others) in MODELS.items():
    config = {"model_type": kind, "max_position_embeddings": 512 if kind == "bert" else 8192}
    config |= {"torch_dtype": "bfloat16", **dict(zip(SIZES.split(), sizes)), **others}
    with open(f"{name}.json", "w") as file:
        json.dump(config, file, indent=2)
    lines = subprocess.check_output(["xetune", "extract", f"{name}.json", "--json"], text=True).splitlines()
    count = sum(line["weight"] * parameters(line["problem"]) for line in map(json.loads, lines))
    # A tied head is stored once.
    count -= config["hidden_size"] * config["vocab_size"] * config.get("tie_word_embeddings", False)
    assert count == published, (name, count, published)
