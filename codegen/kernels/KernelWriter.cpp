#include "codegen/kernels/KernelWriter.h"

#include "codegen/compiler/passes/KernelLevel.h"
#include "space/Error.h"
#include "space/Strides.h"

#include "mlir/Dialect/LLVMIR/XeVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;

namespace xetune {
namespace {

/// Tells MLIR's printer the names of layouts.
struct Aliases : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attribute, raw_ostream &os) const override {
    std::string name = names.lookup(attribute);
    os << name;
    return name.empty() ? AliasResult::NoAlias : AliasResult::FinalAlias;
  }

  DenseMap<Attribute, std::string> names;
};

/// Loading the dialects takes longer than writing a kernel, so each thread
/// keeps them.
struct Context : MLIRContext {
  Context() : MLIRContext(Threading::DISABLED) {
    loadDialect<arith::ArithDialect, gpu::GPUDialect, math::MathDialect,
                memref::MemRefDialect, scf::SCFDialect, vector::VectorDialect,
                xevm::XeVMDialect>();
    aliases = &getOrLoadDialect<xegpu::XeGPUDialect>()->addInterface<Aliases>();
  }

  static Context &get() {
    static thread_local Context context;
    return context;
  }

  Aliases *aliases;
};

} // namespace

Layout withinSubgroup(Layout layout) {
  layout.sgLayout = layout.sgData = layout.order = {};
  return layout;
}

bool mlirAccepts(const Shape &shape, const Layout &layout) {
  return layout.sgLayout.empty() || mlirAcceptsSubgroupLevel(shape, layout);
}

NamedLayout transposed(NamedLayout layout) {
  layout.name += "_transposed";
  if (layout.order.empty() && !layout.sgLayout.empty())
    layout.order = {1, 0};
  for (Shape *field : {&layout.sgLayout, &layout.sgData, &layout.instData,
                       &layout.laneLayout, &layout.laneData, &layout.order})
    std::ranges::reverse(*field);
  return layout;
}

KernelWriter::KernelWriter(const Target &target, int64_t grf)
    : b(UnknownLoc::get(&Context::get()), &Context::get()), source{.grf = grf},
      file(ModuleOp::create(b.getLoc())) {
  b.setInsertionPointToEnd(file->getBody());
  module = gpu::GPUModuleOp::create(
      b, "kernels",
      ArrayRef<Attribute>{xevm::XeVMTargetAttr::get(b.getContext(), /*O=*/2,
                                                    "spirv64-unknown-unknown",
                                                    target.architecture.chip)});
}

void KernelWriter::begin(const std::string &name,
                         const std::vector<Tensor> &tensors,
                         const std::array<Extent, 3> &grid, int64_t subgroups) {
  Launch &launch = source.signature.launches.emplace_back(Launch{
      .kernel = name, .grid = grid, .block = {subgroups * kLanes, 1, 1}});
  b.setInsertionPointToEnd(module.getBody());
  kernel = gpu::GPUFuncOp::create(b, name, b.getFunctionType({}, {}));
  kernel->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), b.getUnitAttr());
  kernel->setAttr("intel_reqd_sub_group_size", b.getI32IntegerAttr(kLanes));
  kernel.setKnownBlockSizeAttr(
      b.getDenseI32ArrayAttr({int32_t(subgroups * kLanes), 1, 1}));
  b.setInsertionPointToStart(&kernel.front());
  b.setInsertionPoint(gpu::ReturnOp::create(b));
  for (const Tensor &each : tensors) {
    Tensor tensor = each.stored();
    Shape shape;
    for (const Extent &extent : tensor.allExtents())
      shape.push_back(extent.isFixed() ? extent.value : ShapedType::kDynamic);
    MemRefLayoutAttrInterface layout;
    if (!tensor.strides.empty())
      layout = StridedLayoutAttr::get(b.getContext(), 0, tensor.strides);
    kernel.front().addArgument(
        MemRefType::get(shape, typeOf(b, tensor.type), layout),
        NameLoc::get(b.getStringAttr(tensor.name)));
    launch.memrefs[launch.arguments.size()] = tensor.allExtents();
    launch.arguments.push_back(tensor.name);
  }
  for (const Tensor &tensor : tensors)
    for (const Extent &extent : tensor.stored().extents)
      sizeOf(extent);
}

