// xetune-lower: replaces each op that has a config by its kernels, as a
// gpu.binary and launches.
#include "codegen/compiler/Toolchain.h"
#include "db/encoding/TargetFile.h"
#include "space/BlockIo.h"
#include "space/Error.h"
#include "space/Family.h"
#include "tuner/input/CompilerKey.h"
#include "tuner/plugin/Choice.h"
#include "xetune/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/XeVMDialect.h"

using namespace mlir;

namespace xetune {
namespace {

/// The memref, or the pointer, for each of a kernel's tensors.
using Buffers = std::map<std::string, mlir::Value>;

using Replacements = SmallVector<std::pair<mlir::Value, mlir::Value>>;

struct Compiled {
  std::unique_ptr<Kernel> kernel;
  Candidate candidate;
  gpu::CompilationTarget format;
};

class LowerPass : public PassWrapper<LowerPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerPass)

  explicit LowerPass(const LowerOptions &options) {
    target = options.target;
    copy = options.copy;
    compiler = options.compiler;
  }
  /// MLIR copies the options' values itself.
  LowerPass(const LowerPass &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "xetune-lower"; }
  StringRef getDescription() const override {
    return "Turn the ops that have a xetune.config into GPU launches";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, bufferization::BufferizationDialect,
                    gpu::GPUDialect, LLVM::LLVMDialect, linalg::LinalgDialect,
                    memref::MemRefDialect, tensor::TensorDialect,
                    xevm::XeVMDialect>();
  }

protected:
  void runOnOperation() override;

private:
  Option<std::string> target{*this, "target",
                             llvm::cl::desc("The GPU, for ops that name none")};
  Option<bool> copy{*this, "copy",
                    llvm::cl::desc("Copy operands to device memory and back")};
  Option<std::string> compiler{
      *this, "compiler",
      llvm::cl::desc("builtin, the path of an mlir-opt, or inline YAML")};
  Option<bool> jit{*this, "jit",
                   llvm::cl::desc("Mark the SPIR-V as code that the driver "
                                  "compiles, for runtimes after MLIR 22")};
  Option<double> timeout{
      *this, "timeout",
      llvm::cl::desc("Seconds to wait for each kernel's SPIR-V"),
      llvm::cl::init(kCompileTimeout)};
};

} // namespace

/// The binary of a candidate in the module around `op`, added if need be.
static gpu::BinaryOp binaryFor(Operation *op, const Compiled &compiled) {
  constexpr size_t kHashDigits = 16;
  const Candidate &candidate = compiled.candidate;
  auto module = op->getParentOfType<ModuleOp>();
  std::string name = "xetune_" + candidate.hash.substr(0, kHashDigits);
  if (auto binary = module.lookupSymbol<gpu::BinaryOp>(name))
    return binary;

  auto b = OpBuilder::atBlockBegin(module.getBody());
  module->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                  b.getUnitAttr());
  auto chip =
      xevm::XeVMTargetAttr::get(b.getContext(), 2, "spirv64-unknown-unknown",
                                compiled.kernel->target.architecture.chip);
  DictionaryAttr properties = b.getDictionaryAttr(
      {b.getNamedAttr("build_flags",
                      b.getStringAttr(candidate.source.buildFlags())),
       b.getNamedAttr("code_format", b.getStringAttr("spirv")),
       // Upstream wants an optimization level of code that is yet to be
       // compiled.
       b.getNamedAttr("O", b.getI32IntegerAttr(2)),
       b.getNamedAttr("binary_hash", b.getStringAttr(candidate.hash))});
  Attribute object = gpu::ObjectAttr::get(
      chip, compiled.format, b.getStringAttr(candidate.lowered.spirv),
      properties);
  return gpu::BinaryOp::create(b, op->getLoc(), name, nullptr,
                               b.getArrayAttr(object));
}

static MemRefType denseType(mlir::Value value) {
  auto type = cast<ShapedType>(value.getType());
  return MemRefType::get(type.getShape(), type.getElementType());
}

