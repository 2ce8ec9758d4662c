// The arguments of a kernel.
#pragma once

#include "space/ElementType.h"
#include "space/Math.h"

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

  bool isOutput() const { return access != Access::Read; }
  /// The tensor as memory holds it, in elements of whole bytes.
  Tensor stored() const {
    Tensor result{.name = name,
                  .type = storageOf(type),
                  .shape = shape,
                  .access = access};
    if (int32_t packing = packingOf(type); packing > 1)
      result.shape[packedAxis] = ceilDiv(shape[packedAxis], packing);
    return result;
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
};

/// Tensors and scalars may come in any order, and any tensors may be outputs.
struct Signature {
  std::vector<Tensor> tensors;
  std::vector<Scalar> scalars;
  /// The names of both, as the kernel takes them.
  std::vector<std::string> order;
};

inline std::vector<Tensor> outputsOf(std::vector<Tensor> tensors) {
  std::erase_if(tensors, [](const Tensor &each) { return !each.isOutput(); });
  return tensors;
}

} // namespace xetune
