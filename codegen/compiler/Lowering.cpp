#include "codegen/compiler/Lowering.h"

#include "codegen/compiler/distribution/HandOver.h"
#include "codegen/compiler/llvm/Spirv.h"
#include "codegen/compiler/passes/Descriptor.h"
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

/// Brings every kernel to lane level, and to messages that the GPU has.
static void addDistribution(OpPassManager &pm) {
  pm.addPass(createLowerAffinePass());
  pm.addPass(createPass(resolveViews));
  pm.addPass(createPass(completeAllLayouts));
  pm.addPass(createPass(distributeTiles));
  pm.addPass(createCSEPass());
  pm.addPass(createPass(declareSharedMemory));
  pm.addPass(createPass(transposeLoads));
  pm.addPass(createPass(pairPrefetches));
  pm.addPass(createPass(gatherIllegalBlocks));
  pm.addPass(createPass(avoidPartialTransforms));
  pm.addPass(createPass(callDpasByName));
}

/// Lowers what an upstream pipeline would get wrong at lane level.
static void addHandOver(OpPassManager &pm) {
  addDistribution(pm);
  pm.addPass(createPass(expandReductions));
  pm.addPass(createPass(plainChunks));
  cleanUp(pm);
}

/// From lane level on, this is upstream's gpu-lower-to-xevm-pipeline for device
/// code, with our passes added.
static void addLowering(OpPassManager &pm) {
  addDistribution(pm);
  pm.addPass(createPass(splitMatrixAccess));
  pm.addPass(createPass(plainAccess));
  pm.addPass(createPass(expandReductions));
  pm.addPass(createPass(readHalvesInPlace));
  pm.addPass(createPass(splitBarriers));
  cleanUp(pm);
  pm.addPass(createLoopInvariantCodeMotionPass());
  pm.addPass(xegpu::createXeGPUVectorLinearize());
  pm.addPass(createPass(widenBfloat));
  pm.addPass(createPass(expandMath));

  pm.addPass(createConvertXeGPUToXeVMPass());
  cleanUp(pm);
  pm.addPass(createPass(pointerArguments));
  pm.addPass(createPass(placeSharedMemory));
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
  /// The gpu.module is all that the result holds.
  OwningOpRef<ModuleOp> parse(const KernelSource &source,
                              const Architecture &architecture);

  MLIRContext context{kernelDialects(), MLIRContext::Threading::DISABLED};
  Stage lowering{context, addLowering}, handOver{context, addHandOver};
  PassManager lineTables{&context};
};

Lowering::Lowering(double timeout)
    : state(std::make_unique<State>()), timeout(timeout) {
  state->context.printOpOnDiagnostic(false);
  state->lineTables.enableVerifier(false);
  state->lineTables.addPass(LLVM::createDIScopeForLLVMFuncOpPass());
}

Lowering::~Lowering() = default;

static gpu::GPUModuleOp kernelsOf(ModuleOp file) {
  return *file.getOps<gpu::GPUModuleOp>().begin();
}

/// Leaves one gpu.module, with the launched kernels alone.
static void prune(ModuleOp file, const KernelSource &source) {
  for (Operation &op : llvm::make_early_inc_range(*file.getBody()))
    if (auto module = dyn_cast<gpu::GPUModuleOp>(op);
        !module ||
        (!source.module.empty() && module.getName() != source.module))
      op.erase();
  if (!llvm::hasSingleElement(*file.getBody()))
    throw CandidateError(Status::CompileError, "expected one gpu.module");
  if (source.module.empty())
    return;
  for (auto kernel : llvm::to_vector(kernelsOf(file).getOps<gpu::GPUFuncOp>()))
    if (kernel.isKernel() &&
        kernel.getName() != source.signature.launches.front().kernel)
      kernel.erase();
}

