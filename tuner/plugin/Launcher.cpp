#include "tuner/plugin/Launcher.h"

#include "space/Error.h"
#include "space/Ranges.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/XeVMDialect.h"

using namespace mlir;

namespace xetune {

/// The binary of a candidate in the module around `op`, added if need be.
static gpu::BinaryOp binaryFor(Operation *op, const CompiledWinner &compiled,
                               const Candidate &candidate) {
  constexpr size_t kHashDigits = 16;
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
      {b.getNamedAttr("build_flags", b.getStringAttr(candidate.buildFlags)),
       b.getNamedAttr("code_format", b.getStringAttr("spirv")),
       // Upstream wants an optimization level for code that is not yet
       // compiled.
       b.getNamedAttr("O", b.getI32IntegerAttr(2)),
       b.getNamedAttr("binary_hash", b.getStringAttr(candidate.hash))});
  Attribute object = gpu::ObjectAttr::get(
      chip, compiled.format, b.getStringAttr(candidate.spirv), properties);
  return gpu::BinaryOp::create(b, op->getLoc(), name, nullptr,
                               b.getArrayAttr(object));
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

/// Calls a function of MLIR's GPU runtime. The gpu dialect's own ops would each
/// get a stream of their own.
static mlir::Value callRuntime(ImplicitLocOpBuilder &b, ModuleOp module,
                               StringRef name, ValueRange arguments,
                               bool givesPointer = false) {
  auto function = module.lookupSymbol<LLVM::LLVMFuncOp>(name);
  if (!function) {
    auto atEnd = ImplicitLocOpBuilder::atBlockEnd(b.getLoc(), module.getBody());
    function = LLVM::LLVMFuncOp::create(
        atEnd, name,
        LLVM::LLVMFunctionType::get(
            givesPointer ? Type(b.getType<LLVM::LLVMPointerType>())
                         : b.getType<LLVM::LLVMVoidType>(),
            llvm::to_vector(arguments.getTypes())));
  }
  auto call = LLVM::CallOp::create(b, function, arguments);
  return givesPointer ? call.getResult() : nullptr;
}

namespace {

/// Writes the body of an llvm.func that takes a stream, pointers and sizes.
class LaunchFunction {
public:
  LaunchFunction(LLVM::LLVMFuncOp function, const CompiledWinner &compiled)
      : b(function.getLoc(), function.getContext()), function(function),
        module(function->getParentOfType<ModuleOp>()), compiled(compiled) {
    b.setInsertionPointToStart(function.addEntryBlock(b));
    stream = function.getArgument(0);
    for (const Tensor &tensor : compiled.kernel->tensors())
      values[tensor.name] = function.getArgument(1 + values.size());
    for (const auto &[name, range] : compiled.kernel->problem.ranges)
      sizes[name] = function.getArgument(1 + values.size() + sizes.size());
  }

  void write(bool copies) {
    std::vector<Tensor> staged =
        copies ? compiled.kernel->tensors() : std::vector<Tensor>();
    Values host = values;
    for (const Tensor &tensor : staged) {
      values[tensor.name] = allocate(tensor, /*isShared=*/true);
      if (tensor.access != Access::Write)
        copy(tensor, host, values);
    }
    dispatch();
    for (const Tensor &tensor : outputsOf(staged))
      copy(tensor, values, host);
    release(staged);
    LLVM::ReturnOp::create(b, ValueRange());
  }

private:
  mlir::Value number(int64_t value, unsigned bits = 64) {
    return LLVM::ConstantOp::create(b, b.getIntegerType(bits), value);
  }

  /// xetune's own kernels need only these operators.
  mlir::Value evaluate(const Extent &extent) {
    auto leaf = [&](const Extent &each) {
      return each.isFixed() ? number(each.value) : sizes.at(each.name());
    };
    return extent.fold(
        leaf, [&](Extent::Op op, mlir::Value x, mlir::Value y) -> mlir::Value {
          if (op == Extent::Multiply)
            return LLVM::MulOp::create(b, x, y);
          mlir::Value sum = LLVM::AddOp::create(b, x, y);
          if (op == Extent::Add)
            return sum;
          if (op != Extent::CeilDiv)
            throw InputError(
                cat("a launch cannot compute '", extent.text(), "'"));
          return LLVM::UDivOp::create(b, LLVM::SubOp::create(b, sum, number(1)),
                                      y);
        });
  }

