// Reads a contraction's B as (code - zero) * scale, where either may be absent.
// The axes of a reading are K and N.
#include "space/Layout.h"
#include "tuner/linalg/Conversions.h"
#include "tuner/linalg/Trace.h"

using namespace mlir;

namespace xetune {

using namespace trace;

namespace {

struct Codes {
  Reading reading;
  bool isUnsigned;
};

/// A scale or a zero: one number, or a tensor with a value for each group.
struct Table {
  std::optional<double> number;
  mlir::Value tensor;
  /// Along K.
  int64_t groupSize = 0;
  Shape strides = {0, 0};
};

} // namespace

static const char *formatOf(mlir::Value codes) {
  Type type = getElementTypeOrSelf(codes);
  if (type.isInteger(4) || type.isInteger(8))
    return type.isInteger(4) ? "int4" : "int8";
  if (isa<Float8E4M3FNType>(type))
    return "f8e4m3";
  return isa<Float8E5M2Type>(type) ? "f8e5m2" : nullptr;
}

static std::optional<Codes> readCodes(Element element) {
  bool isUnsigned = false;
  while (element.holders.empty() || !formatOf(element.holders.back().tensor)) {
    // A sign that is extended and then read as unsigned matches none of our
    // weight formats.
    if (!element.is<arith::ExtFOp, arith::SIToFPOp, arith::UIToFPOp,
                    arith::ExtSIOp, arith::ExtUIOp>() ||
        (isUnsigned && element.is<arith::ExtSIOp>()))
      return std::nullopt;
    isUnsigned |= element.is<arith::UIToFPOp, arith::ExtUIOp>();
    element = element.operand(0);
  }
  return Codes{.reading = element.holders.back(), .isUnsigned = isUnsigned};
}

static std::optional<Table> readTable(const Element &element, Type type) {
  if (element.number)
    return Table{.number = element.number};
  for (const auto &[tensor, axes] : llvm::reverse(element.holders)) {
    const Axis &k = axes[0];
    bool isGrouped = k.size() == 2 && k[0].stride == 0;
    if (getElementTypeOrSelf(tensor) == type && axes[1].size() <= 1 &&
        (isGrouped || (k.size() == 1 && k[0].stride == 0)))
      return Table{.tensor = tensor,
                   .groupSize = isGrouped ? k[0].extent : 0,
                   .strides = {k.back().stride,
                               axes[1].empty() ? 1 : axes[1][0].stride}};
  }
  return std::nullopt;
}

static Axes denseAxes(const Problem &problem, bool isTransposed) {
  auto k = problem.get<int64_t>("k");
  auto n = problem.get<int64_t>("n");
  return normalized({{{.extent = k, .stride = isTransposed ? 1 : n}},
                     {{.extent = n, .stride = isTransposed ? k : 1}}});
}

static bool place(Match &match, const Codes &codes, const Table &scale,
                  std::optional<Table> zero, Type type) {
  Problem::Keys &keys = match.problem.keys;
  auto k = match.problem.get<int64_t>("k");
  auto n = match.problem.get<int64_t>("n");
  std::string format = formatOf(codes.reading.tensor);
  if (codes.isUnsigned && !zero)
    zero = Table{.number = 0};
  int64_t size = std::max(scale.groupSize, zero ? zero->groupSize : 0);
  auto suits = [&](const Table &table) {
    return (table.groupSize == 0 || table.groupSize == size) &&
           (!table.number ||
            FloatAttr::get(type, *table.number).getValueAsDouble() ==
                *table.number);
  };
  bool isTransposed = codes.reading.axes == denseAxes(match.problem, true);
  bool isPlain = codes.reading.axes == denseAxes(match.problem, false);
  // Only int4 codes are unsigned, and just where they have zeros.
  bool hasFormat = format == "int4"
                       ? codes.isUnsigned == zero.has_value()
                       : !codes.isUnsigned && (!zero || format == "int8");
  if (!hasFormat || !(isPlain || isTransposed) || size % kLanes != 0 ||
      !suits(scale) || (zero && !suits(*zero)))
    return false;

  match.problem.kernel = "scaled_matmul";
  keys.erase("batch");
  keys.erase("transpose_a");
  keys["transpose_b"] = !isPlain;
  keys.insert({{"weights", format},
               {"group_size", size},
               {"zero_points", zero.has_value()}});
  match.tensors["B"] = codes.reading.tensor;
  if (format == "int4")
    match.conversions["B"] =
        isPlain ? matrixFrom({k, n}, {n, 1}, 0) : matrixFrom({n, k}, {k, 1}, 1);
  Shape shape = {size ? k / size : 1, n};
  auto placeTable = [&](const char *name, const Table &table) {
    match.tensors[name] = table.tensor ? table.tensor : codes.reading.tensor;
    if (table.number)
      match.conversions[name] =
          matrixOf(shape, FloatAttr::get(type, *table.number));
    else if (table.strides != Shape{size ? n : 0, 1})
      match.conversions[name] = matrixFrom(shape, table.strides);
  };
  placeTable("scale", scale);
  if (zero)
    placeTable("zeros", *zero);
  return true;
}

void matchWeights(Match &match) {
  const Problem &problem = match.problem;
  mlir::Value b = match.tensors.at("B");
  Type type = getElementTypeOrSelf(match.tensors.at("A"));
  auto bType = dyn_cast<RankedTensorType>(b.getType());
  if (!bType || !bType.hasStaticShape() || !isa<FloatType>(type) ||
      problem.get<int64_t>("batch") != 1 || problem.get<bool>("transpose_a"))
    return;
  Element weight({b, denseAxes(problem, problem.get<bool>("transpose_b"))},
                 type);
  auto attempt = [&](const Element &shifted,
                     const std::optional<Table> &scale) {
    bool hasZero = shifted.is<arith::SubFOp>();
    std::optional<Codes> codes =
        readCodes(hasZero ? shifted.operand(0) : shifted);
    std::optional<Table> zero =
        hasZero ? readTable(shifted.operand(1), type) : std::nullopt;
    return codes && scale && hasZero == zero.has_value() &&
           place(match, *codes, *scale, zero, type);
  };
  for (const auto &[shifted, scale] : weight.commuted<arith::MulFOp>())
    if (attempt(shifted, readTable(scale, type)))
      return;
  attempt(weight, Table{.number = 1});
}

} // namespace xetune
