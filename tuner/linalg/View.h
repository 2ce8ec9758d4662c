// How a linalg op walks an operand. Kernels take bare pointers, so only strides
// matter: ranks, unit dimensions and the spelling of a map do not.
#pragma once

#include "tuner/linalg/Dialects.h"

namespace xetune {

using Strides = llvm::SmallVector<int64_t>;

struct View {
  /// A tensor or memref, taken to be dense and row-major.
  mlir::Value source;
  /// Elements per step of each loop. 0 for a loop that runs once, or that does
  /// not move in `source`.
  Strides strides;
};

/// Whether a value is a tensor or a memref that a view can describe.
bool isDense(mlir::Value value);

/// Absent unless the operand is shaped and its map only picks loops.
std::optional<View> viewOf(mlir::OpOperand &operand);

/// The same, reaching through the transposes and broadcasts that made a tensor.
std::optional<View> viewThroughCopies(mlir::OpOperand &operand);

/// Whether the op only moves or repeats elements.
bool isCopy(mlir::linalg::LinalgOp op);

/// The number that a scalar is, or that all of a tensor holds.
std::optional<double> uniformValue(mlir::Value value);

/// The number that a fill writes everywhere, in its named or its generic form.
std::optional<double> filledValue(mlir::linalg::LinalgOp op);

/// The axis of an output that a bias runs along.
struct BiasAxis {
  int64_t length, stride = 1;
};

/// Whether a view of the output's loops reads a vector along that axis alone.
bool isBias(const View &view, const View &output, llvm::ArrayRef<int64_t> loops,
            BiasAxis axis);

} // namespace xetune
