// The arguments of a kernel.
#pragma once

#include "space/ElementType.h"
#include "space/Extent.h"

namespace xetune {

enum class Access { Read, Write, ReadWrite };

/// A dense, row-major argument, which is passed as one pointer.
struct Tensor {
  std::string name;
  ElementType type;
  Shape shape;
  Access access = Access::Read;
  /// Neighbours along this axis share a byte, if the type is narrower than one.
  /// The earlier element has the lower bits.
  size_t packedAxis = 0;
  /// Empty unless some of `shape` is known only at run time.
  Extents extents;

  static Tensor of(std::string name, ElementType type, const Extents &extents,
                   Access access = Access::Read) {
    Tensor tensor{.name = std::move(name), .type = type, .access = access};
    for (const Extent &extent : extents)
      tensor.shape.push_back(extent.value);
    if (!std::ranges::all_of(extents, &Extent::isFixed))
      tensor.extents = extents;
    return tensor;
  }
  Extents allExtents() const {
    return extents.empty() ? Extents(shape.begin(), shape.end()) : extents;
  }

  bool isOutput() const { return access != Access::Read; }
  /// The tensor as memory holds it, in elements of whole bytes.
  Tensor stored() const {
    Extents held = allExtents();
    if (int32_t packing = packingOf(type); packing > 1)
      held[packedAxis] = ceilDiv(held[packedAxis], packing);
    return of(name, storageOf(type), held, access);
  }
  Extent byteCount() const {
    return productOf(stored().allExtents()) * byteSize(type);
  }
  int64_t bytes() const {
    return product(packingOf(type) > 1 ? stored().shape : shape) *
           byteSize(type);
  }
};

/// An argument that is passed by value.
struct Scalar {
  std::string name;
  /// As MLIR writes them, such as "f32" and "5.000000e-01".
  std::string type, literal;
  /// The value, as it lies in memory.
  std::string bytes;
  /// For an integer that follows from the sizes of a range; see `Extent`.
  std::string expression;

  /// `type` is "index", or an "i" and a number of bits.
  static Scalar of(std::string name, const Extent &size,
                   std::string type = "i32") {
    size_t width = type == "index" ? 8 : std::stoul(type.substr(1)) / 8;
    return {.name = std::move(name),
            .type = std::move(type),
            .literal = std::to_string(size.value),
            .bytes = {reinterpret_cast<const char *>(&size.value), width},
            .expression = size.expression};
  }
};

/// Tensors and scalars may come in any order, and any tensors may be outputs.
struct Signature {
  std::vector<Tensor> tensors;
  std::vector<Scalar> scalars;
  /// The names of both, as the kernel takes them.
  std::vector<std::string> order;
};

inline const Tensor &named(const std::vector<Tensor> &tensors,
                           std::string_view name) {
  return *std::ranges::find(tensors, name, &Tensor::name);
}

inline std::vector<Tensor> outputsOf(std::vector<Tensor> tensors) {
  std::erase_if(tensors, [](const Tensor &each) { return !each.isOutput(); });
  return tensors;
}

} // namespace xetune
