// xetune-lower: replaces each op that has a config by its kernels, as a
// gpu.binary and launches.
#include "codegen/compiler/Toolchain.h"
#include "db/encoding/TargetFile.h"
#include "space/BlockIo.h"
#include "space/Family.h"
#include "space/Ranges.h"
#include "tuner/input/CompilerKey.h"
#include "tuner/linalg/Sizes.h"
#include "tuner/linalg/Trace.h"
#include "tuner/plugin/Choice.h"
#include "tuner/plugin/Launcher.h"
#include "xetune/Passes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/XeVMDialect.h"

using namespace mlir;

namespace xetune {

#define GEN_PASS_DEF_LOWERPASS
#include "xetune/Passes.h.inc"

namespace {

using Replacements = SmallVector<std::pair<mlir::Value, mlir::Value>>;

class LowerPass : public impl::LowerPassBase<LowerPass> {
public:
  using Base::Base;

protected:
  void runOnOperation() override;

private:
  void reportHostOps();
};

} // namespace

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
  mlir::Value narrow = tensor::EmptyOp::create(
      b, type.getShape(), b.getI32Type(), dynamicSizesOf(b, indices));
  return linalg::CopyOp::create(b, indices, narrow).getResult(0);
}

/// A buffer for an output of ops on tensors, which starts as `initial`, if any.
static mlir::Value allocateResult(ImplicitLocOpBuilder &b, MemRefType result,
                                  ValueRange dynamicSizes,
                                  mlir::Value initial) {
  mlir::Value buffer = memref::AllocOp::create(
      b, result, dynamicSizes, b.getI64IntegerAttr(kTensorAlignment));
  if (!initial)
    return buffer;
  // The result may have been reshaped since.
  MemRefType type = denseType(initial);
  mlir::Value start = buffer;
  if (start.getType() != type) {
    SmallVector<OpFoldResult> sizes =
        getMixedValues(type.getShape(), dynamicSizesOf(b, initial), b);
    SmallVector<OpFoldResult> strides(sizes.size());
    mlir::Value stride = arith::ConstantIndexOp::create(b, 1);
    for (int64_t dim = type.getRank(); dim-- > 0;) {
      strides[dim] = getAsOpFoldResult(stride);
      stride = b.createOrFold<arith::MulIOp>(stride, dimOf(b, initial, dim));
    }
    start = memref::ReinterpretCastOp::create(b, type, start, b.getIndexAttr(0),
                                              sizes, strides);
  }
  memref::CopyOp::create(b, bufferOf(b, initial), start);
  return buffer;
}

/// Launches from a function that takes the input tensors and returns the
/// outputs, so that tensors keep their meaning until they are bufferized. Each
/// output in `values` gives its type and sizes, and is replaced by the result.
static void launchOnTensors(ImplicitLocOpBuilder &b, const Match &match,
                            const CompiledWinner &compiled, Launcher &launcher,
                            Values &values, Values sizes) {
  OutlinedCall call(b, "xetune_on_tensors");
  mlir::Value stream = call.pass(launcher.streamFor(b));
  Values buffers;
  Strings outputs;
  for (const Tensor &tensor : compiled.kernel->tensors()) {
    mlir::Value value = values.at(tensor.name);
    if (!tensor.isOutput() || !isa<TensorType>(value.getType())) {
      buffers[tensor.name] = bufferOf(call.body, call.pass(value));
      continue;
    }
    SmallVector<mlir::Value> dynamicSizes = dynamicSizesOf(b, value);
    for (mlir::Value &size : dynamicSizes)
      size = call.pass(size);
    buffers[tensor.name] =
        allocateResult(call.body, denseType(value), dynamicSizes,
                       tensor.access == Access::ReadWrite && match.initial
                           ? call.pass(match.initial)
                           : nullptr);
    outputs.push_back(tensor.name);
  }
  for (mlir::Value &size : llvm::make_second_range(sizes))
    size = call.pass(size);
  launcher.launch(call.body, compiled, stream, buffers, sizes);
  SmallVector<mlir::Value> made;
  for (const std::string &name : outputs)
    made.push_back(bufferization::ToTensorOp::create(
        call.body, values[name].getType(), buffers[name],
        /*restrict=*/true, /*writable=*/true));
  for (auto [name, result] : llvm::zip(outputs, call.finish(made)))
    values[name] = result;
}

