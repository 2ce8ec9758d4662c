#include "codegen/kernels/Generate.h"

#include "space/Families.h"
#include "space/Ranges.h"

namespace xetune {

#define XETUNE_FAMILY(name)                                                    \
  KernelSource name##Source(const Kernel &kernel, const Point &point);
#include "space/Families.inc"
#undef XETUNE_FAMILY

KernelSource generate(const Kernel &kernel, const Point &point) {
  static const std::map<std::string, decltype(&generate)> generators = {
#define XETUNE_FAMILY(id) {id##Family().name, id##Source},
#include "space/Families.inc"
  };
  KernelSource source = generators.at(kernel.problem.kernel)(kernel, point);
  for (const std::vector<Tensor> &tensors : {kernel.tensors(), source.scratch})
    for (const Tensor &tensor : tensors)
      source.hasLargeTensor |= tensor.byteCount().most > int64_t{UINT32_MAX};
  for (const auto &[name, size] : runTimeSizes(kernel.problem))
    if (!source.findScalar(name))
      source.scalars.push_back(Scalar::of(name, {size, size, name}));
  return source;
}

} // namespace xetune
