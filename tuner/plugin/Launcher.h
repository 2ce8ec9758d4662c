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

/// A call of a new private function, which no pass may inline. Upstream's
/// passes take a call to use its operands, for as long as it runs. They cannot
/// see that of a pointer that was taken from a buffer, or a buffer taken from a
/// tensor.
class OutlinedCall {
public:
  OutlinedCall(mlir::ImplicitLocOpBuilder &caller, llvm::StringRef name);

  /// Passes a value of the caller's, and returns the function's argument.
  mlir::Value pass(mlir::Value value);
  /// Returns from the function, and writes the call.
  mlir::ValueRange finish(mlir::ValueRange results = {});

  /// Writes the function's body.
  mlir::ImplicitLocOpBuilder body;

private:
  mlir::ImplicitLocOpBuilder &caller;
  mlir::Operation *function;
  llvm::SmallVector<mlir::Value> operands;
};

class Launcher {
public:
  /// With `copies`, operands go to memory that the GPU can reach, and back.
  explicit Launcher(bool copies) : copies(copies) {}

  /// Runs the kernels to their end. `buffers` has a memref for each tensor, and
  /// `sizes` an index for each range.
  void launch(mlir::ImplicitLocOpBuilder &b, const CompiledWinner &compiled,
              mlir::Value stream, const Values &buffers,
              const Values &sizes) const;

  /// The stream of the function in which `b` writes.
  mlir::Value streamFor(mlir::ImplicitLocOpBuilder &b);

private:
  bool copies;
  /// By the region of each function.
  llvm::DenseMap<mlir::Region *, mlir::Value> streams;
};

} // namespace xetune
