"""Usage: models_test.py MODEL_TYPE[:DTYPE][:extract]...

A tiny model gives PyTorch's logits through torch.compile and a bundle, for a prompt and
three decoded tokens. The bundle has what the backend asks for, or what `extract` lists.
"""

import sys
import warnings

import tiny_models
import torch
import xetune


def problems_of(model, from_config):
    if from_config:
        model.config.architectures = [type(model).__name__]
        model.config.save_pretrained("model")
        return xetune.extract("model", tokens="1..16", progress=None)
    probe = xetune.backend()
    tiny_models.logits(torch.compile(model, backend=probe))
    return probe.missing


for case in sys.argv[1:]:
    model_type, *words = case.split(":")
    model = tiny_models.build(model_type, torch.bfloat16 if "bf16" in words else torch.float16)
    xetune.bundle(problems_of(model, "extract" in words), "model.xtb", target="b580", kernels=1)
    torch.compiler.reset()
    backend = xetune.backend("model.xtb", device="cpu")
    with warnings.catch_warnings(record=True) as caught:
        ours = tiny_models.logits(torch.compile(model, backend=backend))
    torch.compiler.reset()
    assert "left these ops to PyTorch: " in str(caught[0].message)

    # Rounding is what parts PyTorch's own 16-bit logits from those of float32.
    theirs, exact = tiny_models.logits(model), tiny_models.logits(model.float())
    error, rounding = ((each - exact).abs().max() for each in (ours, theirs))
    print(f"{case}: {backend.launched.total()} launches; off by {error:.4f}, and PyTorch by {rounding:.4f}, of {exact.abs().max():.1f}")
    assert error <= 2 * rounding and not ours.equal(theirs)

    heavy = ("linear", "mm", "matmul", "attention", "embedding", "norm", "rsqrt", "rope", "neg", "silu", "gelu")
    left = [each for each in backend.left if each[0].removesuffix("_fallback").endswith(heavy)]
    assert not left, left
    assert "extract" in words or not backend.missing
