// The steps of reading an instance that work on its IR.
#pragma once

#include "codegen/compiler/passes/KernelLevel.h"
#include "codegen/custom/inspect/Instance.h"

namespace xetune {

/// Parses and verifies a user's file. Throws `InputError`, with the line.
mlir::OwningOpRef<mlir::ModuleOp> parseUserFile(mlir::MLIRContext &context,
                                                const std::string &text,
                                                const std::string &file);

/// Throws `InputError` at the first operation within `root` of another dialect.
void checkDialects(mlir::Operation *root, const std::string &file,
                   llvm::ArrayRef<llvm::StringRef> allowed);

/// Fills in the signature and the layouts. Throws `InputError`, with the line.
void readSignature(mlir::gpu::GPUFuncOp kernel, const std::string &file,
                   const InstanceRequest &request, Instance &instance);

std::string describe(const Signature &signature);

/// How many of the outputs have a 16-bit floating-point type.
int narrowOutputsOf(const Signature &signature);

/// By name, the `indexArguments` of a function with this signature.
std::map<std::string, int64_t> indexTensors(mlir::Operation *function,
                                            const Signature &signature,
                                            const Arithmetic &arithmetic);

struct Inspection {
  std::string file;
  const Architecture &architecture;
  mlir::gpu::GPUFuncOp kernel;
  KernelLevel level;
  Launch launch;
  int64_t grf;

  int64_t lanes() const {
    return launch.block[0] * launch.block[1] * launch.block[2];
  }
};

/// The first place at which each rule is broken.
std::vector<Violation> checkRules(const Inspection &inspection);

/// Fills in the work and the operations, from the tensors and the IR.
void countWork(const Inspection &inspection, Instance &instance);

} // namespace xetune