/// Adds the launches after the match's ops. For ops on tensors, it notes in
/// `results` what is to replace each of theirs.
static void emit(const Match &match, const CompiledWinner &compiled,
                 Launcher &launcher, Replacements &results,
                 SmallVector<Operation *> &conversions) {
  ImplicitLocOpBuilder b(match.anchor->getLoc(), match.ops.back());
  Values sizes = runTimeSizesOf(b, match, compiled.kernel->tensors());
  auto converted = [&](const std::string &name, mlir::Value value) {
    auto found = match.conversions.find(name);
    if (found == match.conversions.end())
      return value;
    value = found->second(b, value);
    conversions.push_back(value.getDefiningOp());
    return value;
  };
  Values values;
  bool hasTensors = false;
  for (const Tensor &tensor : compiled.kernel->tensors()) {
    mlir::Value value = converted(tensor.name, match.tensors.at(tensor.name));
    hasTensors |= isa<TensorType>(value.getType());
    values[tensor.name] =
        tensor.type == ElementType::I32 ? asI32(b, value) : value;
  }
  if (!hasTensors)
    return launcher.launch(b, compiled, launcher.streamFor(b), values, sizes);
  launchOnTensors(b, match, compiled, launcher, values, sizes);
  for (const Tensor &tensor : outputsOf(compiled.kernel->tensors()))
    if (isa<TensorType>(values[tensor.name].getType()))
      results.emplace_back(match.tensors.at(tensor.name),
                           converted(tensor.name, values[tensor.name]));
}

/// One kernel may transpose its result for a kernel that transposes it back.
static void cancelConversions(ArrayRef<Operation *> conversions) {
  for (Operation *op : conversions)
    if (auto second = dyn_cast<linalg::TransposeOp>(op))
      if (auto first = second.getInput().getDefiningOp<linalg::TransposeOp>();
          first && isIdentityPermutation(applyPermutation(
                       first.getPermutation(), second.getPermutation())))
        second->replaceAllUsesWith(ValueRange(first.getInput()));
}

/// Erases those of the ops that nothing uses, and the fills, transposes and
/// such that only they used.
static void eraseWithProducers(SetVector<Operation *> ops) {
  while (!ops.empty()) {
    Operation *next = ops.pop_back_val();
    if (!next->use_empty())
      continue;
    for (mlir::Value operand : next->getOperands())
      if (Operation *producer = operand.getDefiningOp();
          producer && isa<TensorType>(operand.getType()) &&
          isa<linalg::LinalgDialect, tensor::TensorDialect>(
              producer->getDialect()) &&
          wouldOpBeTriviallyDead(producer))
        ops.insert(producer);
    next->erase();
  }
}

static CompiledWinner compile(const Match &match, std::string target,
                              Toolchain &toolchain,
                              const CompilerSpec &compiler, bool jit) {
  Operation *op = match.anchor;
  if (auto named = op->getAttrOfType<StringAttr>(kTargetAttribute))
    target = named.str();
  CompiledWinner compiled{
      .kernel = bindKernel(match.problem, loadTarget(target).with(compiler)),
      .format = jit ? gpu::CompilationTarget::Assembly
                    : gpu::CompilationTarget::Binary};
  const Kernel &kernel = *compiled.kernel;
  compiled.table = attachedTable(op, kernel);
  for (const Config &config : configsOf(compiled.table))
    compiled.candidates.emplace(
        config, toolchain.compile(kernel, kernel.toPoint(config),
                                  /*withBitcode=*/false));
  return compiled;
}

