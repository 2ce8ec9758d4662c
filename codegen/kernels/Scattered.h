// Loads and stores in which each element has an offset of its own.
#pragma once

#include "codegen/kernels/Blocks.h"

namespace xetune {

/// What a scattered access moves.
struct Scattering {
  Shape shape;
  NamedLayout layout;
  /// A promise that each run of so many elements along the last dimension lies
  /// together in memory and has one mask, so that one message can move it.
  int64_t contiguity = 1;
};

/// `base` is an i64 or a buffer of SLM, and `offsets` count elements from it.
/// A masked load would be a branch, which the next load would wait behind. So a
/// kernel reads some other element in place of one that does not exist.
Tile gather(KernelWriter &w, mlir::Value base, ElementType type,
            const Index &offsets, const Scattering &how);
void scatter(KernelWriter &w, const Tile &tile, mlir::Value base,
             const Index &offsets, const Condition &mask,
             const Scattering &how);

/// Like `loadTile`, but it may start at any column.
Tile gatherTile(KernelWriter &w, const Matrix &from, const Place &at,
                const Scattering &how);

/// `position` is a row-major index, whatever the strides are.
Tile loadScalar(KernelWriter &w, const Tensor &tensor, const Index &position);
/// An element of a tensor of i32.
Index loadIndex(KernelWriter &w, const Tensor &table, const Index &position);

mlir::Value sharedBuffer(KernelWriter &w, ElementType type, int64_t size);

} // namespace xetune
