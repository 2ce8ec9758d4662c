// Reading and rebuilding the 2D tensor descriptors of block accesses.
#pragma once

#include "codegen/compiler/passes/Dialects.h"
#include "codegen/kernels/Index.h"

namespace xetune {

/// Marks a gpu.module whose kernels may be launched with any sizes. In any
/// other, the author answers for a width or a pitch that is not a constant.
constexpr llvm::StringLiteral kAnySizesAttribute = "xetune.any_sizes";

/// A descriptor of a matrix.
struct Descriptor {
  static std::optional<Descriptor> of(mlir::Value descriptor);

  /// A memref, or an address as i64.
  mlir::Value source;
  mlir::Type elementType;
  mlir::OpFoldResult rows, columns, rowStride, columnStride;
  /// Whether the author answers for its width and its pitch.
  bool isVouchedFor = false;

  int64_t bits() const { return elementType.getIntOrFloatBitWidth(); }
  Descriptor transposed() const {
    return {.source = source,
            .elementType = elementType,
            .rows = columns,
            .columns = rows,
            .rowStride = columnStride,
            .columnStride = rowStride,
            .isVouchedFor = isVouchedFor};
  }
  /// Whether block I/O on this matrix is defined. A number of rows that is not
  /// a constant is taken to be within the limits.
  bool allowsBlockIo() const;

  mlir::Value address(IrBuilder &b) const;
  /// A descriptor of `count` blocks, side by side, of this matrix.
  mlir::Value create(IrBuilder &b, int64_t height, int64_t width,
                     int64_t count = 1) const;
};

} // namespace xetune
