// A user may give a layout on any one of the values that share it. This pass
// spreads those that are written to the other values. xetune's own kernels have
// one on each load, store and dpas, which is all that DistributeTiles reads.
//
// Upstream: `buildLowerToXeVMPassPipeline` in GPUToXeVMPipeline.cpp propagates
// no layout before `XeGPUWgToSgDistribute`. MLIR 23 does.
#include "codegen/compiler/passes/Descriptor.h"
#include "codegen/compiler/passes/KernelLevel.h"
#include "codegen/compiler/passes/Passes.h"

using namespace mlir;
using xegpu::DistributeLayoutAttr;

namespace xetune {
namespace {

class Completion {
public:
  void readDefinitions(Operation *op);
  void readUses(Operation *op);
  /// Until nothing changes.
  void spread(Operation *kernel);
  void write(Operation *op) const;
  bool knowsAny() const { return !known.empty(); }

private:
  void offer(mlir::Value value, DistributeLayoutAttr layout);
  void tie(mlir::Value a, mlir::Value b);
  void spreadOver(Operation *op);

  DenseMap<mlir::Value, DistributeLayoutAttr> known;
};

} // namespace

static ArrayRef<int64_t> shapeOf(mlir::Value value) {
  if (!value || !isa<VectorType, xegpu::TensorDescType>(value.getType()))
    return {};
  return cast<ShapedType>(value.getType()).getShape();
}

static std::string attributeFor(OpResult result) {
  return "layout_result_" + std::to_string(result.getResultNumber());
}

/// What an anchor's layout is about: the vector that it gives or takes.
static mlir::Value anchoredBy(Operation *op) {
  return op->getNumResults() > 0 ? op->getResult(0) : op->getOperand(0);
}

static DistributeLayoutAttr transposed(DistributeLayoutAttr from) {
  auto layout = dyn_cast_if_present<xegpu::LayoutAttr>(from);
  if (!layout || layout.getRank() != 2)
    return nullptr;
  MLIRContext *context = layout.getContext();
  auto swapped = [&](DenseI32ArrayAttr pair) {
    return pair ? DenseI32ArrayAttr::get(context, {pair[1], pair[0]}) : pair;
  };
  return xegpu::LayoutAttr::get(
      context, swapped(layout.getSgLayout()), swapped(layout.getSgData()),
      swapped(layout.getInstData()), swapped(layout.getLaneLayout()),
      swapped(layout.getLaneData()),
      layout.getOrder() ? swapped(layout.getOrder())
                        : DenseI32ArrayAttr::get(context, {0, 1}));
}

static DistributeLayoutAttr without(DistributeLayoutAttr layout,
                                    ArrayRef<int64_t> dims) {
  if (!layout || dims.empty())
    return layout;
  MLIRContext *context = layout.getContext();
  return xegpu::SliceAttr::get(context, layout,
                               DenseI64ArrayAttr::get(context, dims));
}

void Completion::offer(mlir::Value value, DistributeLayoutAttr layout) {
  if (layout && !shapeOf(value).empty() &&
      layout.getRank() == std::ssize(shapeOf(value)))
    known.try_emplace(value, layout);
}

void Completion::tie(mlir::Value a, mlir::Value b) {
  if (shapeOf(a).empty() || shapeOf(a) != shapeOf(b))
    return;
  offer(a, known.lookup(b));
  offer(b, known.lookup(a));
}

void Completion::readDefinitions(Operation *op) {
  if (auto convert = dyn_cast<xegpu::ConvertLayoutOp>(op))
    offer(convert.getResult(), convert.getTargetLayout());
  auto anchor = dyn_cast<xegpu::AnchorLayoutInterface>(op);
  for (OpResult result : op->getResults()) {
    if (auto block = dyn_cast<xegpu::TensorDescType>(result.getType()))
      offer(result, block.getLayoutAttr());
    offer(result, anchor ? anchor.getAnchorLayout() : nullptr);
    offer(result,
          op->getAttrOfType<DistributeLayoutAttr>(attributeFor(result)));
  }
}

void Completion::readUses(Operation *op) {
  if (auto dpas = dyn_cast<xegpu::DpasOp>(op)) {
    offer(dpas.getLhs(), dpas.getLayoutAAttr());
    offer(dpas.getRhs(), dpas.getLayoutBAttr());
  } else if (auto convert = dyn_cast<xegpu::ConvertLayoutOp>(op)) {
    offer(convert.getSource(), convert.getInputLayout());
  } else if (auto anchor = dyn_cast<xegpu::AnchorLayoutInterface>(op)) {
    offer(anchoredBy(op), anchor.getAnchorLayout());
  }
}

void Completion::spreadOver(Operation *op) {
  for (mlir::Value value : definedBy(op))
    for (mlir::Value incoming : incomingValues(value))
      tie(value, incoming);
  if (auto dpas = dyn_cast<xegpu::DpasOp>(op)) {
    tie(dpas.getResult(), dpas.getAcc());
  } else if (auto turn = dyn_cast<vector::TransposeOp>(op)) {
    offer(turn.getResult(), transposed(known.lookup(turn.getVector())));
    offer(turn.getVector(), transposed(known.lookup(turn.getResult())));
  } else if (auto sum = dyn_cast<vector::MultiDimReductionOp>(op)) {
    offer(sum.getResult(),
          without(known.lookup(sum.getSource()), sum.getReductionDims()));
    tie(sum.getResult(), sum.getAcc());
  } else if (auto wider = dyn_cast<vector::BroadcastOp>(op)) {
    int64_t added = std::ssize(shapeOf(wider.getResult())) -
                    std::ssize(shapeOf(wider.getSource()));
    offer(wider.getSource(), without(known.lookup(wider.getResult()),
                                     llvm::to_vector(llvm::seq(added))));
  } else if (op->hasTrait<OpTrait::Elementwise>() ||
             (isa<xegpu::AnchorLayoutInterface>(op) &&
              !isa<xegpu::ConvertLayoutOp>(op))) {
    for (mlir::Value operand : op->getOperands())
      tie(anchoredBy(op), operand);
  }
}

void Completion::spread(Operation *kernel) {
  for (size_t before = 0; before != known.size();) {
    before = known.size();
    kernel->walk([&](Operation *op) { spreadOver(op); });
  }
}

void Completion::write(Operation *op) const {
  auto anchor = dyn_cast<xegpu::AnchorLayoutInterface>(op);
  if (anchor && !anchor.getAnchorLayout())
    if (DistributeLayoutAttr layout = known.lookup(anchoredBy(op)))
      anchor.setAnchorLayout(layout);
  if (auto dpas = dyn_cast<xegpu::DpasOp>(op)) {
    if (!dpas.getLayoutAAttr())
      dpas.setLayoutAAttr(known.lookup(dpas.getLhs()));
    if (!dpas.getLayoutBAttr())
      dpas.setLayoutBAttr(known.lookup(dpas.getRhs()));
  }
  for (mlir::Value value : definedBy(op)) {
    DistributeLayoutAttr layout = known.lookup(value);
    auto block = dyn_cast<xegpu::TensorDescType>(value.getType());
    auto result = dyn_cast<OpResult>(value);
    if (block && !block.getLayout() &&
        isa_and_present<xegpu::LayoutAttr>(layout))
      value.setType(xegpu::TensorDescType::get(
          block.getContext(), block.getShape(), block.getElementType(),
          block.getEncoding(), layout));
    else if (layout && !block && result &&
             (!anchor || isa<xegpu::DpasOp>(op)) &&
             !op->hasAttr(attributeFor(result)))
      op->setDiscardableAttr(attributeFor(result), layout);
  }
}

/// The users of a constant or a descriptor may want different layouts.
static void copyForEachUse(Operation *op) {
  if (!isa<arith::ConstantOp, xegpu::CreateNdDescOp>(op) ||
      shapeOf(op->getResult(0)).empty())
    return;
  Completion own;
  own.readDefinitions(op);
  while (!own.knowsAny() && op->getResult(0).hasNUsesOrMore(2))
    op->use_begin()->set(OpBuilder(op).clone(*op)->getResult(0));
}

void completeLayouts(Operation *kernel) {
  if (levelOf(kernel) == KernelLevel::Lane)
    return;
  kernel->walk(copyForEachUse);
  Completion completion;
  kernel->walk([&](Operation *op) { completion.readDefinitions(op); });
  completion.spread(kernel);
  kernel->walk([&](Operation *op) { completion.readUses(op); });
  completion.spread(kernel);
  kernel->walk([&](Operation *op) { completion.write(op); });
}

LogicalResult completeAllLayouts(gpu::GPUModuleOp module) {
  if (!module->hasAttr(kAnySizesAttribute))
    module.walk([](gpu::GPUFuncOp kernel) { completeLayouts(kernel); });
  return success();
}

} // namespace xetune
