// Reads the shares of loads, stores and dpas from their layouts, and infers
// those of the values that are computed from them.
#include "codegen/compiler/distribution/DistributeTiles.h"
#include "codegen/compiler/distribution/Share.h"
#include "codegen/compiler/passes/KernelLevel.h"
#include "codegen/kernels/Index.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace xetune {
namespace {

/// A layout's fields, with the strides of the ids that its `order` gives.
struct Spread : Layout {
  Shape sgStrides, laneStrides;
  int64_t subgroups = 1;
};

} // namespace

static Spread spreadOf(xegpu::DistributeLayoutAttr attribute) {
  Spread spread;
  if (auto slice = dyn_cast_if_present<xegpu::SliceAttr>(attribute)) {
    spread = spreadOf(slice.getParent());
    SmallVector<int64_t> dims(slice.getDims().asArrayRef());
    llvm::sort(dims, std::greater());
    for (Shape *field : {&spread.sgLayout, &spread.sgData, &spread.instData,
                         &spread.laneLayout, &spread.laneData,
                         &spread.sgStrides, &spread.laneStrides})
      for (int64_t dim : field->empty() ? ArrayRef<int64_t>() : dims)
        field->erase(field->begin() + dim);
  } else if (auto layout = cast_if_present<xegpu::LayoutAttr>(attribute)) {
    auto read = [](DenseI32ArrayAttr field) {
      return field ? Shape(field.asArrayRef().begin(), field.asArrayRef().end())
                   : Shape();
    };
    Shape order = read(layout.getOrder());
    spread = {{.sgLayout = read(layout.getSgLayout()),
               .sgData = read(layout.getSgData()),
               .instData = read(layout.getInstData()),
               .laneLayout = read(layout.getLaneLayout()),
               .laneData = read(layout.getLaneData())}};
    spread.sgStrides =
        subgroupStrides({.sgLayout = spread.sgLayout, .order = order});
    spread.laneStrides =
        subgroupStrides({.sgLayout = spread.laneLayout, .order = order});
    spread.subgroups = product(spread.sgLayout);
  }
  return spread;
}

static Spread spreadOf(Operation *access) {
  xegpu::DistributeLayoutAttr layout =
      cast<xegpu::AnchorLayoutInterface>(access).getAnchorLayout();
  for (Type type : access->getOperandTypes())
    if (auto block = dyn_cast<xegpu::TensorDescType>(type); block && !layout)
      layout = block.getLayoutAttr();
  return spreadOf(layout);
}

/// Gives the fields above the lanes their defaults.
static void complete(Spread &spread, const Shape &shape) {
  if (auto reason = whyNotDistributable(shape, spread))
    throw Undistributable(*reason);
  if (spread.sgLayout.empty())
    spread.sgStrides = spread.sgLayout = Shape(shape.size(), 1);
  for (size_t dim = spread.sgData.size(); dim < shape.size(); ++dim)
    spread.sgData.push_back(shape[dim] / spread.sgLayout[dim]);
  if (spread.instData.empty())
    spread.instData = spread.sgData;
}

static Share shareOf(Spread spread, const Shape &shape) {
  complete(spread, shape);
  Share share{.inst = spread.instData, .subgroups = spread.subgroups};
  for (auto [dim, stride] : llvm::enumerate(computeStrides(shape))) {
    share.digits.push_back({.id = Digit::Subgroup,
                            .divisor = spread.sgStrides[dim],
                            .count = std::min(spread.sgLayout[dim],
                                              shape[dim] / spread.sgData[dim]),
                            .stride = spread.sgData[dim] * stride});
    if (!spread.laneLayout.empty())
      share.digits.push_back({.id = Digit::Lane,
                              .divisor = spread.laneStrides[dim],
                              .count = spread.laneLayout[dim],
                              .stride = spread.laneData[dim] * stride});
  }
  std::erase_if(share.digits,
                [](const Digit &digit) { return digit.count == 1; });
  llvm::sort(share.digits);
  return share;
}

