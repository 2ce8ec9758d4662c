// Where the elements of a memref lie, through any views and casts of a buffer.
#pragma once

#include "codegen/compiler/passes/Dialects.h"

namespace xetune {

/// Its values are indices, which `of` computes at the builder's position.
struct MemrefView {
  /// Nothing if a shape or a view is of a kind that cannot be followed.
  static std::optional<MemrefView> of(mlir::ImplicitLocOpBuilder &b,
                                      mlir::Value memref);

  /// Of the element at `indices`, or with none, of the first one.
  mlir::Value address(mlir::ImplicitLocOpBuilder &b,
                      mlir::ValueRange indices = {}) const;

  /// The address from which `offset` counts elements.
  mlir::Value base, offset;
  llvm::SmallVector<mlir::Value> sizes, strides;
  int64_t elementBytes;
};

} // namespace xetune
