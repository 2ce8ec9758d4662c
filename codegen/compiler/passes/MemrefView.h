// Where the elements of a memref lie, through any views and casts of a buffer.
#pragma once

#include "codegen/compiler/passes/Dialects.h"
#include "codegen/kernels/Index.h"

namespace xetune {

/// `of` computes its values at the builder's position.
struct MemrefView {
  /// Nothing if a shape or a view is of a kind that cannot be followed.
  static std::optional<MemrefView> of(IrBuilder &b, mlir::Value memref);

  /// As an i64, of the element at `indices`, or with none, of the first one.
  mlir::Value address(IrBuilder &b, mlir::ValueRange indices = {}) const;

  /// The address from which `offset` counts elements.
  Index base, offset;
  Position sizes, strides;
  int64_t elementBytes;
};

} // namespace xetune
