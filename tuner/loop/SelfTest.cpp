#include "tuner/loop/SelfTest.h"

#include "tuner/input/RunFile.h"
#include "tuner/loop/Sweep.h"

namespace xetune {

Words selfTestFamilies() {
  Words names;
  for (const Family &family : allFamilies())
    if (family.name != "custom")
      names.push_back(family.name);
  return names;
}

Problem selfTestProblem(const std::string &family, bool large) {
  // Those that memory bounds move 128 MiB or more.
  static const std::map<std::string, std::string> keys = {
      {"matmul", "m: 4096, n: 4096, k: 4096"},
      {"scaled_matmul", "m: 4096, n: 4096, k: 4096"},
      {"attention", "batch: 1, heads: 16, seq: 2048, head_dim: 64"},
      {"softmax", "shape: [8192, 4096]"},
      {"layernorm", "shape: [8192, 4096]"},
      {"elementwise", "op: add, shape: [8192, 4096]"},
      {"gather", "rows: 8192, cols: 4096, count: 8192"},
      {"concat", "inputs: [[8192, 2048], [8192, 2048]], axis: 1"},
      {"pack", "shape: [8192, 4096], inner_dims_pos: [0, 1], "
               "inner_tiles: [32, 32]"},
      {"unpack", "shape: [8192, 4096], inner_dims_pos: [0, 1], "
                 "inner_tiles: [32, 32]"}};
  if (!large || !keys.contains(family))
    return legalCase(family, 0).kernel->problem;
  return parseProblems("{kernel: " + family + ", dtype: f16, " +
                       keys.at(family) + "}")
      .front()
      .problem;
}

double peakTimeUs(const Kernel &kernel) {
  std::vector<Tensor> tensors = kernel.tensors();
  double bytes = 0;
  for (const Tensor &tensor : tensors)
    bytes += double(tensor.bytes());
  return std::max(kernel.operations() * 1e6 /
                      kernel.target.peakOps(byteSize(tensors.front().type)),
                  bytes / (kernel.target.memoryGbPerS * 1e3));
}

} // namespace xetune
