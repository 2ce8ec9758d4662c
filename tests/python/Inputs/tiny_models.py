"""Tiny models of Transformers with random weights, and a few steps of decoding."""

from collections.abc import Callable
from typing import Any

import torch
import transformers

SIZES = dict(vocab_size=128, hidden_size=64, intermediate_size=128, num_attention_heads=4, num_key_value_heads=2, head_dim=32, num_hidden_layers=1)
TWO_KINDS = dict(num_hidden_layers=2, layer_types=["sliding_attention", "full_attention"], sliding_window=4)
OWN = {
    "llama": {},
    "qwen3_moe": dict(num_experts=4, num_experts_per_tok=2, moe_intermediate_size=32),
    "gemma3_text": dict(TWO_KINDS, query_pre_attn_scalar=24),
    "gpt_oss": dict(TWO_KINDS, num_local_experts=4, num_experts_per_tok=2, intermediate_size=32),
}


def build(model_type: str, dtype: torch.dtype = torch.float16, **keys: Any) -> Any:
    torch.manual_seed(1)
    config = transformers.AutoConfig.for_model(model_type, **{**SIZES, **OWN[model_type], **keys})
    model = transformers.AutoModelForCausalLM.from_config(config, dtype=dtype).eval()
    # As they are initialized, the norms, biases and sinks would make no difference.
    for weight in model.parameters():
        weight.data.normal_(std=0.125 if weight.dim() > 1 else 0.7)
    return model


@torch.no_grad()
def logits(model: Callable[..., Any], prompt: int = 7, decoded: int = 3) -> torch.Tensor:
    """A row for each token of a prompt, and for each that follows it through the cache."""
    tokens = torch.randint(128, (1, prompt + decoded), generator=torch.Generator().manual_seed(2))
    rows, cache = [], None
    for part in tokens.split([prompt] + [1] * decoded, dim=1):
        result = model(part.clone(memory_format=torch.contiguous_format), past_key_values=cache, use_cache=True)
        rows.append(result.logits[0])
        cache = result.past_key_values
    return torch.cat(rows).float()
