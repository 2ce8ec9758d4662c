#include "tuner/linalg/Conversions.h"

#include "tuner/linalg/Sizes.h"

using namespace mlir;

namespace xetune {

mlir::Value swapHeadsAndTokens(ImplicitLocOpBuilder &b, mlir::Value tensor) {
  auto type = cast<ShapedType>(tensor.getType());
  SmallVector<int64_t> order = llvm::to_vector(llvm::seq(type.getRank()));
  std::swap(order.end()[-3], order.end()[-2]);
  SmallVector<int64_t> shape = applyPermutation(type.getShape(), order);
  SmallVector<mlir::Value> open;
  for (int64_t dim : order)
    if (type.isDynamicDim(dim))
      open.push_back(dimOf(b, tensor, dim));
  mlir::Value empty =
      tensor::EmptyOp::create(b, shape, type.getElementType(), open);
  return linalg::TransposeOp::create(b, tensor, empty, order)->getResult(0);
}

static mlir::Value elementAt(ImplicitLocOpBuilder &b, mlir::Value tensor,
                             mlir::Value offset) {
  SmallVector<mlir::Value> indices;
  for (int64_t size :
       llvm::reverse(cast<ShapedType>(tensor.getType()).getShape())) {
    mlir::Value count = arith::ConstantIndexOp::create(b, size);
    indices.insert(indices.begin(), arith::RemUIOp::create(b, offset, count));
    offset = arith::DivUIOp::create(b, offset, count);
  }
  return tensor::ExtractOp::create(b, tensor, indices);
}

Match::Conversion matrixFrom(Shape shape, Shape strides,
                             std::optional<size_t> packedAxis) {
  constexpr int64_t kNibbles = 8;
  Shape steps = strides;
  if (packedAxis) {
    shape[*packedAxis] = ceilDiv(shape[*packedAxis], kNibbles);
    steps[*packedAxis] *= kNibbles;
  }
  return [=](ImplicitLocOpBuilder &outer, mlir::Value tensor) -> mlir::Value {
    Type type = packedAxis ? outer.getI32Type() : getElementTypeOrSelf(tensor);
    auto body = [&](OpBuilder &inner, Location loc, ValueRange) {
      ImplicitLocOpBuilder b(loc, inner);
      auto index = [&](int64_t value) -> mlir::Value {
        return arith::ConstantIndexOp::create(b, value);
      };
      mlir::Value start = arith::AddIOp::create(
          b,
          arith::MulIOp::create(b, linalg::IndexOp::create(b, 0),
                                index(steps[0])),
          arith::MulIOp::create(b, linalg::IndexOp::create(b, 1),
                                index(steps[1])));
      mlir::Value result = elementAt(b, tensor, start);
      if (packedAxis) {
        // Nibbles past the end of K hold other codes, which meet A's zeros.
        result = arith::ExtUIOp::create(b, type, result);
        for (int64_t i = 1; i < kNibbles; ++i) {
          mlir::Value code = arith::ExtUIOp::create(
              b, type,
              elementAt(b, tensor,
                        arith::AddIOp::create(
                            b, start, index(i * strides[*packedAxis]))));
          result = arith::OrIOp::create(
              b, result,
              arith::ShLIOp::create(
                  b, code, arith::ConstantIntOp::create(b, type, 4 * i)));
        }
      }
      linalg::YieldOp::create(b, result);
    };
    mlir::Value empty = tensor::EmptyOp::create(outer, shape, type);
    return linalg::GenericOp::create(
               outer, empty.getType(), ValueRange(), empty,
               outer.getMultiDimIdentityMap(2),
               SmallVector(2, utils::IteratorType::parallel), body)
        .getResult(0);
  };
}

Match::Conversion matrixOf(Shape shape, FloatAttr number) {
  return [shape = std::move(shape), number](ImplicitLocOpBuilder &b,
                                            mlir::Value) -> mlir::Value {
    return arith::ConstantOp::create(
        b,
        DenseElementsAttr::get(RankedTensorType::get(shape, number.getType()),
                               number.getValue()));
  };
}

} // namespace xetune
