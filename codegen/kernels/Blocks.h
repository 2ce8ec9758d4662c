// 2-D block I/O. Elements outside a matrix read as zero, and are not stored.
#pragma once

#include "codegen/kernels/KernelWriter.h"
#include "space/Strides.h"

namespace xetune {

/// A row-major matrix inside a tensor. It need not suit block I/O: our lowering
/// picks the message, or a gather.
struct Matrix {
  /// The tensor's name.
  std::string name;
  mlir::Value address;
  ElementType type;
  /// In elements.
  Position shape, strides;
};

/// The last two dimensions of the `index`-th matrix of a tensor.
Matrix matrixOf(KernelWriter &w, const Tensor &tensor, const Index &index = 0);
/// The same, of a tensor that is seen as matrices of another shape. If it has
/// strides, they come from `axes`, by default the last two; see `pitchOf`.
Matrix matrixOf(KernelWriter &w, const Tensor &tensor, const Index &index,
                const Index &rows, const Index &columns,
                std::optional<MatrixAxes> axes = {});

/// Where a tile starts in its matrix.
struct Place {
  Index row, column;
};

/// Gives each lane a column, whose rows are packed into 32-bit words as dpas
/// wants them of its B.
NamedLayout packedColumns(NamedLayout layout, ElementType type);

Tile loadTile(KernelWriter &w, const Matrix &from, const Place &at,
              const Shape &shape, const NamedLayout &layout);
/// The same, from the transpose of the matrix.
Tile loadTransposed(KernelWriter &w, const Matrix &from, const Place &at,
                    const Shape &shape, const NamedLayout &layout);
/// A tile whose every row is the same part of one row of a matrix.
Tile loadRepeatedRow(KernelWriter &w, const Matrix &from, const Index &column,
                     const Shape &shape, const NamedLayout &layout,
                     const Index &row = 0);
void storeTile(KernelWriter &w, const Matrix &to, const Place &at,
               const Tile &tile, const NamedLayout &layout);
/// The subgroups share this out, also in a kernel at subgroup level.
void prefetchTile(KernelWriter &w, const Matrix &from, const Place &at,
                  const Shape &shape, const NamedLayout &layout);

/// Lets each message of a load wait until it is needed, even past a store.
Tile late(const Tile &loaded);

/// Refuses a layout in which two subgroups would store the same element.
void checkNotReplicated(const Shape &shape, const Layout &layout);

} // namespace xetune