static mlir::Value bufferOf(ImplicitLocOpBuilder &b, mlir::Value value) {
  if (isa<MemRefType>(value.getType()))
    return value;
  return bufferization::ToBufferOp::create(b, denseType(value), value,
                                           /*read_only=*/true);
}

/// A kernel's indices have 32 bits, which any size that it takes fits.
static mlir::Value asI32(ImplicitLocOpBuilder &b, mlir::Value indices) {
  auto type = cast<ShapedType>(indices.getType());
  if (type.getElementType().isSignlessInteger(32))
    return indices;
  mlir::Value narrow =
      tensor::EmptyOp::create(b, type.getShape(), b.getI32Type());
  return linalg::CopyOp::create(b, indices, narrow).getResult(0);
}

static memref::AllocOp allocate(ImplicitLocOpBuilder &b, MemRefType type) {
  return memref::AllocOp::create(b, type,
                                 b.getI64IntegerAttr(kTensorAlignment));
}

/// Tells upstream's deallocation pass that a buffer is looked after.
static void markManual(Operation *op) {
  op->setAttr(bufferization::BufferizationDialect::kManualDeallocation,
              UnitAttr::get(op->getContext()));
}

static mlir::Value allocateTemporary(ImplicitLocOpBuilder &b, MemRefType type,
                                     bool onDevice) {
  Operation *alloc = onDevice
                         ? gpu::AllocOp::create(b, type, Type(), ValueRange(),
                                                ValueRange(), ValueRange())
                               .getOperation()
                         : allocate(b, type).getOperation();
  markManual(alloc);
  return alloc->getResult(0);
}

static void freeTemporary(ImplicitLocOpBuilder &b, mlir::Value buffer) {
  if (buffer.getDefiningOp<gpu::AllocOp>())
    markManual(gpu::DeallocOp::create(b, Type(), ValueRange(), buffer));
  else
    markManual(memref::DeallocOp::create(b, buffer));
}

/// A memref operand would become one pointer only if the host lowering had the
/// right flag, and several arguments if not.
static mlir::Value pointerTo(ImplicitLocOpBuilder &b, mlir::Value buffer) {
  mlir::Value address = arith::IndexCastOp::create(
      b, b.getI64Type(),
      memref::ExtractAlignedPointerAsIndexOp::create(b, buffer));
  return LLVM::IntToPtrOp::create(b, b.getType<LLVM::LLVMPointerType>(),
                                  address);
}

static void addLaunch(ImplicitLocOpBuilder &b, gpu::BinaryOp binary,
                      const Launch &launch, const Buffers &pointers) {
  auto sizes = [&](const Dim3 &extent) {
    auto at = [&](int i) {
      return LLVM::ConstantOp::create(b, b.getI64IntegerAttr(extent[i]));
    };
    return gpu::KernelDim3{at(0), at(1), at(2)};
  };
  SmallVector<mlir::Value> arguments;
  for (const std::string &name : launch.arguments)
    arguments.push_back(pointers.at(name));
  auto kernel =
      SymbolRefAttr::get(binary.getSymNameAttr(),
                         FlatSymbolRefAttr::get(b.getContext(), launch.kernel));
  gpu::KernelDim3 grid = sizes(launch.grid);
  gpu::KernelDim3 block = sizes(launch.block);
  gpu::LaunchFuncOp::create(b, kernel, grid, block, mlir::Value(), arguments);
}

