// Reading and rebuilding the 2D tensor descriptors of block accesses.
#pragma once

#include "codegen/compiler/passes/Dialects.h"

namespace xetune {

/// Marks a load as one piece of a larger message. The values are the message's
/// number, its rows and columns, and the piece's row and column in it.
constexpr llvm::StringLiteral kPieceAttribute = "xetune.piece";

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

  int64_t bits() const { return elementType.getIntOrFloatBitWidth(); }
  Descriptor transposed() const {
    return {.source = source,
            .elementType = elementType,
            .rows = columns,
            .columns = rows,
            .rowStride = columnStride,
            .columnStride = rowStride};
  }
  /// Whether block I/O on this matrix is defined. A number of rows that is not
  /// a constant is taken to be within the limits.
  bool allowsBlockIo() const;

  mlir::Value address(mlir::OpBuilder &builder, mlir::Location loc) const;
  /// A descriptor of `count` blocks, side by side, of this matrix.
  mlir::Value create(mlir::OpBuilder &builder, mlir::Location loc,
                     int64_t height, int64_t width, int64_t count,
                     mlir::Attribute layout = {}) const;
};

/// `offset + constant`, as an index value.
mlir::Value shifted(mlir::OpBuilder &builder, mlir::Location loc,
                    mlir::OpFoldResult offset, int64_t constant);

} // namespace xetune
