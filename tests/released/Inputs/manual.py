"""The examples of release 0.1.0's manual. Never edit this file to suit a change."""

import xetune

gemm = {"kernel": "matmul", "m": 64, "n": 64, "k": 64}
(result,) = xetune.tune(gemm, target="b580", device="model", budget=3)
print(result["source"], result["time_us"])
assert xetune.lookup(gemm, db="xetune.db", target="b580")["config"] == result["config"]
import torch

mlp = torch.nn.Sequential(torch.nn.Linear(256, 512), torch.nn.ReLU(), torch.nn.Linear(512, 256)).half()
tokens = torch.export.Dim("tokens", max=128)
problems = xetune.torch_problems(mlp, (torch.ones(8, 256).half(),), dynamic_shapes=[{0: tokens}])
print([(each["name"], each["kernel"]) for each in problems])
import numpy

xetune.bundle(problems[0], "mlp.xtb", target="b580", kernels=2)
x, layer = torch.randn(100, 256).half(), mlp[0]
y = xetune.Bundle("mlp.xtb").run("0", {"A": x, "B": layer.weight, "bias": layer.bias}, device="cpu")["C"]
assert numpy.allclose(y, layer(x).detach().numpy(), atol=0.01)
def schedule(request):
    if request["config"]["split_k"] > 1:
        raise ValueError("this schedule has one launch")
    return request["xegpu"]

(result,) = xetune.tune(gemm, compiler=schedule, target="b580", device="model", budget=4)
assert result["compiler"] == "schedule"  and result["verified"]