static Share shareOf(Spread spread, const Shape &shape,
                     const BlockLanes &lanes) {
  if (shape.size() != 2)
    throw Undistributable("a block is no matrix");
  spread.laneLayout = {1, kLanes};
  spread.laneData = {1, lanes.width};
  spread.laneStrides = {1, 1};
  if (lanes.isTransposed) {
    std::ranges::reverse(spread.laneLayout);
    std::ranges::reverse(spread.laneData);
  }
  return shareOf(spread, shape);
}

/// A lane has two bytes of a row at least.
static BlockLanes plainLanes(Type tile) {
  return {.width =
              getElementTypeOrSelf(tile).getIntOrFloatBitWidth() == 8 ? 2 : 1};
}

static BlockLanes dpasLanes(xegpu::DpasOp dpas, unsigned operand) {
  if (operand == 0)
    return plainLanes(dpas.getLhsType());
  return {.isPacked = operand == 1};
}

Share dpasShare(xegpu::DpasOp dpas, unsigned operand) {
  constexpr int64_t kMostRows = 8, kOperandBits = 256;
  Shape sums = tileShape(dpas.getResult());
  Spread c = spreadOf(dpas.getLayoutCdAttr());
  complete(c, sums);
  int64_t rows = std::gcd(c.instData[0], kMostRows);
  int64_t depth = kOperandBits / dpas.getLhsType().getElementTypeBitWidth();
  // A subgroup needs all of K, whatever the operand's own layout says.
  Spread spread = c;
  spread.laneLayout = spread.laneData = {};
  spread.instData = std::array{Shape{rows, depth}, Shape{depth, kLanes},
                               Shape{rows, kLanes}}[operand];
  Shape shape = operand == 2 ? sums : tileShape(dpas->getOperand(operand));
  if (operand < 2)
    spread.sgData[1 - operand] = shape[1 - operand];
  return shareOf(spread, shape, dpasLanes(dpas, operand));
}

mlir::Value receiverOf(OpOperand &use) {
  Operation *op = use.getOwner();
  unsigned number = use.getOperandNumber();
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return loop.getTiedLoopRegionIterArg(&use);
  if (isa<scf::ConditionOp>(op))
    return op->getParentOp()->getResult(number - 1);
  Operation *owner = isa<scf::YieldOp>(op) ? op->getParentOp() : op;
  if (auto loop = dyn_cast<LoopLikeOpInterface>(owner))
    return loop.getRegionIterArgs()[number];
  return owner->getResult(number);
}

static std::optional<BlockLanes> lanesWanted(mlir::Value tile,
                                             DenseSet<mlir::Value> &seen) {
  if (!seen.insert(tile).second)
    return std::nullopt;
  for (OpOperand &use : tile.getUses()) {
    Operation *user = use.getOwner();
    if (auto dpas = dyn_cast<xegpu::DpasOp>(user))
      return dpasLanes(dpas, use.getOperandNumber());
    std::optional<BlockLanes> lanes;
    if (isa<scf::SCFDialect>(user->getDialect()))
      lanes = lanesWanted(receiverOf(use), seen);
    else if (isa<xegpu::ConvertLayoutOp, vector::ExtractOp,
                 vector::ExtractStridedSliceOp, vector::InsertStridedSliceOp,
                 vector::TransposeOp>(user) ||
             user->hasTrait<OpTrait::Elementwise>())
      lanes = lanesWanted(user->getResult(0), seen);
    if (lanes) {
      lanes->isTransposed ^= isa<vector::TransposeOp>(user);
      return lanes;
    }
  }
  return std::nullopt;
}

static xegpu::TensorDescType blockOf(Operation *access) {
  return cast<xegpu::TensorDescType>(
      access->getOperand(isa<xegpu::StoreNdOp>(access) ? 1 : 0).getType());
}

bool saysLanes(Operation *access) {
  return !spreadOf(access).laneLayout.empty();
}

