#include "codegen/custom/inspect/Arithmetic.h"

#include "codegen/custom/inspect/Flow.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/SetVector.h"

#include <cmath>
#include <numeric>

using namespace mlir;

namespace xetune {

/// Errors in units in the last place. OpenCL allows a division 2.5 and a
/// function up to 16, and a function magnifies its argument's error.
constexpr double kBasicUlps = 4, kFunctionUlps = 64;
/// A sum of n terms in another order, or truncated as dpas may, differs by this
/// many times the root of n.
constexpr double kSumUlps = 8;
constexpr double kF32Ulp = 0x1p-23;
/// The bound for this length covers any longer sum, and one whose length is not
/// plain to see.
constexpr double kLongSum = 1 << 14;

static bool isFloat(Type type) {
  return isa<FloatType>(getElementTypeOrSelf(type));
}

static bool sumsAcrossElements(Operation *op) {
  return isNamed(op, "xegpu.dpas", "xegpu.dpas_mx", "xegpu.atomic_rmw",
                 "gpu.subgroup_reduce", "gpu.all_reduce") ||
         isa<vector::ReductionOp, vector::MultiDimReductionOp,
             vector::ContractionOp, vector::ScanOp, memref::AtomicRMWOp>(op);
}

static bool computesOnFloats(Operation *op) {
  bool computes =
      sumsAcrossElements(op) ||
      isa<vector::FMAOp, vector::OuterProductOp>(op) ||
      (isa_and_present<arith::ArithDialect, math::MathDialect>(
           op->getDialect()) &&
       !isa<arith::ConstantOp, arith::SelectOp, arith::BitcastOp>(op));
  return computes && (llvm::any_of(op->getOperandTypes(), isFloat) ||
                      llvm::any_of(op->getResultTypes(), isFloat));
}

static bool isConversion(Operation *op) {
  return isa<arith::TruncFOp, arith::SIToFPOp, arith::UIToFPOp>(op);
}

static bool neverRounds(Operation *op) {
  return isa<arith::ExtFOp, arith::NegFOp, arith::CmpFOp, arith::MaximumFOp,
             arith::MinimumFOp, arith::MaxNumFOp, arith::MinNumFOp,
             arith::FPToSIOp, arith::FPToUIOp, math::AbsFOp, math::CopySignOp,
             math::ClampFOp, math::FloorOp, math::CeilOp, math::RoundOp,
             math::RoundEvenOp, math::TruncOp, math::IsNaNOp, math::IsInfOp,
             math::IsFiniteOp, math::IsNormalOp>(op);
}

static bool adds(Operation *op) {
  return isa<arith::AddFOp, arith::SubFOp, math::FmaOp, vector::FMAOp,
             vector::OuterProductOp>(op);
}

static bool isAlgebraic(Operation *op) {
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
    return false;
  return neverRounds(op) || isConversion(op) || adds(op) ||
         sumsAcrossElements(op) ||
         isa<arith::MulFOp, arith::DivFOp, math::SqrtOp, math::RsqrtOp>(op);
}

/// Half a unit in the last place, if the result is a float narrower than f32.
static double narrowRounding(Operation *op) {
  auto type = op->getNumResults() == 0 || neverRounds(op)
                  ? FloatType()
                  : dyn_cast<FloatType>(getElementTypeOrSelf(op->getResult(0)));
  return type && type.getWidth() < 32
             ? std::ldexp(1, -int(type.getFPMantissaWidth()))
             : 0;
}

/// Whether a loop reads a buffer that it writes, and so may keep a sum there.
static bool updatesMemory(Operation *loop) {
  DenseSet<mlir::Value> written;
  SmallVector<mlir::Value> read;
  loop->walk([&](MemoryEffectOpInterface op) {
    SmallVector<MemoryEffects::EffectInstance> effects;
    op.getEffects(effects);
    for (const auto &effect : effects)
      if (isa<MemoryEffects::Write>(effect.getEffect()))
        written.insert(effect.getValue());
      else if (isa<MemoryEffects::Read>(effect.getEffect()))
        read.push_back(effect.getValue());
  });
  return llvm::any_of(read, [&](mlir::Value v) { return written.contains(v); });
}

/// How many times `op` may be applied to its own result.
static double chainLength(Operation *op) {
  if (sumsAcrossElements(op))
    return kLongSum;
  if (!adds(op) &&
      llvm::none_of(op->getOperands(), llvm::IsaPred<BlockArgument>))
    return 1;
  double length = 1;
  for (Operation *outer = op->getParentOp(); outer;
       outer = outer->getParentOp()) {
    if (auto nest = dyn_cast<linalg::LinalgOp>(outer)) {
      for (auto [range, kind] :
           llvm::zip(nest.getStaticLoopRanges(), nest.getIteratorTypesArray()))
        if (kind == utils::IteratorType::reduction)
          length *= range < 0 ? kLongSum : double(range);
    } else if (auto loop = dyn_cast<LoopLikeOpInterface>(outer)) {
      std::optional<APInt> trips = loop.getStaticTripCount();
      if (llvm::any_of(outer->getResultTypes(), isFloat))
        length *= trips ? trips->roundToDouble() : kLongSum;
      else if (updatesMemory(outer))
        length = std::max(length, kLongSum);
    }
  }
  return std::min(length, kLongSum);
}

/// Whether `op`'s result may become A or B of a dpas, directly or through SLM.
static bool feedsDpas(Operation *op) {
  SetVector<mlir::Value> seen;
  seen.insert(op->getResult(0));
  for (size_t i = 0; i < seen.size(); ++i)
    for (OpOperand &use : seen[i].getUses()) {
      Operation *user = use.getOwner();
      if (auto access = MemoryAccess::of(user)) {
        if (argumentsBehind(access->place).empty())
          return true;
      } else if (!isNamed(user, "xegpu.dpas")) {
        seen.insert_range(user->getResults());
      } else if (use.getOperandNumber() < 2) {
        return true;
      }
    }
  return false;
}

/// Another version may round such a constant otherwise, or use its inverse.
static bool hasFloatConstant(Operation *root) {
  return anyWithin(root, [](Operation *op) {
    return isa<arith::ConstantOp, memref::GetGlobalOp>(op) &&
           isFloat(op->getResult(0).getType()) &&
           !matchPattern(op, m_AnyZeroFloat());
  });
}

Arithmetic arithmeticOf(Operation *root, int narrowOutputs) {
  Arithmetic result;
  SmallVector<Operation *> rounding;
  SmallVector<double> narrow;
  bool hasDpas = false;
  bool hasConstant = hasFloatConstant(root);
  root->walk([&](Operation *op) {
    if (!computesOnFloats(op))
      return;
    result.computesOnFloats = true;
    result.isAlgebraic &= isAlgebraic(op);
    hasDpas |= isNamed(op, "xegpu.dpas");
    double half = narrowRounding(op);
    if (half > 0) {
      narrow.push_back(half);
      result.roundsForDpas |= feedsDpas(op);
    }
    if (neverRounds(op) || isConversion(op))
      return;
    rounding.push_back(op);
    result.error += kF32Ulp * (isAlgebraic(op) ? kBasicUlps : kFunctionUlps);
    // A constant was rounded too, and a function may be an ulp or two off.
    if (hasConstant || !isAlgebraic(op))
      result.error += half * (isAlgebraic(op) ? 1 : kBasicUlps);
    if (double length = chainLength(op); length > 1) {
      result.hasReduction = true;
      result.error += std::max(half, kF32Ulp) * kSumUlps * std::sqrt(length);
    }
  });
  result.roundsForDpas &= hasDpas;

  // The one rounding of each narrow output does not count as error.
  llvm::sort(narrow);
  narrow.truncate(std::max(0, int(narrow.size()) - narrowOutputs));
  // IEEE 754 fixes the result of a single sum or product, and of every
  // conversion.
  bool isOneOperation =
      rounding.size() == 1 && narrow.empty() && !result.hasReduction &&
      isa<arith::AddFOp, arith::SubFOp, arith::MulFOp>(rounding[0]) &&
      !hasConstant;
  if (rounding.empty() || isOneOperation)
    result.error = 0;
  else
    result.error += kBasicUlps * std::reduce(narrow.begin(), narrow.end());
  return result;
}

/// The extent of the one dimension that `loaded` indexes, if that is all that
/// it is used for and the access is a load. Else 0.
static int64_t indexedExtent(mlir::Value loaded) {
  auto type = dyn_cast<IntegerType>(loaded.getType());
  if (!type || type.getWidth() > 32 || !loaded.hasOneUse())
    return 0;
  bool isUnsigned =
      isa<arith::ExtUIOp, arith::IndexCastUIOp>(*loaded.user_begin());
  int64_t extent = int64_t{1} << (type.getWidth() - (isUnsigned ? 0 : 1));
  while (loaded.hasOneUse() &&
         isa<arith::ExtSIOp, arith::ExtUIOp, arith::IndexCastOp,
             arith::IndexCastUIOp>(*loaded.user_begin()))
    loaded = loaded.user_begin()->getResult(0);
  for (OpOperand &use : loaded.getUses()) {
    Operation *user = use.getOwner();
    if (!isa<memref::LoadOp, vector::LoadOp>(user))
      return 0;
    auto table = cast<MemRefType>(user->getOperand(0).getType());
    unsigned dim = use.getOperandNumber() - 1;
    if (table.isDynamicDim(dim) ||
        (isa<vector::LoadOp>(user) && dim + 1 == table.getRank()))
      return 0;
    extent = std::min(extent, table.getDimSize(dim));
  }
  return extent;
}

std::map<unsigned, int64_t> indexArguments(Operation *kernel,
                                           const Arithmetic &arithmetic) {
  // A large integer would also make an exponential or a sine meaningless.
  SetVector<mlir::Value> seen;
  kernel->walk([&](Operation *op) {
    if (isa<arith::IndexCastOp, arith::IndexCastUIOp, scf::ForOp,
            scf::ConditionOp>(op) ||
        op->getName().getDialectNamespace() == "index" ||
        (!arithmetic.isAlgebraic && isa<arith::SIToFPOp, arith::UIToFPOp>(op)))
      seen.insert_range(op->getOperands().take_front(
          isa<scf::ForOp>(op) ? 3 : std::min(1U, op->getNumOperands())));
  });

  std::map<unsigned, int64_t> extents;
  for (size_t i = 0; i < seen.size(); ++i) {
    mlir::Value value = seen[i];
    Operation *op = value.getDefiningOp();
    if (isFloat(value.getType()))
      continue;
    if (!op || op->getNumRegions() > 0) {
      seen.insert_range(incomingValues(value));
    } else if (auto access = MemoryAccess::of(op)) {
      int64_t extent = indexedExtent(value);
      for (unsigned position : argumentsBehind(access->place)) {
        int64_t &least = extents.try_emplace(position, extent).first->second;
        least = std::min(least, extent);
      }
    } else if (!isa<arith::AndIOp, arith::RemUIOp, arith::ShRUIOp>(op)) {
      // Those three take a field out of a word, whose every bit may be set.
      seen.insert_range(op->getOperands());
    }
  }
  return extents;
}

} // namespace xetune
