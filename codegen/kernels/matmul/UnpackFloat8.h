// The part of WeightDecoder.cpp that attention's 8-bit cache uses too.
#pragma once

#include "codegen/kernels/Tile.h"

namespace xetune {

/// The 8-bit floats in the words of a dpas's transposed B, as f16. They are too
/// small by `float8Factor`.
Tile unpackFloat8(ElementType type, const Tile &words);

constexpr double float8Factor(ElementType type) {
  return type == ElementType::F8E4M3 ? 256 : 1;
}

} // namespace xetune
