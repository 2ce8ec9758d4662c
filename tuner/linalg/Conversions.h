// Ops that bring a tensor into the form that a kernel takes; see `Match`.
#pragma once

#include "tuner/linalg/Match.h"

namespace xetune {

/// Exchanges the two dimensions before the last.
mlir::Value swapHeadsAndTokens(mlir::ImplicitLocOpBuilder &b,
                               mlir::Value tensor);

/// A matrix whose element (i, j) lies `strides` into the tensor. Elements of 4
/// bits are packed into words, eight at a time along `packedAxis`.
Match::Conversion matrixFrom(Shape shape, Shape strides,
                             std::optional<size_t> packedAxis = {});

/// A matrix of one number, whatever tensor it is given.
Match::Conversion matrixOf(Shape shape, mlir::FloatAttr number);

} // namespace xetune
