#include "codegen/custom/inspect/Host.h"

#include "space/Error.h"
#include "space/Family.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/Regex.h"

#include <numeric>

using namespace mlir;

namespace xetune {

/// Calls may be recursive, and a value may be used twice in each of many sums.
constexpr int kMostSteps = 1000;

std::string symbolOf(Operation *op) {
  auto name = dyn_cast_if_present<StringAttr>(attributeOf(op, "sym_name"));
  return name ? name.str() : "";
}

Operation *findKernel(ModuleOp module, const std::string &entry,
                      const std::string &file) {
  Strings names;
  for (Operation &kernels : *module.getBody()) {
    if (!isNamed(&kernels, "gpu.module"))
      continue;
    for (Operation &op : kernels.getRegion(0).getOps()) {
      if (!attributeOf(&op, "gpu.kernel") && !attributeOf(&op, "kernel"))
        continue;
      std::string name = names.emplace_back(symbolOf(&op));
      std::string whole = cat(symbolOf(&kernels), "::", name);
      if (!entry.empty() && entry != name && entry != whole)
        continue;
      // They go into the text of a pipeline.
      if (!llvm::Regex("^[_.$:[:alnum:]]+$").match(whole))
        throw InputError(cat(file, ": the names in ", whole,
                             " may have only letters, digits, _, . and $"));
      return &op;
    }
  }
  if (names.empty())
    throw InputError(file + " must have a gpu.module, with a gpu.func in it "
                            "that is marked 'kernel'");
  throw InputError(cat(file, ": ", unknownName("entry", entry, names)));
}

/// What the first call passes as an argument, or what a callee returns. Null
/// for any other value.
static mlir::Value acrossCall(mlir::Value value) {
  Operation *owner = value.getParentRegion()->getParentOp();
  auto module = owner->getParentOfType<ModuleOp>();
  if (auto call = value.getDefiningOp<func::CallOp>()) {
    auto callee = module.lookupSymbol<func::FuncOp>(call.getCallee());
    if (callee && callee.getBody().hasOneBlock())
      return callee.front().back().getOperand(
          cast<OpResult>(value).getResultNumber());
  }
  auto argument = dyn_cast<BlockArgument>(value);
  auto function = dyn_cast<func::FuncOp>(owner);
  mlir::Value passed;
  if (argument && function && argument.getOwner()->isEntryBlock())
    module.walk([&](func::CallOp call) {
      if (!passed && call.getCallee() == function.getName())
        passed = call.getOperand(argument.getArgNumber());
    });
  return passed;
}

namespace {
class Evaluation {
public:
  Attribute constant(mlir::Value value);
  std::optional<int64_t> integer(mlir::Value value) {
    auto number = dyn_cast_if_present<IntegerAttr>(constant(value));
    return number ? number.getValue().trySExtValue() : std::nullopt;
  }
  std::optional<Shape> shape(mlir::Value memref);

private:
  int steps = 0;
};
} // namespace

Attribute Evaluation::constant(mlir::Value value) {
  if (++steps > kMostSteps)
    return nullptr;
  if (mlir::Value other = acrossCall(value))
    return constant(other);
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumResults() != 1 || op->getNumRegions() > 0)
    return nullptr;
  if (auto dim = dyn_cast<memref::DimOp>(op)) {
    std::optional<Shape> sizes = shape(dim.getSource());
    std::optional<int64_t> which = integer(dim.getIndex());
    if (!sizes || !which || size_t(*which) >= sizes->size())
      return nullptr;
    return IntegerAttr::get(value.getType(), (*sizes)[*which]);
  }
  SmallVector<Attribute> operands;
  for (mlir::Value operand : op->getOperands())
    if (!operands.emplace_back(constant(operand)))
      return nullptr;
  SmallVector<OpFoldResult> results;
  if (failed(op->fold(operands, results)) || results.empty())
    return nullptr;
  auto same = dyn_cast<mlir::Value>(results[0]);
  return same ? constant(same) : cast<Attribute>(results[0]);
}