  mlir::Value allocate(const Tensor &tensor, bool isShared) {
    return callRuntime(
        b, module, "mgpuMemAlloc",
        {evaluate(tensor.byteCount()), stream, number(isShared, 8)}, true);
  }

  /// The host copies, since MLIR's SYCL runtime has no `mgpuMemcpy`.
  void copy(const Tensor &tensor, const Values &from, const Values &to) {
    LLVM::MemcpyOp::create(b, to.at(tensor.name), from.at(tensor.name),
                           evaluate(tensor.byteCount()),
                           /*isVolatile=*/false);
  }

  void release(const std::vector<Tensor> &tensors) {
    for (const Tensor &tensor : tensors)
      callRuntime(b, module, "mgpuMemFree", {values.at(tensor.name), stream});
  }

  void launch(const Candidate &candidate) {
    const Signature &signature = candidate.signature;
    for (const Tensor &tensor : signature.scratch)
      values[tensor.name] = allocate(tensor, /*isShared=*/false);
    for (const Scalar &scalar : signature.scalars) {
      mlir::Value wide = evaluate(scalar.value);
      values[scalar.name] =
          scalar.bytes == sizeof(int64_t)
              ? wide
              : LLVM::TruncOp::create(b, b.getIntegerType(8 * scalar.bytes),
                                      wide);
    }
    gpu::BinaryOp binary = binaryFor(function, compiled, candidate);
    for (const Launch &each : signature.launches) {
      SmallVector<mlir::Value> grid, block, arguments;
      for (size_t axis = 0; axis < each.grid.size(); ++axis) {
        grid.push_back(evaluate(each.grid[axis]));
        block.push_back(number(each.block[axis]));
      }
      for (const std::string &name : each.arguments)
        arguments.push_back(values.at(name));
      auto kernel = SymbolRefAttr::get(
          binary.getSymNameAttr(),
          FlatSymbolRefAttr::get(b.getContext(), each.kernel));
      gpu::LaunchFuncOp::create(b, kernel,
                                gpu::KernelDim3{grid[0], grid[1], grid[2]},
                                gpu::KernelDim3{block[0], block[1], block[2]},
                                mlir::Value(), arguments, stream);
      // The stream of MLIR's SYCL runtime is a queue that keeps no order.
      callRuntime(b, module, "mgpuStreamSynchronize", stream);
    }
    release(signature.scratch);
  }

  /// The caller has checked that the size is within the table.
  void dispatch() {
    if (compiled.candidates.size() == 1)
      return launch(compiled.candidates.begin()->second);
    mlir::Value size = sizes.at(dispatchSize(compiled.kernel->problem));
    auto newBlock = [&] { return &function.getBody().emplaceBlock(); };
    std::map<Config, Block *> blocks;
    for (const auto &[config, candidate] : compiled.candidates)
      blocks[config] = newBlock();
    for (const DispatchEntry &entry : llvm::drop_end(compiled.table)) {
      Block *next = newBlock();
      LLVM::CondBrOp::create(b,
                             LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ule,
                                                  size, number(entry.to)),
                             blocks.at(entry.config), next);
      b.setInsertionPointToEnd(next);
    }
    LLVM::BrOp::create(b, blocks.at(compiled.table.back().config));
    Block *after = newBlock();
    for (const auto &[config, candidate] : compiled.candidates) {
      b.setInsertionPointToEnd(blocks.at(config));
      launch(candidate);
      LLVM::BrOp::create(b, after);
    }
    b.setInsertionPointToEnd(after);
  }

  ImplicitLocOpBuilder b;
  LLVM::LLVMFuncOp function;
  ModuleOp module;
  const CompiledWinner &compiled;
  mlir::Value stream;
  Values values, sizes;
};

} // namespace

static ModuleOp moduleAround(OpBuilder &b) {
  return b.getBlock()->getParent()->getParentOfType<ModuleOp>();
}