BlockLanes blockLanes(Operation *access) {
  Spread spread = spreadOf(access);
  if (spread.laneLayout == Shape{1, kLanes})
    return {.isPacked = spread.laneData[0] > 1, .width = spread.laneData[1]};
  if (spread.laneLayout == Shape{kLanes, 1})
    return {.isTransposed = true,
            .isPacked = spread.laneData[1] > 1,
            .width = spread.laneData[0]};
  if (!spread.laneLayout.empty())
    throw Undistributable("no block message has this lane_layout");
  DenseSet<mlir::Value> seen;
  std::optional<BlockLanes> wanted;
  if (access->getNumResults() == 1)
    wanted = lanesWanted(access->getResult(0), seen);
  xegpu::TensorDescType block = blockOf(access);
  BlockLanes lanes = wanted.value_or(plainLanes(block.getElementType()));
  lanes.isPacked &= block.getElementTypeBitWidth() < 32;
  return lanes;
}

Share blockShare(Operation *access) {
  Shape shape = blockOf(access).getShape().vec();
  Spread spread = spreadOf(access);
  if (!isa<xegpu::PrefetchNdOp>(access))
    return shareOf(spread, shape, blockLanes(access));
  spread.laneLayout = spread.laneData = {};
  return shareOf(spread, shape);
}

Share scatteredShare(Operation *access, const Shape &shape) {
  auto hint = access->getAttrOfType<IntegerAttr>(kContiguityAttribute);
  auto chunk = access->getAttrOfType<IntegerAttr>("chunk_size");
  bool hasChunks = chunk && chunk.getInt() > 1;
  Spread spread = spreadOf(access);
  complete(spread, shape);
  if (spread.laneLayout.empty()) {
    spread.laneLayout = spread.laneData = Shape(shape.size(), 1);
    int64_t left = kLanes;
    for (size_t dim = shape.size() - (hasChunks ? 1 : 0); dim-- > 0;
         left /= spread.laneLayout[dim])
      spread.laneLayout[dim] = std::gcd(spread.instData[dim], left);
    spread.laneStrides = subgroupStrides({.sgLayout = spread.laneLayout});
  }
  Share share = shareOf(spread, shape);
  if (isa<xegpu::LoadMatrixOp, xegpu::StoreMatrixOp>(access)) {
    for (size_t dim = 0; dim < shape.size(); ++dim)
      if (spread.laneLayout[dim] > 1)
        share.inst[dim] = spread.laneData[dim];
    return share;
  }
  share.inst.assign(shape.size(), 1);
  share.inst.back() =
      hasChunks ? shape.back()
                : std::gcd(hint ? hint.getInt() : 1, spread.laneData.back());
  return share;
}

Selection offsetsOf(Selection elements, int64_t chunk) {
  for (Digit &digit : elements.digits) {
    if (digit.stride % chunk != 0)
      throw Undistributable("a layout splits a chunk");
    digit.stride /= chunk;
  }
  for (int64_t &position : elements.positions)
    position /= chunk;
  return elements;
}

/// How the digits of an operation's first operand appear in its result.
static Digits digitsThrough(Operation *op, Digits digits) {
  Shape from = tileShape(op->getOperand(0));
  Shape to = tileShape(op->getResult(0));
  auto through = [&](CoordinateMap map) {
    return mapped({.digits = digits}, from, to, map).digits;
  };
  return TypeSwitch<Operation *, Digits>(op)
      .Case([&](vector::TransposeOp turn) {
        return through([&](const Shape &at) {
          return permuted(at, turn.getPermutation());
        });
      })
      .Case<vector::BroadcastOp, vector::ExtractOp,
            vector::ExtractStridedSliceOp, vector::InsertStridedSliceOp>(
          [&](auto) {
            return through([&](Shape at) {
              at.insert(at.begin(), to.size(), 0);
              return Shape(at.end() - std::ssize(to), at.end());
            });
          })
      .Case([&](vector::MultiDimReductionOp reduction) {
        return through([&](const Shape &at) {
          Shape kept;
          for (auto [coordinate, isReduced] :
               llvm::zip(at, reduction.getReductionMask()))
            if (!isReduced)
              kept.push_back(coordinate);
          return kept;
        });
      })
      .Case([&](vector::BitCastOp) {
        for (Digit &digit : digits) {
          if (digit.stride * to.back() % from.back() != 0)
            throw Undistributable(
                "a bitcast joins the elements of several lanes");
          digit.stride = digit.stride * to.back() / from.back();
        }
        return digits;
      })
      .Default(digits);
}