static bool isBeyondMlir22(Operation *op) {
  if (auto block = dyn_cast<xegpu::CreateNdDescOp>(op))
    return !block.getType().getLayout() && block.getType().getDimSize(0) > 1;
  return isa<vector::MultiDimReductionOp, vector::ShapeCastOp,
             vector::BitCastOp, vector::ExtractStridedSliceOp,
             xegpu::LoadGatherOp, xegpu::StoreScatterOp>(op);
}

/// A type cannot have the layout of a row that all subgroups share.
static void completeValidLayouts(gpu::GPUFuncOp kernel) {
  completeLayouts(kernel);
  kernel.walk([&](xegpu::CreateNdDescOp op) {
    if (op.getType().getDimSize(0) == 1)
      op.getResult().setType(op.getType().dropLayouts());
  });
}

KernelSource KernelWriter::finish() {
  for (auto each : module.getOps<gpu::GPUFuncOp>()) {
    each.setFunctionType(
        b.getFunctionType(each.front().getArgumentTypes(), {}));
    Operation *first = &each.front().front();
    each.walk([&](arith::ConstantOp constant) {
      if (constant == first)
        first = first->getNextNode();
      else
        constant->moveBefore(first);
    });
  }
  IRRewriter rewriter(b.getContext());
  // Each round leaves the operands of what it has erased.
  for (bool changed = true; changed;) {
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, module, &changed);
  }
  // A user's MLIR 22 wants a layout on every value.
  if (!anyWithin(module, isBeyondMlir22))
    module.walk(completeValidLayouts);

  Context::get().aliases->names = aliases;
  llvm::raw_string_ostream text(source.xegpu);
  file->print(text, OpPrintingFlags().printNameLocAsPrefix().assumeVerified());
  return source;
}

Index KernelWriter::sizeOf(const Extent &extent) {
  Launch &launch = source.signature.launches.back();
  auto leaf = [&](const Extent &each) {
    if (each.isFixed())
      return Index(each.value);
    Strings &names = launch.arguments;
    auto at = std::lower_bound(names.begin() + std::ssize(launch.memrefs),
                               names.end(), each.name());
    auto position = unsigned(at - names.begin());
    if (at == names.end() || *at != each.name()) {
      names.insert(at, each.name());
      kernel.front().insertArgument(position, b.getI32Type(),
                                    NameLoc::get(b.getStringAttr(each.name())));
    }
    return widen(Index(b, kernel.front().getArgument(position)));
  };
  return extent.fold(leaf, [&](Extent::Op op, const Index &x, const Index &y) {
    if (op == Extent::CeilDiv)
      return (x + y - 1) / y;
    if (op != Extent::Add && op != Extent::Multiply)
      throw std::logic_error("a kernel cannot compute " + extent.text());
    return op == Extent::Add ? x + y : x * y;
  });
}

Index KernelWriter::workgroupId(int axis) {
  if (source.signature.launches.back().grid[axis].is(1))
    return 0;
  return {b, gpu::BlockIdOp::create(b, gpu::Dimension(axis))};
}

Index KernelWriter::subgroupId() {
  source.level = KernelLevel::Subgroup;
  return let("sg_id",
             Index(b, gpu::SubgroupIdOp::create(b, b.getIndexType(), nullptr)));
}