/// Replaces each tensor.dim of a result that is about to be erased.
static void resolveSizes(const Match &match) {
  for (Operation *op : match.ops)
    for (Operation *user : llvm::to_vector(op->getUsers()))
      if (asksForSize(user)) {
        auto dim = cast<tensor::DimOp>(user);
        ImplicitLocOpBuilder b(dim.getLoc(), dim);
        dim.replaceAllUsesWith(
            dimOf(b, dim.getSource(), *dim.getConstantIndex()));
        dim.erase();
      }
}

/// A matcher looks through reshapes, and may so take as its input a value that
/// an earlier kernel has absorbed. It gets that kernel's result instead.
static void readResults(Match &reader, const DenseSet<Operation *> &absorbed) {
  for (mlir::Value &tensor : llvm::make_second_range(reader.tensors))
    while (OpOperand *use = trace::onlyUse(tensor)) {
      Operation *user = use->getOwner();
      if (!isa<tensor::ExpandShapeOp, tensor::CollapseShapeOp>(user) ||
          llvm::is_contained(reader.ops, tensor.getDefiningOp()) ||
          !absorbed.contains(tensor.getDefiningOp()) ||
          !absorbed.contains(user))
        break;
      tensor = user->getResult(0);
    }
}

void LowerPass::reportHostOps() {
  getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<gpu::GPUModuleOp, gpu::LaunchOp>(op))
      return WalkResult::skip();
    if (!isa<linalg::LinalgOp, linalg::SoftmaxOp, linalg::PackOp,
             linalg::UnPackOp, tensor::ConcatOp, tensor::GatherOp,
             tensor::ScatterOp, tensor::PadOp, tensor::GenerateOp>(op))
      return WalkResult::advance();
    (strict ? errorOn : remarkOn)(
        op, cat(op->getName().getStringRef(), " is left on the host"));
    if (strict)
      signalPassFailure();
    return WalkResult::skip();
  });
}

/// MLIR is built without exceptions, so none may leave the pass.
void LowerPass::runOnOperation() try {
  // A compiler's output should depend on its input alone, so there is no cache
  // on disk. Equal layers are compiled once.
  Toolchain toolchain(std::nullopt, Cache("", 0), timeout);
  std::map<std::tuple<Problem, const void *, const void *, const void *>,
           CompiledWinner>
      kernels;
  std::vector<std::pair<Match, const CompiledWinner *>> work;
  for (Match &match : matchKernels(getOperation())) {
    Operation *op = match.anchor;
    if (!hasChoice(op))
      continue;
    if (!match.refusal.empty()) {
      remarkOnRefusal(match);
      continue;
    }
    try {
      match.problem = attachedProblem(match);
      std::tuple key(match.problem,
                     op->getAttr(kConfigAttribute).getAsOpaquePointer(),
                     op->getAttr(kDispatchAttribute).getAsOpaquePointer(),
                     op->getAttr(kTargetAttribute).getAsOpaquePointer());
      CompilerSpec spec = parseCompiler(compiler);
      spec.timeout = timeout;
      checkCompiler(op, spec.name);
      if (!kernels.contains(key))
        kernels.emplace(key, compile(match, target, toolchain, spec, jit));
      work.emplace_back(std::move(match), &kernels.at(key));
    } catch (const std::exception &error) {
      errorOn(op, error.what());
      signalPassFailure();
      return;
    }
  }

  // One match may read another's result, so nothing goes until all is added.
  Replacements results;
  SetVector<Operation *> replaced;
  SmallVector<Operation *> conversions;
  DenseSet<Operation *> absorbed;
  for (auto &[match, compiled] : work) {
    resolveSizes(match);
    readResults(match, absorbed);
    absorbed.insert_range(match.ops);
  }
  Launcher launcher(copy);
  for (const auto &[match, compiled] : work) {
    emit(match, *compiled, launcher, results, conversions);
    replaced.insert_range(match.ops);
  }
  for (auto [old, result] : results)
    old.replaceAllUsesWith(result);
  cancelConversions(conversions);
  replaced.insert_range(conversions);
  eraseWithProducers(replaced);
  reportHostOps();
} catch (const std::exception &error) {
  errorOn(getOperation(), error.what());
  signalPassFailure();
}

} // namespace xetune
