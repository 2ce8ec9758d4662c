// Upstream calls the 8-bit dpas `s8_s8` where the extension has `i8_i8`, and
// Intel's compiler leaves that undefined. RenameBuiltins mends our own LLVM IR.
// For another compiler, this pass calls the right function from lane level.
//
// Upstream: `MMAToOCLPattern` in XeVMToLLVM.cpp.
#include "codegen/compiler/passes/Dialects.h"
#include "codegen/compiler/passes/Passes.h"
#include "space/Text.h"

using namespace mlir;

namespace xetune {

static void callBuiltin(xegpu::DpasOp dpas, gpu::GPUModuleOp module) {
  ImplicitLocOpBuilder b(dpas.getLoc(), dpas);
  auto sums = cast<VectorType>(dpas.getType());
  int64_t rows = sums.getNumElements();
  SmallVector<Value> operands = {
      vector::BitCastOp::create(b, VectorType::get(rows, b.getI16Type()),
                                dpas.getLhs()),
      vector::BitCastOp::create(b, VectorType::get(8, b.getI32Type()),
                                dpas.getRhs()),
      dpas.getAcc()};
  // `S0_` repeats the type of B.
  std::string name = cat("_Z36intel_sub_group_i8_i8_matrix_mad_k32Dv", rows,
                         "_sDv8_i", rows == 8 ? "S0_" : cat("Dv", rows, "_i"));
  auto function = module.lookupSymbol<LLVM::LLVMFuncOp>(name);
  if (!function) {
    auto top = OpBuilder::atBlockBegin(module.getBody());
    function = LLVM::LLVMFuncOp::create(
        top, b.getLoc(), name,
        LLVM::LLVMFunctionType::get(
            sums, llvm::to_vector(ValueRange(operands).getTypes())));
    function.setCConv(LLVM::CConv::SPIR_FUNC);
    function.setConvergent(true);
  }
  auto call = LLVM::CallOp::create(b, function, operands);
  call.setCConv(LLVM::CConv::SPIR_FUNC);
  dpas->replaceAllUsesWith(call);
  dpas.erase();
}

LogicalResult callIntegerDpas(gpu::GPUModuleOp module) {
  module.walk([&](xegpu::DpasOp dpas) {
    if (dpas.getLhsType().getElementType().isSignlessInteger(8) &&
        dpas.getAcc())
      callBuiltin(dpas, module);
  });
  return success();
}

} // namespace xetune