Position KernelWriter::subgroupOffsets(const Shape &shape,
                                       const Layout &layout) {
  if (auto reason = whyNotDistributable(shape, layout))
    throw CandidateError(Status::CompileError, *reason);
  Index id = subgroupId();
  Shape strides = subgroupStrides(layout);
  Position offsets(shape.size());
  for (size_t dim = 0; dim < shape.size(); ++dim)
    if (layout.sgData[dim] < shape[dim])
      offsets[dim] =
          id / strides[dim] % layout.sgLayout[dim] * layout.sgData[dim];
  return offsets;
}

Index KernelWriter::coordinates(const Shape &shape, size_t dim) {
  if (shape[dim] == 1)
    return 0;
  Tile counting(b, vector::StepOp::create(
                       b, VectorType::get(shape[dim], b.getIndexType())));
  if (dim + 1 < shape.size()) {
    Shape standing(shape.size(), 1);
    standing[dim] = shape[dim];
    counting = reshape(counting, standing);
  }
  return {b, broadcast(counting, shape).value, 1, shape[dim] - 1};
}

// Each axis adds how far its stride jumps past the axes after it. That takes no
// remainder, and nothing at all for axes that merge.
Index KernelWriter::offsetOf(const Tensor &tensor, const Index &number,
                             size_t axes) {
  Extents sizes = tensor.stored().allExtents();
  Index offset;
  Index back;
  Extent inner;
  for (size_t dim = axes; dim-- > 0;) {
    if (isSingle(tensor, sizes, dim))
      continue;
    if (Index jump = back + tensor.strides[dim]; !jump.is(0))
      offset = offset + jump * widen(inner.is(1) ? number
                                                 : narrow(number) /
                                                       narrow(sizeOf(inner)));
    back = sizeOf(sizes[dim]) * -tensor.strides[dim];
    inner = inner * sizes[dim];
  }
  return offset;
}

mlir::Value KernelWriter::address(const Tensor &tensor, const Index &elements) {
  const Strings &names = source.signature.launches.back().arguments;
  Index base(b, memref::ExtractAlignedPointerAsIndexOp::create(
                    b, kernel.front().getArgument(
                           llvm::find(names, tensor.name) - names.begin())));
  Index sum = let(tensor.name + "_base", base) +
              widen(elements) * byteSize(tensor.type);
  return let(tensor.name + "_ptr",
             Tile(b, arith::IndexCastOp::create(b, b.getI64Type(),
                                                sum.as(b, b.getIndexType()))))
      .value;
}

static SmallVector<mlir::Value> valuesOf(const Tiles &tiles) {
  SmallVector<mlir::Value> values;
  for (const Tile &tile : tiles)
    values.push_back(tile.value);
  return values;
}

Tiles KernelWriter::tilesOf(ValueRange values) {
  Tiles tiles;
  for (mlir::Value value : values)
    tiles.emplace_back(b, value);
  return tiles;
}

Tiles KernelWriter::fill(mlir::Block *block,
                         const std::function<Tiles()> &body) {
  OpBuilder::InsertionGuard guard(b);
  if (!block->empty())
    block->back().erase();
  b.setInsertionPointToEnd(block);
  Tiles results = body();
  scf::YieldOp::create(b, valuesOf(results));
  return results;
}

static void nameAfter(ValueRange values, const Tiles &models) {
  for (auto [value, model] : llvm::zip(values, models))
    if (auto argument = dyn_cast<BlockArgument>(value);
        argument && isa<NameLoc>(model.value.getLoc()))
      argument.setLoc(model.value.getLoc());
}

Tiles KernelWriter::loop(const Loop &loop, const Tiles &carried,
                         const LoopBody &body) {
  if (!loop.from.variable && !loop.to.variable &&
      loop.from.constant < loop.to.constant &&
      loop.to.constant <= loop.from.constant + loop.step)
    return body(loop.from, carried);
  // The counter has 32 bits, as block coordinates do.
  auto bounds =
      valuesOf({toI32(b, loop.from), toI32(b, loop.to), toI32(b, loop.step)});
  auto op =
      scf::ForOp::create(b, bounds[0], bounds[1], bounds[2], valuesOf(carried));
  Tile counter = let(loop.name + "_counter", Tile(b, op.getInductionVar()));
  Tiles inside = tilesOf(op.getRegionIterArgs());
  nameAfter(op.getRegionIterArgs(), fill(op.getBody(), [&] {
              return body(let(loop.name, toIndex(counter)), inside);
            }));
  return tilesOf(op.getResults());
}

