#include "codegen/compiler/Lowering.h"

#include "codegen/compiler/llvm/Spirv.h"
#include "codegen/compiler/passes/FirstError.h"
#include "codegen/compiler/passes/KernelLevel.h"
#include "codegen/compiler/passes/Passes.h"
#include "space/Error.h"
#include "space/Layout.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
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
#include "mlir/Dialect/LLVMIR/Transforms/Passes.h"
#include "mlir/Dialect/LLVMIR/XeVMDialect.h"
#include "mlir/Dialect/XeGPU/Transforms/Passes.h"
#include "mlir/InitAllDialects.h"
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

DialectRegistry kernelDialects() {
  DialectRegistry registry;
  registerAllDialects(registry);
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

static void cleanUp(OpPassManager &pm) {
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
}

// Together, these stages are upstream's gpu-lower-to-xevm-pipeline for device
// code, with our passes added.
static void addPreparation(OpPassManager &pm) {
  pm.addPass(createDeclareSharedMemoryPass());
  pm.addPass(createLowerAffinePass());
}

static void addBlocking(OpPassManager &pm) {
  pm.addPass(xegpu::createXeGPUWgToSgDistribute());
  pm.addPass(createCSEPass());
  pm.addPass(xegpu::createXeGPUBlocking());
  pm.addPass(createForwardSlicesPass());
  pm.addPass(createSplitBlockLoadsPass());
  pm.addPass(createUpliftWhilePass());
  cleanUp(pm);
  pm.addPass(xegpu::createXeGPUPropagateLayout({.layoutKind = "lane"}));
}

/// Folds a transpose into the load that feeds it.
static void addTransposes(OpPassManager &pm) {
  pm.addPass(xegpu::createXeGPUOptimizeBlockLoads());
  cleanUp(pm);
  pm.addPass(xegpu::createXeGPUPropagateLayout({.layoutKind = "lane"}));
}

static void addDistribution(OpPassManager &pm) {
  pm.addPass(xegpu::createXeGPUSubgroupDistribute());
  pm.addPass(createCheckDistributedPass());
}

static void addLaneLowering(OpPassManager &pm) {
  pm.addPass(createSinkElementwisePass());
  pm.addPass(createMergeBlockLoadsPass());
  pm.addPass(createPairPrefetchesPass());
  pm.addPass(createGatherIllegalBlocksPass());
  pm.addPass(createAvoidPartialTransformsPass());
  pm.addPass(createSplitMatrixAccessPass());
  pm.addPass(createPlainAccessPass());
  pm.addPass(createExpandReductionsPass());
  cleanUp(pm);
  pm.addPass(createLoopInvariantCodeMotionPass());
  pm.addPass(xegpu::createXeGPUVectorLinearize());
  pm.addPass(createWidenBfloatPass());
  pm.addPass(createExpandMathPass());

  pm.addPass(createConvertXeGPUToXeVMPass());
  cleanUp(pm);
  pm.addPass(createPointerArgumentsPass());
  pm.addPass(createPlaceSharedMemoryPass());
  pm.addPass(createConvertGpuOpsToLLVMSPVOps({.use64bitIndex = true}));
  pm.addPass(createSCFToControlFlowPass());
  pm.addPass(createConvertVectorToLLVMPass());
  pm.addPass(createConvertToLLVMPass());
  pm.addPass(createReconcileUnrealizedCastsPass());
}

namespace {
struct Stage : PassManager {
  Stage(MLIRContext &context, void (*addPasses)(OpPassManager &))
      : PassManager(&context, gpu::GPUModuleOp::getOperationName()) {
    // The parser verifies the input, and the gates the output. Verifying after
    // each pass as well would take a fifth of the lowering's time.
    enableVerifier(false);
    addPasses(*this);
  }
};
} // namespace

struct Lowering::State {
  LogicalResult distribute(gpu::GPUModuleOp module);

  MLIRContext context{kernelDialects(), MLIRContext::Threading::DISABLED};
  Stage preparation{context, addPreparation}, blocking{context, addBlocking},
      transposes{context, addTransposes},
      distribution{context, addDistribution},
      laneLowering{context, addLaneLowering};
  PassManager lineTables{&context};
};

/// Brings every kernel to lane level. Those that are there already step aside,
/// since upstream would distribute them a second time.
LogicalResult Lowering::State::distribute(gpu::GPUModuleOp module) {
  Block aside;
  for (auto kernel : llvm::to_vector(module.getOps<gpu::GPUFuncOp>())) {
    kernel->setAttr("intel_reqd_sub_group_size",
                    Builder(&context).getI32IntegerAttr(kLanes));
    if (levelOf(kernel) == KernelLevel::Lane)
      kernel->moveBefore(&aside, aside.end());
  }
  auto stop = [](vector::TransposeOp) { return WalkResult::interrupt(); };
  bool distributed = succeeded(blocking.run(module)) &&
                     (!module.walk(stop).wasInterrupted() ||
                      succeeded(transposes.run(module))) &&
                     succeeded(distribution.run(module));
  Block *body = module.getBody();
  body->getOperations().splice(body->end(), aside.getOperations());
  return success(distributed);
}

Lowering::Lowering(double timeout)
    : state(std::make_unique<State>()), timeout(timeout) {
  state->context.printOpOnDiagnostic(false);
  state->lineTables.enableVerifier(false);
  state->lineTables.addPass(LLVM::createDIScopeForLLVMFuncOpPass());
}

Lowering::~Lowering() = default;

LoweredModule Lowering::lower(const std::string &xegpu,
                              const Architecture &architecture,
                              const std::string &file) {
  FirstError error(state->context, file);
  auto check = [&](bool succeeded) {
    if (!succeeded)
      throw CandidateError(Status::CompileError, error.message);
  };

  auto parsed = parseSourceString<ModuleOp>(xegpu, &state->context, file);
  check(bool(parsed));
  auto modules = parsed->getOps<gpu::GPUModuleOp>();
  if (!llvm::hasSingleElement(modules))
    throw CandidateError(Status::CompileError, "expected one gpu.module");
  gpu::GPUModuleOp module = *modules.begin();
  if (!module.getTargetsAttr()) {
    state->context.loadDialect<xevm::XeVMDialect>();
    module.setTargetsAttr(ArrayAttr::get(
        &state->context, {xevm::XeVMTargetAttr::get(&state->context)}));
  }
  if (architecture.checksBoundsByWord)
    module->setDiscardableAttr(kBoundsByWordAttribute,
                               UnitAttr::get(&state->context));
  check(succeeded(state->preparation.run(module)) &&
        succeeded(state->distribute(module)) &&
        succeeded(state->laneLowering.run(module)));
  if (!file.empty())
    check(succeeded(state->lineTables.run(*parsed)));

  llvm::LLVMContext llvmContext;
  std::unique_ptr<llvm::Module> translated =
      translateModuleToLLVMIR(module, llvmContext, "kernels");
  check(translated != nullptr);
  return lowerToSpirv(*translated, timeout);
}

} // namespace xetune