OutlinedCall::OutlinedCall(ImplicitLocOpBuilder &caller, StringRef name)
    : body(caller.getLoc(), caller.getContext()), caller(caller) {
  auto made = func::FuncOp::create(body, name, body.getFunctionType({}, {}));
  made.setPrivate();
  made.setNoInline(true);
  body.setInsertionPointToStart(made.addEntryBlock());
  SymbolTable(moduleAround(caller)).insert(function = made);
}

mlir::Value OutlinedCall::pass(mlir::Value value) {
  operands.push_back(value);
  return body.getBlock()->addArgument(value.getType(), body.getLoc());
}

ValueRange OutlinedCall::finish(ValueRange results) {
  func::ReturnOp::create(body, results);
  auto callee = cast<func::FuncOp>(function);
  callee.setType(body.getFunctionType(ValueRange(operands), results));
  // Bufferization would otherwise allow for any strides, and so copy each one.
  for (auto [position, operand] : llvm::enumerate(operands))
    if (auto tensor = dyn_cast<RankedTensorType>(operand.getType()))
      callee.setArgAttr(
          position, bufferization::BufferizationDialect::kBufferLayoutAttrName,
          AffineMapAttr::get(body.getMultiDimIdentityMap(tensor.getRank())));
  return func::CallOp::create(caller, callee, operands).getResults();
}

/// A stream is made when its function is entered, and destroyed at each return.
mlir::Value Launcher::streamFor(ImplicitLocOpBuilder &b) {
  ModuleOp module = moduleAround(b);
  Region *body = b.getBlock()->getParent();
  while (!body->getParentOp()->hasTrait<OpTrait::IsIsolatedFromAbove>())
    body = body->getParentRegion();
  mlir::Value &stream = streams[body];
  if (stream)
    return stream;
  auto at = ImplicitLocOpBuilder::atBlockBegin(b.getLoc(), &body->front());
  stream = callRuntime(at, module, "mgpuStreamCreate", {}, true);
  for (Block &block : *body)
    if (block.mightHaveTerminator() && block.getNumSuccessors() == 0) {
      at.setInsertionPoint(block.getTerminator());
      callRuntime(at, module, "mgpuStreamDestroy", stream);
    }
  return stream;
}

/// The launches get an llvm.func of their own. Upstream's deallocation pass
/// refuses a func.func with a launch in it, but takes a call.
void Launcher::launch(ImplicitLocOpBuilder &caller,
                      const CompiledWinner &compiled, mlir::Value stream,
                      const Values &buffers, const Values &sizes) const {
  const Problem &problem = compiled.kernel->problem;
  OutlinedCall call(caller, "xetune_on_buffers");
  ImplicitLocOpBuilder &b = call.body;
  SmallVector<mlir::Value> arguments = {call.pass(stream)};
  for (const Tensor &tensor : compiled.kernel->tensors())
    arguments.push_back(pointerTo(b, call.pass(buffers.at(tensor.name))));
  for (const auto &[name, range] : problem.ranges) {
    auto index = [&](int64_t value) {
      return arith::ConstantIndexOp::create(b, value);
    };
    mlir::Value size = call.pass(sizes.at(name));
    mlir::Value above = arith::SubIOp::create(b, size, index(range.low));
    cf::AssertOp::create(
        b,
        arith::CmpIOp::create(b, arith::CmpIPredicate::ule, above,
                              index(range.high - range.low)),
        cat("xetune: ", name, " is outside its range in ", describe(problem)));
    arguments.push_back(arith::IndexCastOp::create(b, b.getI64Type(), size));
  }
  ImplicitLocOpBuilder detached(b.getLoc(), b.getContext());
  auto function = LLVM::LLVMFuncOp::create(
      detached, "xetune_launch",
      LLVM::LLVMFunctionType::get(
          b.getType<LLVM::LLVMVoidType>(),
          llvm::to_vector(ValueRange(arguments).getTypes())),
      LLVM::Linkage::Internal);
  function.setNoInline(true);
  SymbolTable(moduleAround(b)).insert(function);
  LaunchFunction(function, compiled).write(copies);
  LLVM::CallOp::create(b, function, arguments);
  call.finish();
}

} // namespace xetune
