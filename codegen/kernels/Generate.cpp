#include "codegen/kernels/Generate.h"

#include "space/Ranges.h"

namespace xetune {

KernelSource attentionSource(const Kernel &, const Point &);
KernelSource customSource(const Kernel &, const Point &);
KernelSource layernormSource(const Kernel &, const Point &);
KernelSource matmulSource(const Kernel &, const Point &);
KernelSource quantizeSource(const Kernel &, const Point &);
KernelSource rmsnormSource(const Kernel &, const Point &);
KernelSource softmaxSource(const Kernel &, const Point &);
KernelSource tiledSource(const Kernel &, const Point &);

KernelSource generate(const Kernel &kernel, const Point &point) {
  static const std::map<std::string, decltype(&generate)> writers = {
      {"attention", attentionSource},
      {"concat", tiledSource},
      {"conv2d", matmulSource},
      {"custom", customSource},
      {"elementwise", tiledSource},
      {"gather", tiledSource},
      {"grouped_matmul", matmulSource},
      {"layernorm", layernormSource},
      {"matmul", matmulSource},
      {"pack", tiledSource},
      {"quantize", quantizeSource},
      {"rmsnorm", rmsnormSource},
      {"rope", tiledSource},
      {"scaled_matmul", matmulSource},
      {"scatter", tiledSource},
      {"softmax", softmaxSource},
      {"unpack", tiledSource},
  };
  KernelSource source = writers.at(kernel.problem.kernel)(kernel, point);
  source.signature.tensors = kernel.tensors();
  for (const auto &[name, size] : runTimeSizes(kernel.problem))
    if (!source.signature.findScalar(name))
      source.signature.scalars.push_back(
          Scalar::of(name, {size, kernel.problem.ranges.at(name).high, name}));
  return source;
}

} // namespace xetune
