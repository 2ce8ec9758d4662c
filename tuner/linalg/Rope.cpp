// Reads x * cos + concat(-upper half of x, lower half of x) * sin.
#include "tuner/linalg/Contraction.h"
#include "tuner/linalg/Conversions.h"
#include "tuner/linalg/Sizes.h"
#include "tuner/linalg/Trace.h"

using namespace mlir;

namespace xetune {

using namespace trace;

/// The tensor of which an element is the lower or the upper half of each row.
static mlir::Value halved(const Element &element, const Axes &whole,
                          bool isUpper) {
  auto slice = element.holders.empty() || element.holders.back().axes != whole
                   ? tensor::ExtractSliceOp()
                   : element.holders.back()
                         .tensor.getDefiningOp<tensor::ExtractSliceOp>();
  if (!slice || !slice.hasUnitStride())
    return {};
  Shape dims = dimsOf(slice.getResult());
  Shape offsets(dims.size());
  offsets.back() = isUpper ? dims.back() : 0;
  dims.back() *= 2;
  return slice.getStaticOffsets() == ArrayRef(offsets) &&
                 dimsOf(slice.getSource()) == dims
             ? slice.getSource()
             : mlir::Value();
}

/// The tensor of which an element is the rotated form.
static mlir::Value unrotated(const Element &element, const Reading &y,
                             Type type) {
  mlir::Value joined = element.tensorWith(y.axes);
  auto concat =
      joined ? joined.getDefiningOp<tensor::ConcatOp>() : tensor::ConcatOp();
  if (!concat || concat.getInputs().size() != 2 ||
      dimsOf(joined) != dimsOf(y.tensor) ||
      int64_t(concat.getDim()) + 1 != concat.getRank())
    return {};
  std::optional<Reading> first = wholeOf(concat.getInputs()[0], 3);
  std::optional<Reading> second = wholeOf(concat.getInputs()[1], 3);
  if (!first || !second || !Element(*first, type).is<arith::NegFOp>())
    return {};
  mlir::Value source =
      halved(Element(*first, type).operand(0), first->axes, true);
  return source == halved({*second, type}, first->axes, false) ? source
                                                               : mlir::Value();
}

/// The axes of a reading are the batch, the heads and tokens in either order,
/// and the feature.
static std::optional<Match> matchAs(const Reading &y, Type type,
                                    const std::array<Element, 4> &factors,
                                    bool headsFirst) {
  const auto &[x, cos, rotated, sin] = factors;
  Shape dims = dimsOf(y.tensor);
  int64_t width = dims.back();
  int64_t heads = dims.end()[headsFirst ? -3 : -2];
  int64_t tokens = dims.end()[headsFirst ? -2 : -3];
  int64_t batch = product(dims) / (heads * tokens * width);
  auto axesWith = [&](int64_t headStride, int64_t pitch) {
    Axes axes = {{{.extent = batch, .stride = tokens * pitch}},
                 {{.extent = tokens, .stride = pitch}},
                 {{.extent = heads, .stride = headStride}},
                 {{.extent = width, .stride = 1}}};
    if (headsFirst)
      std::swap(axes[1], axes[2]);
    return axes;
  };
  mlir::Value source = unrotated(rotated, y, type);
  Match match{.anchor = y.tensor.getDefiningOp(),
              .problem = {"rope",
                          {{"tokens", batch * tokens},
                           {"heads", heads},
                           {"head_dim", width},
                           {"dtype", typeName(type)}}},
              .tensors = {{"X", x.tensorWith(axesWith(width, heads * width))},
                          {"cos", cos.tensorWith(axesWith(0, width))},
                          {"sin", sin.tensorWith(axesWith(0, width))},
                          {"Y", y.tensor}}};
  if (!match.tensors["X"] || !match.tensors["cos"] || !match.tensors["sin"] ||
      llvm::none_of(x.holders, [&](const Reading &each) {
        return each.tensor == source && each.axes == y.axes;
      }))
    return std::nullopt;
  if (headsFirst && heads > 1 && tokens > 1)
    match.conversions["Y"] = swapHeadsAndTokens;
  return match;
}

std::optional<Match> matchRope(Operation *op, const Claimed &claimed) {
  std::optional<Reading> y =
      isa<linalg::LinalgOp>(op) && op->getNumResults() == 1
          ? wholeOf(op->getResult(0), 3)
          : std::nullopt;
  if (!y || product(dimsOf(y->tensor)) == 0)
    return std::nullopt;
  Type type = getElementTypeOrSelf(y->tensor);
  for (const auto &[straight, crossed] :
       Element(*y, type).commuted<arith::AddFOp>())
    for (const auto &[x, cos] : straight.commuted<arith::MulFOp>())
      for (const auto &[rotated, sin] : crossed.commuted<arith::MulFOp>())
        for (bool headsFirst : {false, true})
          if (std::optional<Match> match =
                  matchAs(*y, type, {x, cos, rotated, sin}, headsFirst))
            return completed(*match, claimed);
  return std::nullopt;
}

} // namespace xetune
