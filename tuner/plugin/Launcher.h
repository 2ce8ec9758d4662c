// The host code that launches an op's kernels.
#pragma once

#include "codegen/Candidate.h"
#include "space/Kernel.h"
#include "tuner/linalg/Dialects.h"

namespace xetune {

struct CompiledWinner {
  std::unique_ptr<Kernel> kernel;
  DispatchTable table;
  std::map<Config, Candidate> candidates;
  mlir::gpu::CompilationTarget format;
};

using Values = std::map<std::string, mlir::Value>;

class Launcher {
public:
  /// With `copies`, operands go to device memory and back.
  explicit Launcher(bool copies) : copies(copies) {}

  /// Runs the kernels to their end. `buffers` has a memref for each tensor, and
  /// `sizes` an index for each range.
  void launch(mlir::ImplicitLocOpBuilder &b, const CompiledWinner &compiled,
              const Values &buffers, const Values &sizes);

private:
  mlir::Value streamFor(mlir::ImplicitLocOpBuilder &b, mlir::ModuleOp module);

  bool copies;
  /// By the region of each function.
  llvm::DenseMap<mlir::Region *, mlir::Value> streams;
};

} // namespace xetune
