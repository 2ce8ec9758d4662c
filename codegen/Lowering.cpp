#include "codegen/Lowering.h"

#include "codegen/llvm/Spirv.h"
#include "codegen/passes/Dialects.h"
#include "codegen/passes/Passes.h"
#include "space/Error.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMPass.h"
#include "mlir/Conversion/GPUToLLVMSPV/GPUToLLVMSPVPass.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVMPass.h"
#include "mlir/Conversion/XeGPUToXeVM/XeGPUToXeVM.h"
#include "mlir/Conversion/XeVMToLLVM/XeVMToLLVM.h"
#include "mlir/Dialect/LLVMIR/XeVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/XeGPU/Transforms/Passes.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/XeVM/XeVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/IR/Module.h"

using namespace mlir;

namespace xetune {

static DialectRegistry makeRegistry() {
  DialectRegistry registry;
  registry.insert<arith::ArithDialect, gpu::GPUDialect, math::MathDialect,
                  memref::MemRefDialect, scf::SCFDialect, vector::VectorDialect,
                  xegpu::XeGPUDialect, xevm::XeVMDialect>();
  arith::registerConvertArithToLLVMInterface(registry);
  cf::registerConvertControlFlowToLLVMInterface(registry);
  index::registerConvertIndexToLLVMInterface(registry);
  registerConvertMathToLLVMInterface(registry);
  ub::registerConvertUBToLLVMInterface(registry);
  vector::registerConvertVectorToLLVMInterface(registry);
  registerConvertXeVMToLLVMInterface(registry);
  registerBuiltinDialectTranslation(registry);
  registerGPUDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerXeVMDialectTranslation(registry);
  return registry;
}

/// Upstream's gpu-lower-to-xevm-pipeline for device code, with our passes
/// added.
static void buildPipeline(OpPassManager &pm) {
  auto cleanUp = [&] {
    pm.addPass(createCanonicalizerPass());
    pm.addPass(createCSEPass());
  };
  pm.addPass(xegpu::createXeGPUWgToSgDistribute());
  pm.addPass(createCSEPass());
  pm.addPass(xegpu::createXeGPUBlocking());
  pm.addPass(createForwardSlicesPass());
  pm.addPass(createSplitBlockLoadsPass());
  cleanUp();

  pm.addPass(xegpu::createXeGPUPropagateLayout({.layoutKind = "lane"}));
  pm.addPass(xegpu::createXeGPUSubgroupDistribute());
  pm.addPass(createCheckDistributedPass());
  pm.addPass(createSinkElementwisePass());
  pm.addPass(createMergeBlockLoadsPass());
  pm.addPass(createPairPrefetchesPass());
  pm.addPass(createGatherIllegalBlocksPass());
  cleanUp();
  pm.addPass(createLoopInvariantCodeMotionPass());
  pm.addPass(xegpu::createXeGPUVectorLinearize());
  pm.addPass(createExpandMathPass());

  pm.addPass(createConvertXeGPUToXeVMPass());
  cleanUp();
  pm.addPass(createPointerArgumentsPass());
  pm.addPass(createConvertGpuOpsToLLVMSPVOps({.use64bitIndex = true}));
  pm.addPass(createSCFToControlFlowPass());
  pm.addPass(createConvertVectorToLLVMPass());
  pm.addPass(createConvertToLLVMPass());
  pm.addPass(createReconcileUnrealizedCastsPass());
}

struct Lowering::State {
  MLIRContext context{makeRegistry(), MLIRContext::Threading::DISABLED};
  PassManager passes{&context, gpu::GPUModuleOp::getOperationName()};
};

Lowering::Lowering() : state(std::make_unique<State>()) {
  state->context.printOpOnDiagnostic(false);
  // The parser verifies the input, and the gates the output. Verifying after
  // each pass as well would take a fifth of the lowering's time.
  state->passes.enableVerifier(false);
  buildPipeline(state->passes);
}

Lowering::~Lowering() = default;

LoweredModule Lowering::lower(const std::string &xegpu) {
  std::string firstError;
  ScopedDiagnosticHandler handler(&state->context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error &&
        firstError.empty())
      firstError = diagnostic.str();
  });
  auto check = [&](bool succeeded) {
    if (!succeeded)
      throw CandidateError(Status::CompileError, firstError);
  };

  auto file = parseSourceString<ModuleOp>(xegpu, &state->context);
  check(bool(file));
  auto modules = file->getOps<gpu::GPUModuleOp>();
  if (!llvm::hasSingleElement(modules))
    throw CandidateError(Status::CompileError, "expected one gpu.module");
  gpu::GPUModuleOp module = *modules.begin();
  check(succeeded(state->passes.run(module)));

  llvm::LLVMContext llvmContext;
  std::unique_ptr<llvm::Module> translated =
      translateModuleToLLVMIR(module, llvmContext, "kernels");
  check(translated != nullptr);
  return lowerToSpirv(*translated);
}

} // namespace xetune
