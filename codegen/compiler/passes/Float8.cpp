#include "codegen/compiler/passes/Float8.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using enum arith::CmpIPredicate;

namespace xetune {
namespace {

/// Builds operations on the bits of scalars or vectors of one shape.
class Conversion : ImplicitLocOpBuilder {
public:
  Conversion(Operation *op, Type narrowType)
      : ImplicitLocOpBuilder(op->getLoc(), op), narrow(narrowType),
        hasInfinity(isa<Float8E5M2Type>(getElementTypeOrSelf(narrow))),
        fraction(hasInfinity ? 2 : 3), bias(hasInfinity ? 15 : 7) {}

  mlir::Value widen(mlir::Value value, Type to);
  mlir::Value round(mlir::Value value);

private:
  Type shaped(Type element) const {
    auto vector = dyn_cast<VectorType>(narrow);
    return vector ? vector.clone(element) : element;
  }
  mlir::Value word(int64_t value) {
    return createScalarOrSplatConstant(*this, getLoc(), shaped(getI32Type()),
                                       value);
  }
  template <typename Op>
  mlir::Value with(mlir::Value bits, int64_t value) {
    return Op::create(*this, bits, word(value));
  }
  mlir::Value test(arith::CmpIPredicate relation, mlir::Value bits,
                   int64_t value) {
    return arith::CmpIOp::create(*this, relation, bits, word(value));
  }
  mlir::Value select(mlir::Value condition, mlir::Value a, mlir::Value b) {
    return arith::SelectOp::create(*this, condition, a, b);
  }
  mlir::Value as(Type element, mlir::Value value) {
    return arith::BitcastOp::create(*this, shaped(element), value);
  }

  // Of f32.
  static constexpr int64_t kFraction = 23, kBias = 127, kInfinity = 0x7F800000;
  Type narrow;
  bool hasInfinity;
  int64_t fraction, bias;
};

} // namespace

using arith::AddIOp, arith::AndIOp, arith::OrIOp, arith::ShLIOp, arith::ShRUIOp,
    arith::SubIOp;

// A subnormal f8 counts units in the last place of the f32 `magic`, so adding
// or subtracting that converts it, and never makes a subnormal f32.

mlir::Value Conversion::widen(mlir::Value value, Type to) {
  int64_t shift = kFraction - fraction;
  int64_t magic = (kBias - bias + 1 + shift) << kFraction;
  mlir::Value bits = arith::ExtUIOp::create(*this, shaped(getI32Type()),
                                            as(getI8Type(), value));
  mlir::Value size = with<AndIOp>(bits, 0x7F);
  mlir::Value moved = with<ShLIOp>(size, shift);
  mlir::Value small =
      arith::SubFOp::create(*this, as(getF32Type(), with<OrIOp>(size, magic)),
                            as(getF32Type(), word(magic)));
  mlir::Value wide =
      select(test(ult, size, 1 << fraction), as(getI32Type(), small),
             with<AddIOp>(moved, (kBias - bias) << kFraction));
  wide = select(test(uge, size, hasInfinity ? 0x7C : 0x7F),
                with<OrIOp>(moved, kInfinity), wide);
  wide = as(
      getF32Type(),
      OrIOp::create(*this, wide, with<ShLIOp>(with<AndIOp>(bits, 0x80), 24)));
  if (to == wide.getType())
    return wide;
  if (getElementTypeOrSelf(to).isF64())
    return arith::ExtFOp::create(*this, to, wide);
  return arith::TruncFOp::create(*this, to, wide);
}

/// To nearest even. What is too large becomes an infinity, or without one NaN.
mlir::Value Conversion::round(mlir::Value value) {
  int64_t shift = kFraction - fraction;
  int64_t magic = (kBias - bias + 1 + shift) << kFraction;
  if (!getElementTypeOrSelf(value).isF32())
    value = arith::ExtFOp::create(*this, shaped(getF32Type()), value);
  mlir::Value bits = as(getI32Type(), value);
  mlir::Value size = with<AndIOp>(bits, INT32_MAX);
  mlir::Value sum = arith::AddFOp::create(*this, as(getF32Type(), size),
                                          as(getF32Type(), word(magic)));
  mlir::Value isOdd = with<AndIOp>(with<ShRUIOp>(size, shift), 1);
  mlir::Value normal = with<ShRUIOp>(
      with<SubIOp>(AddIOp::create(*this, size, isOdd),
                   ((kBias - bias) << kFraction) - (1 << (shift - 1)) + 1),
      shift);
  mlir::Value code =
      select(test(ult, size, (kBias - bias + 1) << kFraction),
             with<SubIOp>(as(getI32Type(), sum), magic),
             with<arith::MinUIOp>(normal, hasInfinity ? 0x7C : 0x7F));
  code = select(test(ugt, size, kInfinity), word(0x7F), code);
  code =
      OrIOp::create(*this, code, with<AndIOp>(with<ShRUIOp>(bits, 24), 0x80));
  return as(getElementTypeOrSelf(narrow),
            arith::TruncIOp::create(*this, shaped(getI8Type()), code));
}

static bool isFloat8(Type type) {
  return isa<Float8E4M3FNType, Float8E5M2Type>(getElementTypeOrSelf(type));
}

void expandFloat8(Operation *root) {
  root->walk([](Operation *op) {
    if (!isa<arith::ExtFOp, arith::TruncFOp>(op))
      return;
    mlir::Value from = op->getOperand(0);
    mlir::Value result = op->getResult(0);
    if (isFloat8(from.getType()))
      result.replaceAllUsesWith(
          Conversion(op, from.getType()).widen(from, result.getType()));
    else if (isFloat8(result.getType()) && !getElementTypeOrSelf(from).isF64())
      result.replaceAllUsesWith(Conversion(op, result.getType()).round(from));
    else
      return;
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
