#pragma once

#include "codegen/compiler/passes/Dialects.h"
#include "codegen/compiler/passes/Passes.h"

namespace xetune {

/// Makes a pass of a function, which is all that any of ours is.
template <mlir::LogicalResult (*Run)(mlir::gpu::GPUModuleOp)>
class FunctionPass
    : public mlir::PassWrapper<FunctionPass<Run>,
                               mlir::OperationPass<mlir::gpu::GPUModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FunctionPass)

  explicit FunctionPass(llvm::StringRef argument) : argument(argument) {}

  llvm::StringRef getArgument() const override { return argument; }
  llvm::StringRef getName() const override { return argument; }

  void getDependentDialects(mlir::DialectRegistry &registry) const override {
    registry.insert<mlir::arith::ArithDialect, mlir::LLVM::LLVMDialect,
                    mlir::memref::MemRefDialect, mlir::vector::VectorDialect>();
  }

  void runOnOperation() override {
    if (mlir::failed(Run(this->getOperation())))
      this->signalPassFailure();
  }

private:
  llvm::StringRef argument;
};

} // namespace xetune
