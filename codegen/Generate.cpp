#include "codegen/Generate.h"

namespace xetune {

KernelSource generate(const Kernel &kernel, const Point &point) {
  static const std::map<std::string, decltype(&generate)> generators = {
      {"matmul", generateMatmul}};
  return generators.at(kernel.problem.kernel)(kernel, point);
}

} // namespace xetune
