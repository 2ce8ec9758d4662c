// Upstream calls the 8-bit dpas `s8_s8` where the extension has `i8_i8`, and
// gives a dpas of one row vectors where the extension has scalars. Intel's
// compiler leaves both undefined. This pass calls the right function from lane
// level.
//
// Upstream: `MMAToOCLPattern` in XeVMToLLVM.cpp.
#include "codegen/compiler/passes/Dialects.h"
#include "codegen/compiler/passes/Passes.h"
#include "space/Text.h"

using namespace mlir;

namespace xetune {

static std::string nameOf(xegpu::DpasOp dpas, int64_t rows) {
  Type type = dpas.getLhsType().getElementType();
  std::string each = type.isInteger() ? "i8" : type.isBF16() ? "bf16" : "f16";
  std::string name = cat("intel_sub_group_", each, "_", each, "_matrix_mad_k",
                         type.isInteger() ? 32 : 16);
  std::string vector = rows == 1 ? "" : cat("Dv", rows, "_");
  // `S0_` repeats the type of B.
  std::string sums = !type.isInteger() ? vector + "f"
                     : rows == 8       ? "S0_"
                                       : vector + "i";
  return cat("_Z", name.size(), name, vector, "sDv8_i", sums);
}

static void callBuiltin(xegpu::DpasOp dpas, gpu::GPUModuleOp module) {
  ImplicitLocOpBuilder b(dpas.getLoc(), dpas);
  VectorType sums = dpas.getResultType();
  int64_t rows = sums.getNumElements();
  SmallVector<Value> operands = {
      vector::BitCastOp::create(b, VectorType::get(rows, b.getI16Type()),
                                dpas.getLhs()),
      vector::BitCastOp::create(b, VectorType::get(8, b.getI32Type()),
                                dpas.getRhs()),
      dpas.getAcc()};
  if (rows == 1)
    for (int i : {0, 2})
      operands[i] = vector::ExtractOp::create(b, operands[i], 0);
  std::string name = nameOf(dpas, rows);
  auto function = module.lookupSymbol<LLVM::LLVMFuncOp>(name);
  if (!function) {
    auto top = OpBuilder::atBlockBegin(module.getBody());
    function = LLVM::LLVMFuncOp::create(
        top, b.getLoc(), name,
        LLVM::LLVMFunctionType::get(
            operands[2].getType(),
            llvm::to_vector(ValueRange(operands).getTypes())));
    function.setCConv(LLVM::CConv::SPIR_FUNC);
    function.setConvergent(true);
  }
  auto call = LLVM::CallOp::create(b, function, operands);
  call.setCConv(LLVM::CConv::SPIR_FUNC);
  dpas.replaceAllUsesWith(
      b.createOrFold<vector::BroadcastOp>(sums, call.getResult()));
  dpas.erase();
}

LogicalResult callDpasByName(gpu::GPUModuleOp module) {
  module.walk([&](xegpu::DpasOp dpas) {
    VectorType sums = dpas.getResultType();
    if (dpas.getAcc() && sums.getElementTypeBitWidth() == 32 &&
        (dpas.getLhsType().getElementType().isSignlessInteger(8) ||
         sums.getNumElements() == 1))
      callBuiltin(dpas, module);
  });
  return success();
}

} // namespace xetune
