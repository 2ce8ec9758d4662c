#include "measure/Binding.h"

namespace xetune {

Binding bindArguments(const Signature &signature, const Launch &launch,
                      Buffers &buffers, Buffers &scratch) {
  Binding bound;
  for (const std::string &name : launch.arguments) {
    uint64_t &argument = bound.arguments.emplace_back();
    if (const Scalar *scalar = signature.findScalar(name))
      argument = scalar->bits();
    for (Buffers *list : {&buffers, &scratch})
      for (Buffer &buffer : *list)
        if (const Tensor &tensor = buffer.tensor(); tensor.name == name) {
          const LazyBytes &bytes = buffer.lazyBytes();
          bound.regions.push_back(
              {.data = bytes.data(),
               .bytes = tensor.bytes(),
               .writable = tensor.isOutput(),
               .name = name,
               .lazy = bytes.isComplete() ? nullptr : &bytes});
          argument = reinterpret_cast<uint64_t>(bound.regions.back().data);
        }
  }
  return bound;
}

} // namespace xetune