/// The launches get an llvm.func of their own. Upstream's deallocation pass
/// refuses a func.func with a launch in it, but takes a call.
static void launchAll(ImplicitLocOpBuilder &b, gpu::BinaryOp binary,
                      const KernelSource &source, const Buffers &buffers) {
  SmallVector<mlir::Value> arguments;
  for (const auto &[name, buffer] : buffers)
    arguments.push_back(pointerTo(b, buffer));
  auto type = LLVM::LLVMFunctionType::get(
      b.getType<LLVM::LLVMVoidType>(),
      llvm::to_vector(ValueRange(arguments).getTypes()));
  ImplicitLocOpBuilder inside(b.getLoc(), b.getContext());
  auto function = LLVM::LLVMFuncOp::create(inside, "xetune_launch", type,
                                           LLVM::Linkage::Internal);
  SymbolTable(binary->getParentOp()).insert(function);

  inside.setInsertionPointToStart(function.addEntryBlock(inside));
  Buffers pointers;
  for (auto [named, pointer] : llvm::zip(buffers, function.getArguments()))
    pointers[named.first] = pointer;
  // The kernels' only scalars are the parts of memref descriptors.
  for (const Scalar &scalar : source.scalars)
    pointers[scalar.name] = LLVM::ConstantOp::create(
        inside, inside.getIntegerType(8 * scalar.bytes.size()),
        int64_t(std::stoll(scalar.literal)));
  for (const Launch &launch : source.launches)
    addLaunch(inside, binary, launch, pointers);
  LLVM::ReturnOp::create(inside, ValueRange());
  LLVM::CallOp::create(b, function, arguments);
}

static void run(ImplicitLocOpBuilder &b, gpu::BinaryOp binary,
                const Compiled &compiled, const Buffers &host, bool copy) {
  auto transfer = [&](mlir::Value from, mlir::Value to) {
    gpu::MemcpyOp::create(b, Type(), ValueRange(), to, from);
  };
  Buffers buffers = host;
  std::vector<Tensor> staged;
  if (copy)
    staged = compiled.kernel->tensors();
  for (const Tensor &tensor : staged) {
    mlir::Value original = host.at(tensor.name);
    buffers[tensor.name] = allocateTemporary(b, denseType(original), true);
    if (tensor.access != Access::Write)
      transfer(original, buffers[tensor.name]);
  }
  const KernelSource &source = compiled.candidate.source;
  for (const Tensor &tensor : source.scratch)
    buffers[tensor.name] = allocateTemporary(
        b, MemRefType::get({tensor.bytes()}, b.getI8Type()), copy);

  launchAll(b, binary, source, buffers);

  for (const Tensor &tensor : staged) {
    if (tensor.access != Access::Read)
      transfer(buffers[tensor.name], host.at(tensor.name));
    freeTemporary(b, buffers[tensor.name]);
  }
  for (const Tensor &tensor : source.scratch)
    freeTemporary(b, buffers[tensor.name]);
}

/// A buffer for an output of ops on tensors, which starts as `initial`, if any.
static mlir::Value allocateResult(ImplicitLocOpBuilder &b, mlir::Value result,
                                  mlir::Value initial) {
  mlir::Value buffer = allocate(b, denseType(result));
  if (!initial)
    return buffer;
  // The result may have been reshaped since.
  MemRefType type = denseType(initial);
  mlir::Value start = buffer;
  if (start.getType() != type)
    start = memref::ReinterpretCastOp::create(
        b, type, start, 0, type.getShape(),
        computeSuffixProduct(type.getShape()));
  memref::CopyOp::create(b, bufferOf(b, initial), start);
  return buffer;
}

/// Adds the launches after the match's ops. For ops on tensors, it notes in
/// `results` what is to replace each of theirs.
static void emit(const Match &match, const Compiled &compiled, bool copy,
                 Replacements &results) {
  ImplicitLocOpBuilder b(match.anchor->getLoc(), match.ops.back());
  Buffers buffers;
  Strings replaced;
  for (const Tensor &tensor : compiled.kernel->tensors()) {
    mlir::Value value = match.tensors.at(tensor.name);
    if (tensor.isOutput() && isa<TensorType>(value.getType())) {
      buffers[tensor.name] = allocateResult(
          b, value,
          tensor.access == Access::ReadWrite ? match.initial : nullptr);
      replaced.push_back(tensor.name);
    } else {
      buffers[tensor.name] = bufferOf(
          b, tensor.type == ElementType::I32 ? asI32(b, value) : value);
    }
  }
  run(b, binaryFor(match.anchor, compiled), compiled, buffers, copy);
  for (const std::string &name : replaced) {
    mlir::Value old = match.tensors.at(name);
    results.emplace_back(old, bufferization::ToTensorOp::create(
                                  b, old.getType(), buffers[name],
                                  /*restrict=*/true, /*writable=*/true));
  }
}

