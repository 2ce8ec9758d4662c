"""A part of sycl.sh. It takes the backend's path for XPU tensors with tensors of the host,
which the CPU OpenCL runtime can reach, and a queue of its own for PyTorch's stream."""

import ctypes
import types
from unittest import mock

import torch
import xetune

helper = ctypes.CDLL("./queue.so")
helper.newQueue.restype = ctypes.c_void_p
streams = [types.SimpleNamespace(sycl_queue=helper.newQueue()) for _ in range(2)]
launch = xetune.Module.launch


def launch_and_wait(module, name, queue, *others, **named):
    """PyTorch's ops on the host are not in the queue's order."""
    launch(module, name, queue, *others, **named)
    helper.waitFor(ctypes.c_void_p(queue))


layers = [torch.nn.RMSNorm(64), torch.nn.Linear(64, 32), torch.nn.ReLU()]
model = torch.nn.Sequential(*layers).half().requires_grad_(False)
probe = xetune.backend()
torch.compile(model, backend=probe)(torch.ones(9, 64).half())
xetune.bundle(probe.missing, "model.xtb", target="b580", kernels=1)

backend = xetune.backend("model.xtb")
backend._devices["cpu"] = backend._devices["xpu"]
for stream, tokens in zip(streams, (9, 4)):
    # It is neither dense nor aligned.
    x = torch.randn(tokens, 65).half()[:, 1:]
    with mock.patch("torch.xpu.current_stream", return_value=stream), mock.patch("xetune.Module.launch", launch_and_wait):
        torch.testing.assert_close(torch.compile(model, backend=backend)(x), model(x), atol=0.003, rtol=0.003)
assert backend.launched.total() == 6 and not backend.left
print("6 launches on 2 streams, with PyTorch's results")
