#include "codegen/kernels/Generate.h"

#include "space/Families.h"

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
  return generators.at(kernel.problem.kernel)(kernel, point);
}

} // namespace xetune