std::optional<Shape> Evaluation::shape(mlir::Value memref) {
  auto type = dyn_cast<MemRefType>(memref.getType());
  if (type && type.hasStaticShape())
    return type.getShape().vec();
  if (++steps > kMostSteps)
    return std::nullopt;
  if (mlir::Value other = acrossCall(memref))
    return shape(other);
  Operation *op = memref.getDefiningOp();
  if (isa_and_present<memref::CastOp, memref::MemorySpaceCastOp>(op))
    return shape(op->getOperand(0));

  SmallVector<mlir::Value> open;
  if (auto view = dyn_cast_if_present<OffsetSizeAndStrideOpInterface>(op))
    open = view.getSizes();
  else if (auto bytes = dyn_cast_if_present<memref::ViewOp>(op))
    open = bytes.getSizes();
  else if (isNamed(op, "memref.alloc", "memref.alloca", "gpu.alloc"))
    llvm::copy_if(op->getOperands(), std::back_inserter(open),
                  [](mlir::Value each) { return each.getType().isIndex(); });
  if (!type || open.size() < type.getNumDynamicDims())
    return std::nullopt;
  Shape sizes = type.getShape().vec();
  for (const mlir::Value *next = open.begin(); int64_t &size : sizes)
    if (ShapedType::isDynamic(size)) {
      size = integer(*next++).value_or(0);
      if (size < 1)
        return std::nullopt;
    }
  return sizes;
}

std::optional<double> constantOf(mlir::Value value) {
  if (auto real = dyn_cast_if_present<FloatAttr>(Evaluation().constant(value)))
    return real.getValueAsDouble();
  return Evaluation().integer(value);
}

std::optional<Shape> shapeOf(mlir::Value memref) {
  return Evaluation().shape(memref);
}

mlir::Value pointeeOf(mlir::Value address) {
  for (int step = 0; address && step < kMostSteps; ++step) {
    Operation *op = address.getDefiningOp();
    if (isa_and_present<memref::ExtractAlignedPointerAsIndexOp>(op))
      return op->getOperand(0);
    address = isa_and_present<CastOpInterface>(op) ? op->getOperand(0)
                                                   : acrossCall(address);
  }
  return nullptr;
}

static std::optional<Dim3> extentsOf(ValueRange values) {
  Dim3 extents{};
  double total = 1;
  for (auto [extent, value] : llvm::zip(extents, values))
    total *= double(
        extent = std::max<int64_t>(Evaluation().integer(value).value_or(0), 0));
  return total >= 1 && total <= kMaxSize ? std::optional(extents)
                                         : std::nullopt;
}

std::optional<HostLaunch> HostLaunch::of(Operation *kernel) {
  // The groups of operands are the tokens, then one for each size of the grid,
  // the block and the cluster, then the size of SLM, then the kernel's own.
  constexpr size_t kArguments = 11;
  std::optional<HostLaunch> found;
  kernel->getParentOfType<ModuleOp>().walk([&](Operation *op) {
    if (found || !isNamed(op, "gpu.launch_func"))
      return;
    auto callee = dyn_cast_if_present<SymbolRefAttr>(attributeOf(op, "kernel"));
    auto groups = dyn_cast_if_present<DenseI32ArrayAttr>(
        attributeOf(op, "operandSegmentSizes"));
    if (!callee || !groups || size_t(groups.size()) <= kArguments ||
        callee.getLeafReference() != symbolOf(kernel) ||
        callee.getRootReference() != symbolOf(kernel->getParentOp()))
      return;
    ArrayRef<int32_t> sizes = groups;
    ValueRange all = op->getOperands();
    found = {.op = op,
             .grid = extentsOf(all.slice(sizes[0], 3)),
             .block = extentsOf(all.slice(sizes[0] + 3, 3)),
             .operands = all.slice(
                 std::reduce(sizes.begin(), sizes.begin() + kArguments),
                 sizes[kArguments])};
  });
  return found;
}

} // namespace xetune
