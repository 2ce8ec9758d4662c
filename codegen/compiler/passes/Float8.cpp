#include "codegen/compiler/passes/Float8.h"

#include "codegen/kernels/Tile.h"

using namespace mlir;
using enum arith::CmpIPredicate;

namespace xetune {

using enum ElementType;

// Of f32.
constexpr int kFraction = 23, kBias = 127, kInfinity = 0x7F800000;

namespace {

/// How an 8-bit float's bits relate to those of an f32.
struct Format {
  explicit Format(Type narrow)
      : hasInfinity(isa<Float8E5M2Type>(getElementTypeOrSelf(narrow))) {}

  bool hasInfinity;
  int fraction = hasInfinity ? 2 : 3, shift = kFraction - fraction;
  /// The least code that is not finite.
  int overflow = hasInfinity ? 0x7C : 0x7F;
  int rebias = (kBias - (hasInfinity ? 15 : 7)) << kFraction;
  /// A subnormal counts units in the last place of this f32, so adding or
  /// subtracting that converts it, and never makes a subnormal f32.
  int magic = rebias + ((1 + shift) << kFraction);
};

} // namespace

static Tile widened(const Tile &value, const Format &f) {
  Tile bits = resize(bitcast(value, I8), I32);
  Tile size = bits & 0x7F;
  Tile moved = size << f.shift;
  Tile small = bitcast(size | f.magic, F32) - std::bit_cast<float>(f.magic);
  Tile wide = select(compare(ult, size, 1 << f.fraction), bitcast(small, I32),
                     moved + f.rebias);
  wide = select(compare(uge, size, f.overflow), moved | kInfinity, wide);
  return bitcast(wide | (bits & 0x80) << 24, F32);
}

/// To nearest even. What is too large becomes an infinity, or without one NaN.
static Tile rounded(const Tile &value, const Format &f) {
  Tile bits = bitcast(convert(value, F32), I32);
  Tile size = bits & INT32_MAX;
  Tile sum = bitcast(size, F32) + std::bit_cast<float>(f.magic);
  Tile isOdd = size >> f.shift & 1;
  Tile normal =
      (size + isOdd - (f.rebias - (1 << (f.shift - 1)) + 1)) >> f.shift;
  Tile clamped(*value.b,
               arith::MinUIOp::create(*value.b, normal.value,
                                      splatLike(f.overflow, normal).value));
  Tile code = select(compare(ult, size, f.rebias + (1 << kFraction)),
                     bitcast(sum, I32) - f.magic, clamped);
  code = select(compare(ugt, size, kInfinity), 0x7F, code);
  return bitcast(resize(code | (bits >> 24 & 0x80), I8),
                 f.hasInfinity ? F8E5M2 : F8E4M3);
}

static bool isFloat8(Type type) {
  return isa<Float8E4M3FNType, Float8E5M2Type>(getElementTypeOrSelf(type));
}

void expandFloat8(Operation *root) {
  root->walk([](Operation *op) {
    if (!isa<arith::ExtFOp, arith::TruncFOp>(op))
      return;
    IrBuilder b(op->getLoc(), op);
    mlir::Value value = op->getOperand(0);
    Type from = value.getType();
    Type to = op->getResult(0).getType();
    if (isFloat8(from))
      value = widened({b, value}, Format(from)).value;
    else if (isFloat8(to) && !getElementTypeOrSelf(from).isF64())
      value = rounded({b, value}, Format(to)).value;
    else
      return;
    if (getElementTypeOrSelf(to).isF64())
      value = arith::ExtFOp::create(b, to, value);
    else if (value.getType() != to)
      value = arith::TruncFOp::create(b, to, value);
    op->getResult(0).replaceAllUsesWith(value);
    op->erase();
  });
}

LogicalResult retypeFloat8(Operation *root) {
  Type byte = IntegerType::get(root->getContext(), 8);
  bool hasAny = false;
  WalkResult checked = root->walk([&](Operation *op) -> WalkResult {
    if (llvm::none_of(op->getOperandTypes(), isFloat8) &&
        llvm::none_of(op->getResultTypes(), isFloat8))
      return success();
    hasAny = true;
    StringRef dialect = op->getName().getDialectNamespace();
    if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
      auto all = dyn_cast<DenseElementsAttr>(constant.getValue());
      constant.setValueAttr(
          all ? TypedAttr(all.bitcast(byte))
              : IntegerAttr::get(byte, cast<FloatAttr>(constant.getValue())
                                           .getValue()
                                           .bitcastToAPInt()));
    } else if (isa<xegpu::DpasOp>(op) || dialect == "math" ||
               (dialect == "arith" &&
                !isa<arith::BitcastOp, arith::SelectOp>(op))) {
      return op->emitOpError("cannot take 8-bit floats; widen them first");
    }
    return success();
  });
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](FloatType type) -> Type {
    return isFloat8(type) ? byte : Type(type);
  });
  if (hasAny)
    replacer.recursivelyReplaceElementsIn(root, /*replaceAttrs=*/true,
                                          /*replaceLocs=*/false,
                                          /*replaceTypes=*/true);
  return failure(checked.wasInterrupted());
}

} // namespace xetune
