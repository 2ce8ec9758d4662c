#include "runtime/Loaded.h"

namespace xetune::runtime {

int64_t within(int64_t value, int64_t low, int64_t high, const char *what) {
  if (value < low || value > high)
    throw InputError(
        cat(what, " is ", value, ", not from ", low, " to ", high));
  return value;
}

Loaded::Loaded(Gpu &gpu, Signature given, const Module &module)
    : signature(std::move(given)) {
  std::vector<std::string> names;
  for (const Launch &launch : signature.launches)
    names.push_back(launch.kernel);
  std::vector<Tensor> buffers = signature.buffers();
  for (const Kernel &kernel : gpu.load(module, names)) {
    const Launch &launch = signature.launches[commands.size()];
    if (kernel.argumentCount != launch.arguments.size())
      throw InputError(cat(launch.kernel, " takes ", kernel.argumentCount,
                           " arguments, and its launch has ",
                           launch.arguments.size()));
    commands.push_back(
        {.kernel = kernel,
         .block = launch.block,
         .arguments = std::vector<Argument>(kernel.argumentCount)});
    for (const std::string &name : launch.arguments)
      sources.emplace_back(signature.findScalar(name),
                           std::ranges::find(buffers, name, &Tensor::name) -
                               buffers.begin());
  }
}

} // namespace xetune::runtime
