#include "space/Signature.h"

namespace xetune {

Tensor Tensor::of(std::string name, ElementType type, const Extents &extents,
                  Access access) {
  Tensor tensor{.name = std::move(name), .type = type, .access = access};
  for (const Extent &extent : extents)
    tensor.shape.push_back(extent.value);
  if (!std::ranges::all_of(extents, &Extent::isFixed))
    tensor.extents = extents;
  return tensor;
}

Extents Tensor::allExtents() const {
  return extents.empty() ? Extents(shape.begin(), shape.end()) : extents;
}

Extents Tensor::allStrides() const {
  if (!strides.empty())
    return {strides.begin(), strides.end()};
  Extents sizes = stored().allExtents(), dense(sizes.size());
  for (size_t dim = sizes.size(); dim-- > 1;)
    dense[dim - 1] = dense[dim] * sizes[dim];
  return dense;
}

Tensor Tensor::stored() const {
  Extents held = allExtents();
  if (int32_t packing = packingOf(type); packing > 1)
    held[packedAxis] = ceilDiv(held[packedAxis], packing);
  Tensor result = of(name, storageOf(type), held, access);
  result.strides = strides;
  result.isPool = isPool;
  return result;
}

Extent Tensor::byteCount() const {
  Extents sizes = stored().allExtents();
  if (strides.empty())
    return productOf(sizes) * byteSize(type);
  Extent span = 1;
  for (size_t dim = 0; dim < sizes.size(); ++dim)
    span = span + Extent(Extent::Subtract, sizes[dim], 1) * strides[dim];
  return span * byteSize(type);
}

int64_t Tensor::bytes() const {
  if (!strides.empty() || packingOf(type) > 1)
    return byteCount().value;
  return product(shape) * byteSize(type);
}

} // namespace xetune
