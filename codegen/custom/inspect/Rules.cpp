// xetune's legality rules, as they apply to any kernel's operations.
#include "space/Rules.h"
#include "codegen/compiler/passes/FirstError.h"
#include "codegen/custom/inspect/Flow.h"
#include "codegen/custom/inspect/Inspection.h"
#include "space/BlockIo.h"

using namespace mlir;

namespace xetune {

/// Why an operation breaks a rule, if it does.
using Why = std::optional<std::string>;

static SmallVector<SpreadTile, 4> tilesOf(Operation *op) {
  SmallVector<SpreadTile, 4> tiles;
  for (mlir::Value value : definedBy(op))
    tiles.emplace_back(value);
  if (auto access = MemoryAccess::of(op))
    tiles.push_back(access->tile);
  if (auto dpas = dyn_cast<xegpu::DpasOp>(op))
    tiles.append({SpreadTile(dpas.getLhs(), dpas.getLayoutAAttr()),
                  SpreadTile(dpas.getRhs(), dpas.getLayoutBAttr())});
  llvm::erase_if(tiles, [](const SpreadTile &tile) { return !tile.attribute; });
  return tiles;
}

static Why divisibility(Operation *op, const Inspection &) {
  for (const SpreadTile &tile : tilesOf(op)) {
    Shape order = tile.layout.order;
    llvm::sort(order);
    if (!llvm::equal(order, llvm::seq(std::ssize(order))))
      return cat("in ", tile.describe(), ", order must list each dimension");
    if (isa<xegpu::LayoutAttr>(tile.attribute) &&
        !tile.layout.laneLayout.empty() &&
        llvm::product_of(tile.attribute.getEffectiveLaneLayoutAsInt()) !=
            kLanes)
      return cat("in ", tile.describe(), ", lane_layout must have 16 lanes");
    if (auto reason = whyNotDistributable(tile.shape, tile.layout))
      return cat("in ", tile.describe(), ", ", *reason);
  }
  return std::nullopt;
}

static Why subgroupCount(Operation *op, const Inspection &in) {
  // A descriptor may be for a prefetch, which any number of subgroups can
  // share.
  if (isa<xegpu::CreateNdDescOp, xegpu::UpdateNdOffsetOp, xegpu::PrefetchNdOp>(
          op) ||
      op->getNumRegions() > 0)
    return std::nullopt;
  int64_t subgroups = in.lanes() / kLanes;
  for (Operation *outer = op; outer; outer = outer->getParentOp())
    if (auto range = outer->getAttrOfType<xegpu::RangeAttr>("sg_id_range"))
      subgroups = range.getEnd().getInt() - range.getStart().getInt();
  // Subgroups past a layout's last repeat its first, which only a store minds.
  auto access = MemoryAccess::of(op);
  bool mayRepeat = !access || access->kind == MemoryAccess::Load;
  for (const SpreadTile &tile : tilesOf(op))
    if (tile.isForWorkgroup() && (mayRepeat ? subgroups % tile.subgroups() != 0
                                            : subgroups != tile.subgroups()))
      return cat(tile.describe(), " is for ", tile.subgroups(),
                 " subgroups, but ", subgroups, " run it");
  return std::nullopt;
}

static Why otherOwners(const SpreadTile &made, const SpreadTile &used) {
  if (!made.isForWorkgroup() || !used.isForWorkgroup() ||
      made.shape != used.shape || made.attribute == used.attribute)
    return std::nullopt;
  for (size_t dim = 0; dim < made.shape.size(); ++dim)
    if (made.ownersAlong(dim) != used.ownersAlong(dim))
      return cat(made.describe(), " is used as ", used.describe(),
                 ", which hands elements to other subgroups; make the two "
                 "agree, or go through SLM");
  return std::nullopt;
}

static Why carriedLayouts(Operation *op, const Inspection &) {
  for (mlir::Value value : definedBy(op))
    for (mlir::Value incoming : incomingValues(value))
      if (Why why = otherOwners(SpreadTile(incoming), SpreadTile(value)))
        return why;
  return std::nullopt;
}

static Why operandLayouts(Operation *op, const Inspection &) {
  SmallVector<std::pair<mlir::Value, SpreadTile>, 3> uses;
  if (auto dpas = dyn_cast<xegpu::DpasOp>(op)) {
    uses = {{dpas.getLhs(), SpreadTile(dpas.getLhs(), dpas.getLayoutAAttr())},
            {dpas.getRhs(), SpreadTile(dpas.getRhs(), dpas.getLayoutBAttr())}};
    if (dpas.getAcc())
      uses.emplace_back(dpas.getAcc(), SpreadTile(dpas.getResult()));
  } else if (auto access = MemoryAccess::of(op)) {
    uses.emplace_back(op->getOperand(0), access->tile);
    uses.emplace_back(access->place, access->tile);
  } else if (op->getNumResults() > 0 && (op->hasTrait<OpTrait::Elementwise>() ||
                                         isa<xegpu::ConvertLayoutOp>(op))) {
    for (mlir::Value operand : op->getOperands())
      uses.emplace_back(operand, SpreadTile(op->getResult(0)));
  }
  for (const auto &[value, used] : uses)
    if (Why why = otherOwners(SpreadTile(value), used))
      return why;
  return std::nullopt;
}

static std::optional<std::array<SpreadTile, 3>> dpasTiles(Operation *op) {
  auto dpas = dyn_cast<xegpu::DpasOp>(op);
  if (!dpas || dpas.getLhsType().getRank() != 2 ||
      dpas.getRhsType().getRank() != 2)
    return std::nullopt;
  return std::array{SpreadTile(dpas.getLhs(), dpas.getLayoutAAttr()),
                    SpreadTile(dpas.getRhs(), dpas.getLayoutBAttr()),
                    SpreadTile(dpas.getResult())};
}

static Why dpasOperands(Operation *op, const Inspection &) {
  auto tiles = dpasTiles(op);
  if (!tiles || !llvm::all_of(*tiles, std::mem_fn(&SpreadTile::isForWorkgroup)))
    return std::nullopt;
  const auto &[a, b, c] = *tiles;
  int64_t depth = std::min(a.layout.sgData[1], b.layout.sgData[0]);
  if (depth != a.shape[1])
    return cat("each subgroup needs all ", a.shape[1],
               " of a dpas's K, but sg_data gives it ", depth,
               "; MLIR would drop the rest");
  if (a.ownersAlong(0) != c.ownersAlong(0))
    return cat("the rows of A, ", a.describe(), ", are not dealt as those of ",
               c.describe());
  if (b.ownersAlong(1) != c.ownersAlong(1))
    return cat("the columns of B, ", b.describe(),
               ", are not dealt as those of ", c.describe());
  return std::nullopt;
}

static Why dpasShape(Operation *op, const Inspection &) {
  auto tiles = dpasTiles(op);
  if (!tiles)
    return std::nullopt;
  const auto &[a, b, c] = *tiles;
  int64_t rows = c.instruction()[0];
  int64_t depth = 256 / a.bits;
  if (llvm::is_contained({2, 4, 8}, rows) &&
      a.instruction() == Shape{rows, depth} &&
      b.instruction() == Shape{depth, kLanes} && c.instruction()[1] == kLanes)
    return std::nullopt;
  return cat("a dpas multiplies Mx", depth, " by ", depth,
             "x16 into Mx16, with M of 2, 4 or 8, but inst_data asks for ",
             join(a.instruction(), "x"), " by ", join(b.instruction(), "x"),
             " into ", join(c.instruction(), "x"));
}

static Why blockShape(Operation *op, const Inspection &in) {
  auto access = MemoryAccess::of(op);
  if (in.level == KernelLevel::Lane || !access ||
      !isa<xegpu::LoadNdOp, xegpu::StoreNdOp, xegpu::PrefetchNdOp>(op))
    return std::nullopt;
  Shape tile = access->tile.instruction();
  if (tile.size() != 2)
    return "a block access must be 2-D; use a descriptor of one row";
  std::vector<BlockOp> messages = {BlockOp::Read, BlockOp::ReadTransform,
                                   BlockOp::ReadTranspose};
  if (access->kind != MemoryAccess::Load)
    messages = {access->kind == MemoryAccess::Store ? BlockOp::Write
                                                    : BlockOp::Prefetch};
  int64_t bits = access->tile.bits;
  for (BlockOp message : messages)
    if (in.architecture.moves(message, bits, tile[0], tile[1]) ||
        in.architecture.has({.op = message,
                             .bits = bits,
                             .height = tile[0],
                             .width = tile[1],
                             .count = 1}))
      return std::nullopt;
  return cat("no block message of ", op->getName().stripDialect().str(),
             " moves ", join(tile, "x"), " elements of ", bits,
             " bits; give it another inst_data, such as [8, ",
             bits == 8 ? 32 : 16, "]");
}

static Why chunkSize(Operation *op, const Inspection &in) {
  auto attribute = op->getAttrOfType<IntegerAttr>("chunk_size");
  auto access = MemoryAccess::of(op);
  if (!attribute || !access || attribute.getInt() == 1)
    return std::nullopt;
  int64_t mostBytes = in.architecture.scatteredBytes / kLanes;
  int64_t chunk = attribute.getInt();
  int64_t bits = chunk * access->tile.bits;
  if ((chunk == 3 || isPowerOfTwo(chunk)) && bits % 32 == 0 &&
      bits <= 8 * mostBytes)
    return std::nullopt;
  return cat("a chunk of ", chunk, " elements has ", bits / 8,
             " bytes, but must be 3 or a power of two of them, in whole 32-bit "
             "words, and at most ",
             mostBytes, " bytes");
}

static Why replicatedStore(Operation *op, const Inspection &) {
  auto access = MemoryAccess::of(op);
  if (!access || access->kind != MemoryAccess::Store)
    return std::nullopt;
  const SpreadTile &tile = access->tile;
  for (auto [extent, subgroups, share] :
       llvm::zip(tile.shape, tile.layout.sgLayout, tile.layout.sgData))
    if (subgroups * share > extent)
      return cat("several subgroups hold each element of ", tile.describe(),
                 ", so storing it is a data race");
  return std::nullopt;
}

static Why wholeSubgroups(Operation *op, const Inspection &in) {
  if (op != in.kernel || in.level == KernelLevel::Lane ||
      in.lanes() % kLanes == 0)
    return std::nullopt;
  return cat("a workgroup of ", in.lanes(),
             " lanes is not whole subgroups of 16");
}

static Why workgroupSize(Operation *op, const Inspection &in) {
  std::string why;
  if (op != in.kernel)
    return std::nullopt;
  return fitsOneCore(in.architecture, ceilDiv(in.lanes(), kLanes), 1, in.grf,
                     &why)
             ? Why()
             : why;
}

static Why sharedMemorySize(Operation *op, const Inspection &in) {
  auto kernel = dyn_cast<gpu::GPUFuncOp>(op);
  if (!kernel)
    return std::nullopt;
  double bytes = 0;
  auto add = [&](Type type) {
    auto memref = dyn_cast<MemRefType>(type);
    if (isShared(type) && memref.hasStaticShape() &&
        memref.getElementType().isIntOrFloat())
      bytes += llvm::alignTo(memref.getNumElements() *
                                 memref.getElementTypeBitWidth() / 8,
                             kTensorAlignment);
  };
  for (mlir::Value attribution : kernel.getWorkgroupAttributions())
    add(attribution.getType());
  DenseSet<StringRef> globals;
  kernel->walk([&](Operation *inner) {
    auto global = dyn_cast<memref::GetGlobalOp>(inner);
    if (global ? globals.insert(global.getName()).second
               : isa<memref::AllocOp, memref::AllocaOp>(inner))
      add(inner->getResult(0).getType());
  });
  std::string why;
  return fitsSlm(in.architecture, int64_t(std::min(bytes, 1e18)), &why) ? Why()
                                                                        : why;
}

static Why tileLimit(Operation *op, const Inspection &in) {
  std::string why;
  for (mlir::Value result : op->getResults()) {
    SpreadTile tile(result);
    // At workgroup level a vector with no layout is an error of its own.
    if (in.level == KernelLevel::Workgroup && !tile.isForWorkgroup())
      continue;
    double bytes = tile.subgroupElements() * double(tile.bits) / 8 *
                   (in.level == KernelLevel::Lane ? kLanes : 1);
    if (isa<VectorType>(result.getType()) &&
        !withinTileLimit(int64_t(std::min(bytes, 1e18)), &why))
      return why;
  }
  return std::nullopt;
}

namespace {
struct OperationRule {
  const char *name;
  Rule::Basis basis;
  Why (*check)(Operation *, const Inspection &);
  bool isForAnyCompiler = false;
};
} // namespace

/// The others may take it that the first one holds everywhere.
constexpr auto kRules = std::to_array<OperationRule>({
    {"layout", Rule::Lowering, divisibility},
    {"workgroup_size", Rule::Hardware, wholeSubgroups},
    {"workgroup_size", Rule::Hardware, workgroupSize, true},
    {"slm_size", Rule::Hardware, sharedMemorySize, true},
    {"subgroup_count", Rule::Lowering, subgroupCount},
    {"carried_layout", Rule::Lowering, carriedLayouts},
    {"operand_layout", Rule::Lowering, operandLayouts},
    {"dpas_operands", Rule::Lowering, dpasOperands},
    {"dpas_shape", Rule::Hardware, dpasShape},
    {"block_shape", Rule::Hardware, blockShape},
    {"chunk_size", Rule::Hardware, chunkSize},
    {"replicated_store", Rule::Hardware, replicatedStore},
    {"tile_limit", Rule::Limit, tileLimit},
});

std::vector<std::pair<std::string, Rule::Basis>> instanceRules() {
  std::vector<std::pair<std::string, Rule::Basis>> all = {
      {kLaunchRule, Rule::Limit},
      {kPlaceholderRule, Rule::Limit},
      {kMlirRule, Rule::Lowering}};
  for (const OperationRule &rule : kRules)
    if (all.back().first != rule.name)
      all.emplace_back(rule.name, rule.basis);
  return all;
}

bool hasSoundLayouts(const Inspection &inspection) {
  return !anyWithin(inspection.kernel, [&](Operation *op) {
    return divisibility(op, inspection).has_value();
  });
}

std::vector<Violation> checkRules(const Inspection &inspection,
                                  const CompilerSpec &compiler) {
  std::vector<Violation> broken;
  for (const OperationRule &rule : kRules) {
    if (!rule.isForAnyCompiler && compiler.can.judgesKernels)
      continue;
    inspection.kernel->walk<WalkOrder::PreOrder>([&](Operation *op) {
      Why why = rule.check(op, inspection);
      if (!why)
        return WalkResult::advance();
      broken.push_back({rule.name, located(inspection.file, op->getLoc(), *why),
                        rule.basis});
      return WalkResult::interrupt();
    });
    if (&rule == kRules.data() && !broken.empty())
      break;
  }
  return broken;
}

} // namespace xetune