/// A tensor is passed as one pointer, so its shape must be in the code, but for
/// the sizes that the launch passes after the kernel's own arguments.
static void fixShapes(gpu::GPUFuncOp kernel, const Launch &launch) {
  auto b = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &kernel.front());
  for (const auto &[position, extents] : launch.memrefs) {
    if (position >= kernel.getNumArguments())
      continue;
    BlockArgument argument = kernel.getArgument(position);
    auto type = dyn_cast<MemRefType>(argument.getType());
    if (!type || type.hasStaticShape() || type.getRank() != std::ssize(extents))
      continue;
    Shape largest;
    SmallVector<OpFoldResult> sizes;
    bool takesSizes = false;
    for (const Extent &extent : extents) {
      std::string name = sizeArgument(launch.arguments[position], sizes.size());
      bool isTaken = llvm::is_contained(launch.arguments, name);
      takesSizes |= isTaken;
      largest.push_back(extent.most);
      if (isTaken)
        sizes.push_back(b.createOrFold<arith::IndexCastOp>(
            b.getIndexType(),
            kernel.front().addArgument(b.getI32Type(), b.getLoc())));
      else
        sizes.push_back(b.getIndexAttr(extent.most));
    }
    argument.setType(type.clone(largest));
    SmallVector<OpOperand *> uses(llvm::make_pointer_range(argument.getUses()));
    mlir::Value view = argument;
    if (takesSizes) {
      SmallVector<OpFoldResult> strides(sizes.size(), b.getIndexAttr(1));
      for (size_t dim = sizes.size(); dim-- > 1;)
        strides[dim - 1] =
            foldResultOf(b, indexOf(b, strides[dim]) * indexOf(b, sizes[dim]));
      view = memref::ReinterpretCastOp::create(b, argument, b.getIndexAttr(0),
                                               sizes, strides);
    }
    view = memref::CastOp::create(b, type, view);
    for (OpOperand *use : uses)
      use->set(view);
  }
  kernel.setFunctionType(
      b.getFunctionType(kernel.front().getArgumentTypes(), {}));
  kernel.removeArgAttrsAttr();
}

static void check(bool succeeded, const FirstError &error) {
  if (!succeeded)
    throw CandidateError(Status::CompileError,
                         error.message.empty()
                             ? "a pass of MLIR failed, and gave no reason"
                             : error.message);
}

OwningOpRef<ModuleOp> Lowering::State::parse(const KernelSource &source,
                                             const Architecture &architecture) {
  FirstError error(context, source.file);
  auto parsed =
      parseSourceString<ModuleOp>(source.xegpu, &context, source.file);
  check(bool(parsed), error);
  prune(*parsed, source);
  gpu::GPUModuleOp module = kernelsOf(*parsed);
  context.loadDialect<arith::ArithDialect, memref::MemRefDialect,
                      xevm::XeVMDialect>();
  for (const Launch &launch : source.signature.launches)
    if (auto kernel = module.lookupSymbol<gpu::GPUFuncOp>(launch.kernel))
      fixShapes(kernel, launch);
  for (auto kernel : module.getOps<gpu::GPUFuncOp>())
    kernel->setAttr("intel_reqd_sub_group_size",
                    Builder(&context).getI32IntegerAttr(kLanes));
  if (!module.getTargetsAttr())
    module.setTargetsAttr(
        ArrayAttr::get(&context, {xevm::XeVMTargetAttr::get(&context)}));
  if (source.file.empty())
    module->setDiscardableAttr(kAnySizesAttribute, UnitAttr::get(&context));
  if (architecture.checksBoundsByWord)
    module->setDiscardableAttr(kBoundsByWordAttribute, UnitAttr::get(&context));
  return parsed;
}

LoweredModule Lowering::lower(const KernelSource &source,
                              const Architecture &architecture) {
  OwningOpRef<ModuleOp> file = state->parse(source, architecture);
  FirstError error(state->context, source.file);
  check(succeeded(state->lowering.run(kernelsOf(*file))), error);
  if (!source.file.empty())
    check(succeeded(state->lineTables.run(*file)), error);
  llvm::LLVMContext llvmContext;
  std::unique_ptr<llvm::Module> translated =
      translateModuleToLLVMIR(kernelsOf(*file), llvmContext, "kernels");
  check(translated != nullptr, error);
  return lowerToSpirv(*translated, timeout);
}

std::string Lowering::handOver(const KernelSource &source,
                               const Architecture &architecture,
                               HandOver form) {
  OwningOpRef<ModuleOp> file = state->parse(source, architecture);
  gpu::GPUModuleOp module = kernelsOf(*file);
  FirstError error(state->context, source.file);
  if (form == HandOver::Distributed)
    check(succeeded(state->handOver.run(module)), error);
  else if (!hasOnlyLegalBlocks(module, architecture) ||
           (form == HandOver::AsWritten ? hasLooseChunks(module)
                                        : !dropScatteredLanes(module)))
    return "";
  module.removeTargetsAttr();
  module.walk([&](Operation *op) {
    for (NamedAttribute attribute : llvm::to_vector(op->getDiscardableAttrs()))
      if (attribute.getName().strref().starts_with("xetune.") ||
          (form == HandOver::Distributed &&
           isa<xegpu::DistributeLayoutAttr>(attribute.getValue())))
        op->removeDiscardableAttr(attribute.getName());
  });
  std::string text;
  llvm::raw_string_ostream stream(text);
  file->print(stream, OpPrintingFlags().printGenericOpForm());
  return text;
}

} // namespace xetune