DenseMap<mlir::Value, Share> inferShares(gpu::GPUFuncOp kernel) {
  DenseMap<mlir::Value, Share> shares;
  bool changed = true;
  auto offer = [&](mlir::Value value, const Share &more) {
    if (tileShape(value).empty())
      return;
    auto [entry, isNew] = shares.try_emplace(value);
    Share before = entry->second;
    Share &share = entry->second;
    llvm::append_range(share.digits, more.digits);
    llvm::sort(share.digits);
    share.digits.erase(llvm::unique(share.digits), share.digits.end());
    if (share.inst.empty())
      share.inst = more.inst;
    changed |= isNew || share != before;
  };
  auto pass = [&](mlir::Value from, mlir::Value to) {
    if (shares.contains(from))
      offer(to, shares.lookup(from));
  };
  // What a loop carries may depend on no load, as offsets do, and its users
  // then decide.
  DenseSet<mlir::Value> asked;
  std::function<void(mlir::Value, const Digits &)> ask =
      [&](mlir::Value value, const Digits &digits) {
        Operation *op = value.getDefiningOp();
        if (tileShape(value).empty() || shares.contains(value) ||
            !asked.insert(value).second)
          return;
        if (!op || op->getNumRegions() > 0)
          offer(value, {.digits = digits});
        else if (op->hasTrait<OpTrait::Elementwise>())
          for (mlir::Value operand : op->getOperands())
            ask(operand, digits);
      };
  auto visitUser = [&](Operation *op) {
    auto askScattered = [&](auto access) {
      Shape shape = tileShape(access.getValue());
      if (shape.empty() || !access.getOffsets())
        return;
      Digits digits = scatteredShare(op, shape).digits;
      ask(access.getValue(), digits);
      digits = offsetsOf({digits}, access.getChunkSize().value_or(1)).digits;
      ask(access.getOffsets(), digits);
      ask(access.getMask(), digits);
    };
    TypeSwitch<Operation *>(op)
        .Case<xegpu::LoadGatherOp, xegpu::StoreScatterOp>(askScattered)
        .Case([&](xegpu::StoreNdOp store) {
          ask(store.getValue(), blockShare(op).digits);
        });
  };
  auto visit = [&](Operation *op) {
    if (op->getNumRegions() > 0)
      for (mlir::Value value : definedBy(op))
        for (mlir::Value incoming : incomingValues(value))
          pass(incoming, value);
    if (auto loop = dyn_cast<scf::ForOp>(op))
      for (auto [inside, after] :
           llvm::zip(loop.getRegionIterArgs(), loop.getResults())) {
        pass(inside, after);
        pass(after, inside);
      }
    if (op->getNumResults() != 1 || op->getNumRegions() > 0 ||
        op->getNumOperands() == 0 || tileShape(op->getResult(0)).empty())
      return;
    mlir::Value result = op->getResult(0);
    // Only what comes from a dpas is grouped as its accumulators are.
    if (auto dpas = dyn_cast<xegpu::DpasOp>(op))
      offer(result, dpasShare(dpas, 2));
    else if (isa<xegpu::LoadNdOp>(op))
      offer(result, {.digits = blockShare(op).digits});
    else if (isa<xegpu::LoadGatherOp, xegpu::LoadMatrixOp>(op))
      offer(result, {.digits = scatteredShare(op, tileShape(result)).digits});
    else if (op->hasTrait<OpTrait::Elementwise>())
      for (mlir::Value operand : op->getOperands())
        pass(operand, result);
    else if (shares.contains(op->getOperand(0)))
      offer(result, {.digits = digitsThrough(
                         op, shares.lookup(op->getOperand(0)).digits)});
    if (auto insertion = dyn_cast<vector::InsertStridedSliceOp>(op))
      pass(insertion.getDest(), result);
  };
  while (std::exchange(changed, false)) {
    kernel.walk<WalkOrder::PreOrder>(visit);
    if (!changed)
      kernel.walk(visitUser);
  }
  return shares;
}

} // namespace xetune