Tiles KernelWriter::repeat(const Tiles &carried,
                           const std::function<Condition(const Tiles &)> &test,
                           const std::function<Tiles(const Tiles &)> &body) {
  SmallVector<mlir::Value> first = valuesOf(carried);
  auto op = scf::WhileOp::create(b, ValueRange(first).getTypes(), first,
                                 nullptr, nullptr);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(op.getBeforeBody());
  scf::ConditionOp::create(b, test(tilesOf(op.getBeforeArguments())).value(b),
                           op.getBeforeArguments());
  Tiles next = fill(op.getAfterBody(),
                    [&] { return body(tilesOf(op.getAfterArguments())); });
  nameAfter(op.getBeforeArguments(), next);
  nameAfter(op.getAfterArguments(), next);
  return tilesOf(op.getResults());
}

Tiles KernelWriter::either(const Condition &condition,
                           const std::function<Tiles()> &body,
                           const Tiles &otherwise) {
  if (!condition.test)
    return condition.never ? otherwise : body();
  SmallVector<mlir::Value> values = valuesOf(otherwise);
  auto op = scf::IfOp::create(b, ValueRange(values).getTypes(), condition.test,
                              /*withElseRegion=*/!values.empty());
  fill(op.thenBlock(), body);
  if (!values.empty())
    fill(op.elseBlock(), [&] { return otherwise; });
  return tilesOf(op.getResults());
}

void KernelWriter::when(const Condition &condition,
                        const std::function<void()> &body) {
  either(condition, [&] { return body(), Tiles(); }, {});
}

Tile KernelWriter::relayout(const Tile &tile, const NamedLayout &from,
                            const NamedLayout &to) {
  // MLIR 22 refuses a conversion of some sound layouts. DistributeTiles needs
  // none.
  if (from == to || !mlirAccepts(tile.shape(), from))
    return tile;
  return {b,
          xegpu::ConvertLayoutOp::create(b, tile.value.getType(), tile.value,
                                         attributeOf(from), attributeOf(to))};
}

Tile KernelWriter::dpas(const Tile &left, const Tile &right, const Tile &sums,
                        const DpasLayouts &layouts) {
  xegpu::LayoutAttr ofLeft = attributeOf(layouts.a);
  xegpu::LayoutAttr ofRight = attributeOf(layouts.b);
  Type type = VectorType::get({left.shape()[0], right.shape()[1]},
                              getElementTypeOrSelf(left.value).isInteger()
                                  ? Type(b.getI32Type())
                                  : b.getF32Type());
  return {b, xegpu::DpasOp::create(b, type, left.value, right.value, sums.value,
                                   ofLeft, ofRight, attributeOf(layouts.c))};
}

xegpu::LayoutAttr KernelWriter::attributeOf(const NamedLayout &layout) {
  auto field = [&](const Shape &values) {
    return values.empty()
               ? nullptr
               : b.getDenseI32ArrayAttr(llvm::to_vector_of<int32_t>(values));
  };
  auto attribute = xegpu::LayoutAttr::get(
      b.getContext(), field(layout.sgLayout), field(layout.sgData),
      field(layout.instData), field(layout.laneLayout), field(layout.laneData),
      field(layout.order));
  aliases.try_emplace(attribute, layout.name);
  return attribute;
}

xegpu::CachePolicyAttr KernelWriter::hint(xegpu::CachePolicy policy) {
  auto attribute = xegpu::CachePolicyAttr::get(b.getContext(), policy);
  aliases.try_emplace(attribute, xegpu::stringifyCachePolicy(policy).str());
  return attribute;
}

} // namespace xetune
