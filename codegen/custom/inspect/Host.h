// What a file's host code says about a kernel's launch.
#pragma once

#include "codegen/Candidate.h"
#include "codegen/custom/inspect/UserFile.h"

namespace xetune {

/// The gpu.func that `entry` names; see `InstanceRequest::entry`.
mlir::Operation *findKernel(mlir::ModuleOp module, const std::string &entry,
                            const std::string &file);

std::string symbolOf(mlir::Operation *op);

/// A gpu.launch_func.
struct HostLaunch {
  /// The first one of the kernel, if any.
  static std::optional<HostLaunch> of(mlir::Operation *kernel);

  mlir::Operation *op;
  /// Absent where they are known only at run time.
  std::optional<Dim3> grid, block;
  mlir::ValueRange operands;
};

// These follow a value back through calls, casts and arithmetic.

std::optional<double> constantOf(mlir::Value value);
std::optional<Shape> shapeOf(mlir::Value memref);
/// The memref whose address an integer is, or null.
mlir::Value pointeeOf(mlir::Value address);

} // namespace xetune
