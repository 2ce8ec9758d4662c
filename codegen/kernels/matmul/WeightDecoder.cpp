// Scaling the sums of each group takes instructions for each row, so a tall
// tile scales the weights, once for all of its rows. A flat one scales its
// sums, and so does an integer dpas, which must have the codes as they are.
#include "codegen/kernels/matmul/WeightDecoder.h"

#include "codegen/kernels/Activations.h"
#include "codegen/kernels/matmul/UnpackFloat8.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <bit>

namespace xetune {

using enum ElementType;

/// A row as long as those of `like`, with `at` of each position in a word.
static Tile byPosition(const Tile &like, int64_t positions, ElementType type,
                       const std::function<double(int64_t)> &at) {
  std::vector<double> pattern;
  for (int64_t i = 0; i < positions; ++i)
    pattern.push_back(at(i));
  return repeating(*like.b, pattern, type, like.shape().back());
}

static Condition holdsAt(const Tile &like, int64_t positions,
                         const std::function<bool(int64_t)> &test) {
  return compare(IntegerTest::ne, byPosition(like, positions, I32, test), 0);
}

/// Bytes and halves cost Intel's compiler a move on their way into an
/// operation, and another on their way out. So codes are unpacked in whole
/// words, which are shifted to the left by `places` of their position.
static Tile shifted(const Tile &words, int64_t positions,
                    const std::function<int64_t(int64_t)> &places) {
  auto by = [&](int64_t sign) {
    return byPosition(words, positions, I32, [&](int64_t i) {
      return double(std::max<int64_t>(sign * places(i), 0));
    });
  };
  return words << by(1) >> by(-1);
}

/// The bits of `mask` from one word, and the rest from the other.
static Tile merged(int64_t mask, const Tile &masked, const Tile &rest) {
  return (masked & double(mask)) | (rest & double(~mask));
}

/// An integer code is decoded by putting it into the mantissa of an f32, which
/// then exceeds the code's value by this bias. The two nibbles of a byte have
/// different biases, so that they can share one shift.
static double biasOf(const Weights &weights, int64_t position) {
  if (weights.format == Weights::Int8)
    return 256 + 128;
  return (position % 2 == 0 ? 256 : 16) + (weights.hasZeros ? 0 : 8);
}

static Tile unpackIntegers(const Weights &weights, const Tile &words) {
  int64_t bits = weights.format == Weights::Int8 ? 8 : 4;
  int64_t count = 32 / bits;
  auto lowest = [&](int64_t i) { return 15 + i * bits % 8; };
  Tile all = repeatColumns(words, count);
  Tile masks = byPosition(all, count, I32, [&](int64_t i) {
    return ((1 << bits) - 1) << lowest(i);
  });
  // The bias holds the exponent, and turns a signed code's top bit over.
  Tile biases = byPosition(all, count, I32, [&](int64_t i) {
    return std::bit_cast<int32_t>(float(biasOf(weights, i)));
  });
  Tile codes =
      shifted(all, count, [&](int64_t i) { return lowest(i) - i * bits; }) &
      masks;
  return bitcast(codes ^ biases, F32);
}

/// With its exponent in the lowest bits of an f16's, a code means its value
/// times 2^-14.
static Tile unpackE2M1(const Tile &words) {
  constexpr int64_t kSigns = 0x80808080;
  // In each byte, a sign and then an exponent of five bits.
  Tile low = repeatColumns(merged(kSigns, words << 4, words << 1), 8);
  Tile high = repeatColumns(merged(kSigns, words, words >> 3), 8);
  Tile nibbles =
      select(holdsAt(low, 2, [](int64_t i) { return i == 0; }), low, high);
  Tile pairs = nibbles << byPosition(low, 4, I32,
                                     [](int64_t i) { return i < 2 ? 8 : 0; });
  Tile halves =
      resize(pairs >> byPosition(low, 8, I32,
                                 [](int64_t i) { return i < 4 ? 0 : 16; }),
             I16);
  return bitcast(halves & 0x8E00, F16);
}

/// The lowest bit that an int4 has in the mantissa of a 16-bit float, and the
/// bias by which that float then exceeds the code's value.
static std::pair<int64_t, int64_t> placeInHalf(const Matmul &mm) {
  int64_t lowest = mm.dtype == F16 ? 4 : 0;
  return {lowest, (1 << (precisionOf(mm.dtype) - 1 - lowest)) +
                      (mm.weights.value().hasZeros ? 0 : 8)};
}

/// One dpas operand from each `run`-th nibble of the words' lower halves, from
/// the `first` on, each with its like in the upper half. An int4 becomes a
/// `dtype` with a bias, and an E2M1 an f16 as in `unpackE2M1`.
static Tile unpackPairs(const Matmul &mm, const Tile &words, int64_t run,
                        int64_t first) {
  constexpr int64_t kBothHalves = 0x10001;
  Tile all = repeatColumns(words, 4 / run);
  auto movedTo = [&](int64_t bit) {
    return shifted(all, 4 / run,
                   [&](int64_t i) { return bit - 4 * (i * run + first); });
  };
  if (mm.weights.value().format == Weights::Mxfp4) {
    Tile signs = movedTo(12);
    return bitcast(merged(0x80008000, signs, movedTo(9)) & 0x8E008E00, F16);
  }
  auto [lowest, bias] = placeInHalf(mm);
  // The bias holds the exponent, and turns a signed code's top bit over.
  llvm::APFloat number(mm.dtype == F16 ? llvm::APFloat::IEEEhalf()
                                       : llvm::APFloat::BFloat(),
                       bias);
  Tile codes = movedTo(lowest) & double((15 << lowest) * kBothHalves);
  return bitcast(
      codes ^ double(number.bitcastToAPInt().getSExtValue() * kBothHalves),
      mm.dtype);
}

/// XeGPU's dpas has one type for both operands. CallDpasByName takes this
/// conversion away again.
static Tile widenNibbles(const Weights &weights, const Tile &words) {
  IrBuilder &b = *words.b;
  Shape shape = words.shape();
  shape.back() *= weights.packing();
  mlir::Value codes = mlir::vector::BitCastOp::create(
      b, mlir::VectorType::get(shape, b.getI4Type()), words.value);
  auto bytes = mlir::VectorType::get(shape, b.getI8Type());
  if (weights.hasZeros)
    return {b, mlir::arith::ExtUIOp::create(b, bytes, codes)};
  return {b, mlir::arith::ExtSIOp::create(b, bytes, codes)};
}

/// An E5M2 is the top byte of an f16. An E4M3 with its exponent moved down is
/// an f16 of its value times 2^-8, but for NaN. One NaN makes all of a column's
/// sums NaN, so it is enough to make the first weight of an operand one.
Tile unpackFloat8(ElementType type, const Tile &words) {
  constexpr int64_t kOperandWords = 4;
  Tile twice = repeatColumns(words, 2);
  Tile first = shifted(twice, 2, [](int64_t i) { return 8 - 16 * i; });
  Tile pairs = merged(0xFFFF, first,
                      shifted(twice, 2, [](int64_t i) { return 16 - 16 * i; }));
  if (type == F8E5M2)
    return bitcast(pairs & 0xFF00FF00, F16);

  pairs = merged(0x80008000, pairs, pairs >> 1) & 0xBF80BF80;
  Shape shape = words.shape();
  Tile carries = reshape((words & 0x7F7F7F7F) + 0x01010101,
                         {shape[0], shape[1] / kOperandWords, kOperandWords});
  Tile any = reduce({.kind = Reduction::Or, .name = "carries", .neutral = 0},
                    carries, {2});
  Condition isNan = compare(
      IntegerTest::ne, repeatColumns(any & 0x80808080, 2 * kOperandWords), 0);
  Condition isFirst =
      holdsAt(pairs, 2 * kOperandWords, [](int64_t i) { return i == 0; });
  return bitcast(select(isFirst & isNan, 0x7E00, pairs), F16);
}

/// MXFP4's weights are exact in f16 while their block's scale is at most 2 to
/// the power of this below their column's largest.
constexpr int64_t kExactScaleRange = 24;

/// The biased exponent of 2^15, which is the factor of the blocks with their
/// column's largest scale. Factors are f16 for an f16 operand, and else f32.
static double topExponent(ElementType dtype) {
  return 15 + (dtype == F16 ? 15 : 127);
}

/// An E8M0 byte is the exponent of an f32, but for 0, which is 2^-127, and 255,
/// which is NaN. Setting the top bit of the mantissa makes both right.
static Tile valueOfE8M0(const Tile &byte) {
  Tile bits = byte << 23;
  return bitcast(
      select(compare(IntegerTest::ult, byte - 1, 254), bits, bits | 1 << 22),
      F32);
}

WeightDecoder::WeightDecoder(KernelWriter &w, const Matmul &mm, const Point &p,
                             const Index &group, const Index &column,
                             int64_t width, const Layout &layout,
                             const Loop &steps)
    : w(w), mm(mm), weights(mm.weights.value()), group(group), column(column),
      width(width), depth(steps.step), layout(layout),
      scales(matrixOf(w, named(mm.factors(), "scale").stored(), group)),
      scaling(mm, p), overhangs(MatmulTiling(mm, p).overhangs) {
  if (scaling.when == Scaling::EachPeriod)
    return;
  if (weights.groupSize == 0)
    prepare(0, 1);
  if (weights.format != Weights::Mxfp4)
    return;
  exponent = largestExponent(steps);
  // A column with a NaN scale is NaN whatever its factors are, so it should not
  // look as if it had lost weights.
  toFactor = topExponent(mm.dtype) -
             select(compare(IntegerTest::eq, exponent, 255), 0, exponent);
  state = {splat(w.b, topExponent(mm.dtype), I32, {width})};
}

/// An f16 has five bits of exponent to the scale's eight. So the weights are
/// scaled relative to their column's largest scale, and the sums by that one.
Tile WeightDecoder::largestExponent(const Loop &steps) {
  constexpr int64_t kRows = 32;
  auto step = [&](const Index &row, const Tiles &carried) {
    Tile bytes = loadTile(
        w, scales, {.row = row, .column = column}, {kRows, width},
        packedColumns({{.instData = {kRows, kLanes}}, "all_scales"}, I8));
    return Tiles{
        reduceRows({.kind = Reduction::UnsignedMax, .name = "exponent"},
                   resize(transpose(bytes), I32), carried[0])};
  };
  // A transforming load starts at a whole word of rows. A part of K that lies
  // wholly past its end must count the last scale, which it borrows.
  Index word = steps.from / (4 * kScaleBlock);
  if (steps.from.variable)
    word = widen(minimum(narrow(word), (scales.shape[0] - 1) / 4));
  return w.loop({.name = "block",
                 .from = word * 4,
                 .to = steps.to / kScaleBlock,
                 .step = kRows},
                {splat(w.b, 0, I32, {width})}, step)[0];
}

Tile WeightDecoder::loadScales(const char *name, const Index &left,
                               const Index &groups, const Shape &shape) {
  NamedLayout spread{layout, "scales"};
  spread.instData = {1, kLanes};
  if (!spread.sgData.empty())
    spread.sgData[0] = ceilDiv(shape[1], depth / spread.sgData[0]);
  spread = transposed(packedColumns(spread, I32));
  // A group past the end of K borrows the last scale; its products are zero.
  Index rows =
      overhangs ? minimum(narrow(groups), scales.shape[0] - 1) : groups;
  Index columns =
      minimum(narrow(left) + narrow(w.coordinates(shape, 0)), mm.n - 1);
  Matrix from = matrixOf(w, named(mm.factors(), name).stored(), group);
  return let(name, gather(w, from.address, from.type,
                          widen(rows) * from.strides[0] + widen(columns),
                          {.shape = shape, .layout = spread}));
}

void WeightDecoder::prepare(const Index &groups, int64_t count) {
  auto load = [&](const char *name) {
    return loadScales(name, column, groups, {width, count});
  };
  if (weights.format == Weights::Mxfp4) {
    // An exponent below 0 gives a factor of any value. The sums are then thrown
    // away.
    Tile biased = resize(load("scale"), I32) + perRow(toFactor);
    state = {reduceRows({.kind = Reduction::SignedMin, .name = "least"}, biased,
                        state[0])};
    factor = mm.dtype == F16 ? bitcast(resize(biased << 10, I16), F16)
                             : bitcast(biased << 23, F32);
    return;
  }
  factor = convert(load("scale"), F32);
  if (weights.format == Weights::F8E4M3)
    factor = factor * 256;
  if (scaling.when == Scaling::Once || !isInteger(weights.type()))
    return;
  Tile zero =
      weights.hasZeros ? convert(load("zeros"), F32) : splatLike(0, factor);
  for (int64_t i : {0, 1})
    offsets[i] = let("offset", (-biasOf(weights, i) - zero) * factor);
}

Tile WeightDecoder::toOperand(const Tile &codes) {
  if (isInteger(mm.dtype))
    return weights.format == Weights::Int4 ? widenNibbles(weights, codes)
                                           : codes;
  Tile words = let("words", bitcast(codes, I32));
  bool isScaled = scaling.when == Scaling::EachWeight;
  auto spread = [&](const Tile &perPeriod) {
    return repeatColumns(perPeriod, scaling.period);
  };
  auto amongFirst = [&](const Tile &values, int64_t count) {
    return holdsAt(values, mm.dpas.depth, [&](int64_t i) { return i < count; });
  };
  if (isInteger(weights.type())) {
    Tile values = unpackIntegers(weights, words);
    if (!isScaled)
      return roundQuickly(
          values + byPosition(values, 2, F32,
                              [&](int64_t i) { return -biasOf(weights, i); }),
          mm.dtype, {.never = true});
    Tile even = spread(offsets[0]);
    Tile offset = select(holdsAt(values, 2, [](int64_t i) { return i == 0; }),
                         even, spread(offsets[1]));
    values = fma(values, spread(factor), offset);
    // Only a scale or an offset can make a NaN, and then makes one of an
    // operand's first two weights. That is enough to make the column's sums
    // NaN.
    return roundQuickly(values, mm.dtype, amongFirst(values, 2));
  }
  bool isMxfp4 = weights.format == Weights::Mxfp4;
  Tile halves =
      isMxfp4 ? unpackE2M1(words) : unpackFloat8(weights.type(), words);
  if (mm.dtype == F16 && !isScaled)
    return halves;
  if (mm.dtype == F16 && isMxfp4)
    return halves * spread(factor);
  Tile values = convert(halves, F32);
  // Unscaled E4M3 has any NaN in its first weight, and MXFP4 has none.
  Condition keepsNan{.never = isMxfp4};
  if (weights.format == Weights::F8E4M3 && !isScaled)
    keepsNan = amongFirst(values, 1);
  return roundQuickly(isScaled ? values * spread(factor) : values, mm.dtype,
                      keepsNan);
}

Tile WeightDecoder::decode(const Tile &codes, const Index &k) {
  if (weights.groupSize) {
    int64_t period = scaling.period;
    Index periods = narrow(w.coordinates({width, depth / period}, 1));
    prepare(period == weights.groupSize
                ? narrow(k) / period + periods
                : (narrow(k) + periods * period) / weights.groupSize,
            depth / period);
  }
  return let("B_weights", transpose(toOperand(transpose(codes))));
}

Tile WeightDecoder::unscaled(const Tile &codes, int64_t first, int64_t count) {
  int64_t run = scaling.run;
  // The dpas that share a run of A also share these codes.
  int64_t span = run ? run * count : count;
  Tile all = transpose(codes);
  if (!isInteger(mm.dtype))
    all = let("words", bitcast(all, I32));
  int64_t packing = depth / all.shape()[1];
  Tile own = sliceOf(all, 1, first / span * span / packing, span / packing);
  if (!run)
    return let("B_codes", transpose(toOperand(own)));
  Tile pairs = unpackPairs(mm, own, run, first / count % run);
  if (weights.format == Weights::Mxfp4 && mm.dtype != F16)
    pairs = roundQuickly(convert(pairs, F32), mm.dtype, {.never = true});
  return let("B_codes", transpose(pairs));
}

Tile WeightDecoder::ones(int64_t count) {
  int64_t word = mm.dtype == F16    ? 0x3C003C00
                 : mm.dtype == BF16 ? 0x3F803F80
                                    : 0x01010101;
  // Intel's compiler would write a constant anew for each dpas. So each lane
  // adds a zero that it cannot foresee: the sign of its number plus the
  // workgroup's.
  Shape shape = {width, count * byteSize(mm.dtype) / 4};
  Index id(w.b, mlir::gpu::BlockIdOp::create(w.b, mlir::gpu::Dimension::x));
  Tile words =
      (toI32(w.b, narrow(id) + narrow(w.coordinates({kLanes, 1}, 0))) >> 31) |
      double(word);
  return let(
      "ones",
      transpose(bitcast(
          reshape(broadcast(words, {width / kLanes, kLanes, shape[1]}), shape),
          mm.dtype)));
}

Tile WeightDecoder::addScaled(const Tile &sums, const Tile &products,
                              const Tile &rowSums, const Index &k,
                              int64_t first, const Layout &ofSums) {
  Index row;
  if (int64_t size = weights.groupSize; size == scaling.period)
    row = narrow(k) / size + first / size;
  else if (size)
    row = (narrow(k) + first) / size;
  if (weights.format == Weights::Mxfp4) {
    // The codes had a factor of 2^-14, which the largest scales cannot take.
    Tile bytes = resize(loadScales("scale", column, row, {width, 1}), I32);
    Tile whole = products * (1 << 14);
    return fma(whole, transpose(valueOfE8M0(bytes)), sums);
  }
  auto load = [&](const char *name) {
    NamedLayout spread{ofSums, "scales"};
    int64_t columns = spread.sgData.empty() ? width : spread.sgData[1];
    spread.instData[1] =
        std::gcd(columns, kRegisterBytes / byteSize(mm.scaleType()));
    return convert(
        loadRepeatedRow(w, matrixOf(w, named(mm.factors(), name), group),
                        column, sums.shape(), spread, widen(row)),
        F32);
  };
  Tile values = convert(products, F32);
  if (scaling.needsRowSums) {
    Tile offset = scaling.run ? -double(placeInHalf(mm).second) : 0;
    if (weights.hasZeros)
      offset = offset - load("zeros");
    values = fma(convert(rowSums, F32), offset, values);
  }
  Tile scale = load("scale");
  return fma(values, weights.format == Weights::F8E4M3 ? scale * 256 : scale,
             sums);
}

Tile WeightDecoder::scaledSums(const Tile &sums) {
  if (scaling.when == Scaling::Once)
    return convert(sums, F32) * transpose(factor);
  if (scaling.when == Scaling::EachPeriod || weights.format != Weights::Mxfp4)
    return sums;
  // The weights had factors of 2^-14 and 2^15.
  Tile halved = sums * 0.5;
  Tile scaled = halved * valueOfE8M0(exponent);
  Condition isLost = compare(IntegerTest::slt, state[0],
                             topExponent(mm.dtype) - kExactScaleRange);
  return select((w.coordinates(sums.shape(), 0) < 1) & isLost, NAN, scaled);
}

std::pair<Tile, Tile> WeightDecoder::unscaledOperand(Matrix codes,
                                                     const Index &k,
                                                     const Index &left) {
  if (!mm.transposeB) {
    std::ranges::reverse(codes.shape);
    std::ranges::reverse(codes.strides);
  }
  Shape shape = {kLanes, mm.dpas.depth / 2};
  Tile bytes = gatherTile(
      w, codes, {.row = left, .column = k / 2},
      {.shape = shape,
       .layout = {{.laneLayout = {kLanes, 1}, .laneData = {1, 1}}, "codes"}});
  Tile values = unpackE2M1(bitcast(bytes, I32)) * (1 << 14);
  if (mm.dtype != F16)
    values = roundQuickly(convert(values, F32), mm.dtype, {.never = true});
  Tile scale = loadScales("scale", left, narrow(k) / kScaleBlock, {kLanes, 1});
  return {transpose(values), transpose(valueOfE8M0(resize(scale, I32)))};
}

} // namespace xetune
