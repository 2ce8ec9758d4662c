// 2-D block I/O, at any level. Elements outside a matrix read as zero, and are
// not stored.
#pragma once

#include "codegen/kernels/KernelWriter.h"

namespace xetune {

/// A row-major matrix inside a tensor. It need not suit block I/O: our lowering
/// picks the message, or a gather.
struct Matrix {
  /// The tensor's name, and an i64.
  std::string name, address;
  ElementType type;
  /// In elements.
  Position shape, strides;
};

/// The last two dimensions of the `index`-th matrix of a tensor.
Matrix matrixOf(KernelWriter &w, const Tensor &tensor, const Index &index = 0);
/// The same, of a tensor that is seen as matrices of another shape.
Matrix matrixOf(KernelWriter &w, const Tensor &tensor, const Index &index,
                const Index &rows, const Index &columns);

/// Where a tile starts in its matrix.
struct Place {
  Index row, column;
};

/// At lane level, `shape` is that of the lane's column of a block of 16
/// columns.
Tile loadTile(KernelWriter &w, const Matrix &from, const Place &at,
              const Shape &shape, const NamedLayout &layout);
/// The same, from the transpose of the matrix.
Tile loadTransposed(KernelWriter &w, const Matrix &from, const Place &at,
                    const Shape &shape, const NamedLayout &layout);
/// A tile whose every row is the same part of a matrix of one row.
Tile loadRepeatedRow(KernelWriter &w, const Matrix &from, const Index &column,
                     const Shape &shape, const NamedLayout &layout);
/// At lane level, `tile` is the lane's column of a block of 16 columns.
void storeTile(KernelWriter &w, const Matrix &to, const Place &at,
               const Tile &tile);
/// At every level, `shape` is the whole workgroup's.
void prefetchTile(KernelWriter &w, const Matrix &from, const Place &at,
                  const Shape &shape, const NamedLayout &layout);

/// Refuses a layout in which two subgroups would store the same element.
void checkNotReplicated(const Shape &shape, const Layout &layout);

/// At lane level a subgroup's tile is cut into fragments of 16 columns, each
/// the size of a dpas operand, and a lane holds one column of each. These are
/// rows of fragments.
using Fragments = std::vector<std::vector<Tile>>;

struct FragmentLoad {
  /// The subgroup's tile, and the part of it that one message reads. Where
  /// block I/O cannot reach the matrix, a message must be one fragment: the
  /// lowering then transposes or gathers it.
  Shape tile, message;
  int64_t fragmentRows;
  /// Whether rows are interleaved into 32-bit words, as dpas wants its B.
  bool packed = false;
  /// Whether the tile, and its place, are those in the matrix's transpose.
  bool transposed = false;
};

Fragments loadFragments(KernelWriter &w, const Matrix &from, const Place &at,
                        const FragmentLoad &how);

/// A lane's column of a block of 16 columns, element by element. Unlike a block
/// message, it may start at any column.
Tile gatherFragment(KernelWriter &w, const Matrix &from, const Place &at,
                    int64_t rows);

} // namespace xetune
