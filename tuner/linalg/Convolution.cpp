// Reads a named convolution, and the padding before it, as a conv2d.
#include "space/Error.h"
#include "tuner/linalg/Contraction.h"
#include "tuner/linalg/Matchers.h"
#include "tuner/linalg/Sizes.h"

using namespace mlir;

namespace xetune {

static Shape alongBothAxes(Operation *op, StringRef name) {
  auto values = op->getAttrOfType<DenseIntElementsAttr>(name);
  if (!values)
    return {1, 1};
  return {values.value_begin<int64_t>(), values.value_end<int64_t>()};
}

/// Replaces X by what it is made from, if that is by margins of zeros that are
/// equal on opposite sides.
static Shape takePadding(mlir::Value &x, size_t heightAxis) {
  auto pad = x.getDefiningOp<tensor::PadOp>();
  if (!pad || !pad.getConstantPaddingValue() ||
      uniformValue(pad.getConstantPaddingValue()) != 0)
    return {0, 0};
  Shape margins(4);
  for (size_t axis : {heightAxis, heightAxis + 1})
    margins[axis] = std::max<int64_t>(pad.getStaticLow()[axis], 0);
  if (pad.getStaticLow() != ArrayRef(margins) ||
      pad.getStaticHigh() != ArrayRef(margins))
    return {0, 0};
  x = pad.getSource();
  return {margins[heightAxis], margins[heightAxis + 1]};
}

Contraction readConvolution(linalg::LinalgOp op) {
  bool channelsLast = isa<linalg::Conv2DNhwcHwcfOp>(op);
  if (!channelsLast && !isa<linalg::Conv2DNchwFchwOp>(op))
    throw InputError("the only convolutions with a kernel are "
                     "conv_2d_nhwc_hwcf and conv_2d_nchw_fchw");
  checkOperands(op, op->getOperands());
  Contraction conv{.problem = {"conv2d"},
                   .a = op.getDpsInputs()[0],
                   .b = op.getDpsInputs()[1]};
  Type type = getElementTypeOrSelf(conv.a);
  if (type != getElementTypeOrSelf(conv.b) || (!type.isF16() && !type.isBF16()))
    throw InputError("its inputs are not both f16 or both bf16");
  size_t rows = channelsLast ? 1 : 2;
  Shape stride = alongBothAxes(op, "strides");
  Shape dilation = alongBothAxes(op, "dilations");
  Shape w = dimsOf(conv.b);
  Shape window = {w[channelsLast ? 0 : 2], w[channelsLast ? 1 : 3]};
  Shape y = dimsOf(op.getDpsInits()[0]);
  for (size_t side : {0, 1})
    if (cast<ShapedType>(conv.a.getType()).isDynamicDim(rows + side) ||
        y[rows + side] != ceilDiv(dimsOf(conv.a)[rows + side] -
                                      (window[side] - 1) * dilation[side],
                                  stride[side]))
      throw InputError(
          "its image has a dynamic size, or is larger than its result needs");
  Shape padding = takePadding(conv.a, rows);
  Shape x = dimsOf(conv.a);
  conv.problem.keys = {{"batch", x[0]},
                       {"height", x[rows]},
                       {"width", x[rows + 1]},
                       {"channels", x[channelsLast ? 3 : 1]},
                       {"filters", y[channelsLast ? 3 : 1]},
                       {"window", window},
                       {"stride", stride},
                       {"dilation", dilation},
                       {"padding", padding},
                       {"layout", channelsLast ? "nhwc" : "nchw"},
                       {"dtype", typeName(type)}};
  return conv;
}

} // namespace xetune
