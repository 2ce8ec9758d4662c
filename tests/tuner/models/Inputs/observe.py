"""Runs a model of Transformers, and notes what it computes.

A fact is a tuple that names a kind of op with its sizes. Norms, activations and RoPE are
told by what they do to chosen inputs, so nothing here knows one architecture from another.
"""

import collections
import contextlib
import sys
from unittest import mock

import torch
import transformers
from torch.nn import functional
from transformers import masking_utils

TOKENS = 12
ACTIVATIONS = {
    "silu": functional.silu,
    "relu": functional.relu,
    "gelu": functional.gelu,
    "gelu_tanh": lambda x: functional.gelu(x, approximate="tanh"),
}


def rounded(number):
    return float(f"{number:.4g}")


def activation_of(function):
    x = torch.linspace(-4, 4, 33)
    y = function(x)
    return next((name for name, each in ACTIVATIONS.items() if torch.allclose(y, each(x), atol=1e-5)), "another")


def norm_of(module, length):
    """Its kind, its epsilon, and what it adds to its weights."""
    signs = torch.tensor([1.0, -1.0]).repeat(length // 2)[None]

    def run(x, weight):
        weights = {name: torch.full_like(each, weight * (name == "weight")) for name, each in module.named_parameters()}
        return torch.func.functional_call(module, weights, (x,))[0, 0].item()

    offset = round(run(signs, 0)) if list(module.parameters()) else 0
    kind = "rmsnorm" if run(signs.abs(), 1) else "layernorm"
    return kind, rounded((1e-12 / run(1e-12 * signs, 1 - offset)) ** 2), offset


class Observer(torch.overrides.TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.facts, self.is_muted = collections.Counter(), False
        self.last_sum = self.rows = self.product = None

    @contextlib.contextmanager
    def muted(self):
        before, self.is_muted = self.is_muted, True
        yield
        self.is_muted = before

    def note(self, *fact):
        if not self.is_muted:
            self.facts[fact] += 1

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **kwargs or {})
        if self.is_muted:
            return result
        if function is functional.linear:
            n, k = args[1].shape
            self.note("linear", args[0].numel() // k, n, k, len(args) > 2 and args[2] is not None)
            self.product = result
        elif function is functional.embedding:
            self.note("gather", *args[1].shape)
            self.rows = result.clone() if self.rows is None else self.rows
        elif function is torch.Tensor.add and getattr(args[1], "shape", None) == result.shape:
            self.last_sum = result
        return result

    def on_norm(self, module, args, result):
        if self.is_muted:
            return
        x = args[0]
        with self.muted():
            kind, epsilon, offset = norm_of(module, x.shape[-1])
        if not any(fact[0] == "norm" for fact in self.facts) and not torch.equal(x.flatten(), self.rows.flatten()):
            self.note("embeddings are changed")
        self.note("norm", kind, x.numel() // x.shape[-1], x.shape[-1], epsilon, offset)
        if kind == "rmsnorm" and x is self.last_sum:
            self.note("residual")

    def on_activation(self, module, args, result):
        self.note("activation", activation_of(module.forward))

    def watch_experts(self, module, config):
        def forward(*args, inner=module.forward):
            top = getattr(config, "top_k_experts", None) or config.num_experts_per_tok
            groups, hidden = len(module.down_proj), config.hidden_size
            width, has_bias = module.down_proj[0].numel() // hidden, hasattr(module, "down_proj_bias")
            for n, k in [(width, hidden), (width, hidden), (hidden, width)]:
                self.note("experts", groups, top * TOKENS, n, k, has_bias)
            with self.muted():
                name = activation_of(module.act_fn) if hasattr(module, "act_fn") else "another"
                result = inner(*args)
            self.note("activation", name)
            return result

        module.forward = forward

    def rotation(self, inner, count):
        """Wraps a function whose first `count` arguments are rotated."""

        def outer(*args, **kwargs):
            for i, x in enumerate(args[:count]):

                def reached(ones):
                    probe = torch.zeros_like(x)
                    probe[..., ones] = 1
                    y = inner(*args[:i], probe, *args[i + 1 :], **kwargs)
                    return (y[i] if count > 1 else y).flatten(0, -2).ne(0).any(0) & probe.flatten(0, -2)[0].eq(0)

                partner = reached(0).nonzero().item()
                rotary = 2 * (reached(slice(0, None, 2)).sum().item() if partner == 1 else partner)
                self.note("rope", x.numel() // x.shape[-1] // TOKENS, rotary, partner == 1)
            return inner(*args, **kwargs)

        return outer

    def attention(self, module, query, key, value, mask, scaling=None, softcap=None, s_aux=None, is_causal=None, **others):
        # Transformers builds no mask where the flag alone says it.
        if mask is None:
            mask = torch.ones(TOKENS, TOKENS, dtype=torch.bool)
            mask = mask.tril() if (module.is_causal if is_causal is None else is_causal) else mask
        seen = tuple("".join(".x"[each] for each in row) for row in mask.reshape(TOKENS, TOKENS).tolist())
        sizes = (query.shape[1], key.shape[1], query.shape[3], value.shape[3])
        self.note("attention", *sizes, rounded(scaling), softcap or 0, s_aux is not None, seen)
        return query.new_ones(1, TOKENS, query.shape[1], value.shape[3]), None


def observe(model):
    observer = Observer()
    transformers.AttentionInterface.register("observed", observer.attention)
    masking_utils.AttentionMaskInterface.register("observed", masking_utils.sdpa_mask)
    text = model.config.get_text_config()
    text._attn_implementation = "observed"
    activations = tuple({each[0] if isinstance(each, tuple) else each for each in dict(transformers.activations.ACT2CLS).values()})
    with contextlib.ExitStack() as stack:
        for name, module in model.named_modules():
            if type(module).__name__.endswith("Norm"):
                module.register_forward_hook(observer.on_norm)
            elif isinstance(module, activations) and not isinstance(module, torch.nn.Tanh):
                module.register_forward_hook(observer.on_activation)
            elif name.endswith(".experts"):
                observer.watch_experts(module, text)
        for source in {sys.modules[type(each).__module__] for each in model.modules()}:
            for name, function in list(vars(source).items()):
                if name.startswith(("apply_rotary", "apply_multimodal_rotary")):
                    count = 1 if function.__code__.co_varnames[0] == "x" else 2
                    stack.enter_context(mock.patch.object(source, name, observer.rotation(function, count)))
                elif name == "gelu":
                    noted = mock.Mock(side_effect=lambda x, f=function: (observer.note("activation", activation_of(f)), f(x))[1])
                    stack.enter_context(mock.patch.object(source, name, noted))
        tokens = torch.arange(5, 5 + TOKENS)[None]
        with torch.no_grad(), observer:
            result = model(input_ids=tokens[None] if type(model).__name__.endswith("MultipleChoice") else tokens)
    logits = getattr(result, "logits", None)
    if logits is not None and logits.shape == observer.product.shape and not torch.equal(logits, observer.product):
        observer.note("logits are changed")
    return observer.facts
