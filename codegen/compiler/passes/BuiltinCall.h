// For the passes that call an OpenCL built-in which upstream cannot reach.
#pragma once

#include "codegen/compiler/passes/Dialects.h"

namespace xetune {

/// Declares the function if the module lacks it.
inline mlir::LLVM::CallOp callBuiltin(mlir::ImplicitLocOpBuilder &b,
                                      llvm::StringRef symbol,
                                      mlir::ValueRange operands,
                                      mlir::Type result) {
  using namespace mlir;
  auto module = b.getBlock()->getParent()->getParentOfType<gpu::GPUModuleOp>();
  auto function = module.lookupSymbol<LLVM::LLVMFuncOp>(symbol);
  if (!function) {
    auto top = OpBuilder::atBlockBegin(module.getBody());
    function = LLVM::LLVMFuncOp::create(
        top, b.getLoc(), symbol,
        LLVM::LLVMFunctionType::get(result,
                                    llvm::to_vector(operands.getTypes())));
    function.setCConv(LLVM::CConv::SPIR_FUNC);
    function.setConvergent(true);
  }
  auto call = LLVM::CallOp::create(b, function, operands);
  call.setCConv(LLVM::CConv::SPIR_FUNC);
  return call;
}

/// Whether an operation, which may be null, extends 4-bit integers. The call of
/// a dpas takes its place.
inline bool widensNibbles(mlir::Operation *op) {
  return llvm::isa_and_present<mlir::arith::ExtSIOp, mlir::arith::ExtUIOp>(
             op) &&
         mlir::getElementTypeOrSelf(op->getOperand(0)).isInteger(4);
}

} // namespace xetune