/// Erases an op, and the fills, transposes and such that only it used.
static void eraseWithProducers(Operation *op,
                               const DenseSet<Operation *> &keep) {
  SetVector<Operation *> unused;
  unused.insert(op);
  while (!unused.empty()) {
    Operation *next = unused.pop_back_val();
    SetVector<Operation *> producers;
    for (mlir::Value operand : next->getOperands())
      if (Operation *producer = operand.getDefiningOp())
        producers.insert(producer);
    next->erase();
    for (Operation *producer : producers)
      if (!keep.contains(producer) &&
          isa<linalg::LinalgOp, tensor::EmptyOp>(producer) &&
          isOpTriviallyDead(producer))
        unused.insert(producer);
  }
}

static Compiled compile(const Match &match, std::string target,
                        Toolchain &toolchain, const CompilerSpec &compiler,
                        bool jit) {
  Operation *op = match.anchor;
  if (auto named = op->getAttrOfType<StringAttr>(kTargetAttribute))
    target = named.str();
  if (auto named = op->getAttrOfType<StringAttr>(kCompilerAttribute);
      named && compiler.isBuiltIn())
    throw InputError(cat("the config is for the compiler '", named.str(),
                         "'; give xetune-lower its program, as compiler=PATH"));
  std::unique_ptr<Kernel> kernel =
      bindKernel(match.problem, loadTarget(target).with(compiler));
  Candidate candidate = toolchain.compile(*kernel, attachedConfig(op, *kernel),
                                          /*withBitcode=*/false);
  return {.kernel = std::move(kernel),
          .candidate = std::move(candidate),
          .format = jit ? gpu::CompilationTarget::Assembly
                        : gpu::CompilationTarget::Binary};
}

void LowerPass::runOnOperation() {
  // A compiler's output should depend on its input alone, so there is no cache
  // on disk. Equal layers are compiled once.
  Toolchain toolchain(std::nullopt, Cache("", 0), timeout);
  std::map<std::tuple<Problem, const void *, const void *>, Compiled> kernels;
  std::vector<std::pair<Match, const Compiled *>> work;
  for (Match &match : matchKernels(getOperation())) {
    Operation *op = match.anchor;
    if (!op->hasAttr(kConfigAttribute))
      continue;
    if (!match.refusal.empty()) {
      remarkOnRefusal(match);
      continue;
    }
    std::tuple key(match.problem,
                   op->getAttr(kConfigAttribute).getAsOpaquePointer(),
                   op->getAttr(kTargetAttribute).getAsOpaquePointer());
    try {
      CompilerSpec spec = parseCompiler(compiler);
      spec.timeout = timeout;
      if (!kernels.contains(key))
        kernels.emplace(key, compile(match, target, toolchain, spec, jit));
    } catch (const std::exception &error) {
      errorOn(op, error.what());
      signalPassFailure();
      return;
    }
    work.emplace_back(std::move(match), &kernels.at(key));
  }

  // One match may read another's result, so nothing goes until all is added.
  Replacements results;
  DenseSet<Operation *> replaced;
  for (const auto &[match, compiled] : work) {
    emit(match, *compiled, copy, results);
    replaced.insert_range(match.ops);
  }
  for (auto [old, result] : results)
    old.replaceAllUsesWith(result);
  for (const auto &[match, compiled] : work)
    for (Operation *op : llvm::reverse(match.ops))
      eraseWithProducers(op, replaced);
}

std::unique_ptr<Pass> createLowerPass(const LowerOptions &options) {
  return std::make_unique<LowerPass>(options);
}

} // namespace xetune
