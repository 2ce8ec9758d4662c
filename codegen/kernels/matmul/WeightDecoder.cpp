// Scaling the sums of each group would take four instructions for each dpas of
// MXFP4, and a second set of accumulators. So the weights are scaled, once for
// all of a subgroup's rows.
#include "codegen/kernels/matmul/WeightDecoder.h"

#include "codegen/kernels/Lanes.h"
#include <bit>

namespace xetune {

using enum ElementType;
using lanes::withBits;
using Tiles = KernelWriter::Tiles;

/// Bytes and halves cost Intel's compiler a move on their way into an
/// operation, and another on their way out. So codes are unpacked in whole
/// words.
static Tile shifted(KernelWriter &w, const Tile &word, int64_t places) {
  return places == 0 ? word
                     : withBits(w, places < 0 ? "arith.shrui" : "arith.shli",
                                word, std::abs(places));
}

/// The bits of `mask` from one word, and the rest from the other.
static Tile merged(KernelWriter &w, int64_t mask, const Tile &masked,
                   const Tile &rest) {
  return w.apply("arith.ori", {withBits(w, "arith.andi", masked, mask),
                               withBits(w, "arith.andi", rest, ~mask)});
}

/// An integer code is decoded by putting it into the mantissa of an f32, which
/// then exceeds the code's value by this bias. The two nibbles of a byte have
/// different biases, so that they can share one shift.
static double biasOf(const Weights &weights, size_t position) {
  if (weights.format == Weights::Int8)
    return 256 + 128;
  return (position % 2 == 0 ? 256 : 16) + (weights.hasZeros ? 0 : 8);
}

static Tiles unpackIntegers(KernelWriter &w, const Weights &weights,
                            const Tiles &words) {
  int64_t bits = weights.format == Weights::Int8 ? 8 : 4;
  Tiles values;
  for (const Tile &word : words)
    for (int64_t low = 0; low < 32; low += bits) {
      int64_t lowest = 15 + low % 8;
      Tile code = withBits(w, "arith.andi", shifted(w, word, lowest - low),
                           ((1 << bits) - 1) << lowest);
      // The bias holds the exponent, and turns a signed code's top bit over.
      auto bias = std::bit_cast<int32_t>(float(biasOf(weights, values.size())));
      values.push_back(w.cast("arith.bitcast",
                              withBits(w, "arith.xori", code, bias), F32, {}));
    }
  return values;
}

/// With its exponent in the lowest bits of an f16's, a code means its value
/// times 2^-14.
static Tile unpackE2M1(KernelWriter &w, const Tiles &words) {
  constexpr int64_t kSigns = 0x80808080;
  Tiles halves;
  for (const Tile &word : words) {
    // In each byte, a sign and then an exponent of five bits.
    std::array nibbles = {
        merged(w, kSigns, shifted(w, word, 4), shifted(w, word, 1)),
        merged(w, kSigns, word, shifted(w, word, -3))};
    for (int64_t i = 0; i < 8; ++i) {
      Tile pair =
          w.cast("vector.broadcast",
                 shifted(w, nibbles[i % 2], i / 2 % 2 == 0 ? 8 : 0), I32, {1});
      halves.push_back(withBits(
          w, "arith.andi",
          lanes::element(w, w.cast("vector.bitcast", pair, I16, {2}), i / 4),
          0x8E00));
    }
  }
  return w.cast("arith.bitcast", lanes::vectorOf(w, halves), F16,
                {std::ssize(halves)});
}

/// An E5M2 is the top byte of an f16. An E4M3 with its exponent moved down is
/// an f16 of its value times 2^-8, but for NaN. One NaN makes all of a column's
/// sums NaN, so it is enough to make the first weight one.
static Tile unpackFloat8(KernelWriter &w, const Weights &weights,
                         const Tiles &words) {
  bool isE4M3 = weights.format == Weights::F8E4M3;
  Tiles pairs;
  Tiles carries;
  for (const Tile &word : words) {
    for (int64_t low : {0, 16}) {
      Tile pair = merged(w, 0xFFFF, shifted(w, word, 8 - low),
                         shifted(w, word, 16 - low));
      pairs.push_back(
          isE4M3 ? withBits(w, "arith.andi",
                            merged(w, 0x80008000, pair, shifted(w, pair, -1)),
                            0xBF80BF80)
                 : withBits(w, "arith.andi", pair, 0xFF00FF00));
    }
    if (isE4M3)
      carries.push_back(withBits(w, "arith.addi",
                                 withBits(w, "arith.andi", word, 0x7F7F7F7F),
                                 0x01010101));
  }
  if (isE4M3) {
    Tile any =
        withBits(w, "arith.andi",
                 lanes::combine(w, {.op = "arith.ori"}, carries), 0x80808080);
    pairs[0] = w.select(w.compare("arith.cmpi eq", any, w.splatLike(0, any)),
                        pairs[0], w.splat(0x7E00, I32));
  }
  return w.cast("vector.bitcast", lanes::vectorOf(w, pairs), F16,
                {2 * std::ssize(pairs)});
}

/// MXFP4's weights are exact in f16 while their block's scale is at most 2 to
/// the power of this below their column's largest.
constexpr int64_t kExactScaleRange = 24;

/// The biased exponent of 2^15, which is the factor of the blocks with their
/// column's largest scale. Factors are f16 for an f16 operand, and else f32.
static int64_t topExponent(ElementType dtype) {
  return 15 + (dtype == F16 ? 15 : 127);
}

static Tile withExponent(KernelWriter &w, const Tile &biased,
                         ElementType dtype) {
  Tile bits = withBits(w, "arith.shli", biased, dtype == F16 ? 10 : 23);
  return dtype == F16 ? w.cast("arith.bitcast",
                               w.cast("arith.trunci", bits, I16, {}), F16, {})
                      : w.cast("arith.bitcast", bits, F32, {});
}

/// An E8M0 byte is the exponent of an f32, but for 0, which is 2^-127, and 255,
/// which is NaN. Setting the top bit of the mantissa makes both right.
static Tile valueOfE8M0(KernelWriter &w, const Tile &byte) {
  Tile below = withBits(w, "arith.addi", byte, -1);
  Tile bits = withBits(w, "arith.shli", byte, 23);
  bits = w.select(w.compare("arith.cmpi ult", below, w.splatLike(254, below)),
                  bits, withBits(w, "arith.ori", bits, 1 << 22));
  return w.cast("arith.bitcast", bits, F32, {});
}

WeightDecoder::WeightDecoder(KernelWriter &w, const Matmul &mm,
                             const Weights &weights, const Index &group,
                             const Position &starts, const Loop &steps)
    : w(w), mm(mm), weights(weights),
      period(std::gcd(weights.groupSize, steps.step)),
      overhangs(steps.from.variable || steps.to.constant > mm.k) {
  scales = matrixOf(w, named(mm.factors(), "scale").stored(), group);
  firstRow = group * scales.shape[0];
  for (const Index &start : starts) {
    columns.push_back(columnFrom(start));
    if (weights.format != Weights::Mxfp4)
      continue;
    Tile largest = columns.back().exponent = largestExponent(start, steps);
    // A column with a NaN scale is NaN whatever its factors are, so it should
    // not look as if it had lost weights.
    columns.back().toFactor = w.apply(
        "arith.subi",
        {w.splat(double(topExponent(mm.dtype)), I32),
         w.select(w.compare("arith.cmpi eq", largest, w.splat(255, I32)),
                  w.splat(0, I32), largest)});
    state = {w.splat(double(topExponent(mm.dtype)), I32)};
  }
  if (weights.groupSize == 0)
    loadScales(0);
}

WeightDecoder::Column WeightDecoder::columnFrom(const Index &start) {
  return {.index = w.let("scale_column",
                         widen(minimum(narrow(start + w.laneId()), mm.n - 1)))};
}

/// An f16 has five bits of exponent to the scale's eight. So the weights are
/// scaled relative to their column's largest scale, and the sums by that one.
Tile WeightDecoder::largestExponent(const Index &column, const Loop &steps) {
  constexpr int64_t kRows = 32;
  auto step = [&](const Index &row, const Tiles &carried) {
    Tile bytes = loadFragments(w, scales, {.row = row, .column = column},
                               {.tile = {kRows, kLanes},
                                .message = {kRows, kLanes},
                                .fragmentRows = kRows,
                                .packed = true})[0][0];
    Tile largest =
        lanes::withinLane(w, {.op = "arith.maxui"},
                          {w.cast("arith.extui", bytes, I32, bytes.shape)});
    return Tiles{
        w.let("exponent", w.apply("arith.maxui", {carried[0], largest}))};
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
                {w.splat(0, I32)}, step)[0];
}

Tile WeightDecoder::loadScale(const char *name, const Index &row,
                              const Column &column) {
  // A group past the end of K borrows the last scale; its products are zero.
  Index start =
      firstRow +
      widen(overhangs ? minimum(narrow(row), scales.shape[0] - 1) : row);
  Tensor tensor = named(mm.factors(), name).stored();
  return lanes::loadChunk(w, w.address(tensor, start * mm.n), tensor.type,
                          column.index, 1);
}

void WeightDecoder::loadScales(const Index &row) {
  for (Column &column : columns) {
    Tile scale = loadScale("scale", row, column);
    if (weights.format == Weights::Mxfp4) {
      // An exponent below 0 gives a factor of any value. The sums are then
      // thrown away, since `lostWeights` holds.
      Tile exponent =
          w.sum(w.cast("arith.extui", scale, I32, {}), column.toFactor);
      state = {w.let("least", w.apply("arith.minsi", {state[0], exponent}))};
      column.factor = withExponent(w, exponent, mm.dtype);
      continue;
    }
    column.factor = w.convert(scale, F32);
    if (weights.format == Weights::F8E4M3)
      column.factor =
          w.apply("arith.mulf", {column.factor, lanes::scalar(w, 256)});
    if (weights.scalesSums() || !isInteger(weights.type()))
      continue;
    Tile zero = weights.hasZeros
                    ? w.convert(loadScale("zeros", row, column), F32)
                    : lanes::scalar(w, 0);
    for (size_t i : {0, 1})
      column.offsets[i] =
          w.let("offset",
                w.apply("arith.mulf",
                        {w.apply("arith.subf",
                                 {lanes::scalar(w, -biasOf(weights, i)), zero}),
                         column.factor}));
  }
}

Tile WeightDecoder::toOperand(const Tiles &words, const Column &column) {
  if (isInteger(weights.type())) {
    Tiles values = unpackIntegers(w, weights, words);
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = weights.scalesSums()
                      ? w.sum(values[i], lanes::scalar(w, -biasOf(weights, i)))
                      : w.apply("math.fma", {values[i], column.factor,
                                             column.offsets[i % 2]});
    // Only a scale or an offset can make a NaN, and then makes one of the first
    // two weights. That is enough to make the column's sums NaN.
    return lanes::roundQuickly(w, lanes::vectorOf(w, values), mm.dtype,
                               /*keptNans=*/weights.scalesSums() ? 0 : 2);
  }
  bool isMxfp4 = weights.format == Weights::Mxfp4;
  Tile halves =
      isMxfp4 ? unpackE2M1(w, words) : unpackFloat8(w, weights, words);
  if (mm.dtype == F16 && weights.scalesSums())
    return halves;
  if (mm.dtype == F16 && isMxfp4)
    return w.apply("arith.mulf", {halves, column.factor});
  Tile values = w.convert(halves, F32);
  // Unscaled E4M3 has any NaN in its first weight, and MXFP4 has none.
  int64_t nans = isMxfp4 ? 0 : kLanes;
  if (weights.format == Weights::F8E4M3 && weights.scalesSums())
    nans = 1;
  return lanes::roundQuickly(
      w,
      weights.scalesSums() ? values
                           : w.apply("arith.mulf", {values, column.factor}),
      mm.dtype, /*keptNans=*/nans);
}

Tiles WeightDecoder::decode(const Tiles &codes, const Index &k, int64_t done) {
  constexpr int64_t kWords = 8;
  if (weights.groupSize && done % period == 0)
    loadScales(period == weights.groupSize
                   ? narrow(k) / period + done / period
                   : narrow(k + done) / weights.groupSize);
  int64_t perWord = mm.b.leastDepth() / kWords;
  Tiles operands;
  for (size_t j = 0; j < codes.size(); ++j) {
    Tile all = codes[j].type == I32
                   ? codes[j]
                   : w.cast("vector.bitcast", codes[j], I32, {kWords});
    Tiles words;
    for (int64_t depth = done; depth < done + mm.dpas.depth; depth += perWord)
      words.push_back(lanes::element(w, all, depth / perWord % kWords));
    operands.push_back(w.let("B_operand", toOperand(words, columns[j])));
  }
  return operands;
}

Tile WeightDecoder::scaledSums(const Tile &sums, size_t column) {
  if (weights.format != Weights::Mxfp4)
    return weights.scalesSums()
               ? w.apply("arith.mulf", {sums, columns[column].factor})
               : sums;
  // The weights had factors of 2^-14 and 2^15.
  Tile halved = w.apply("arith.mulf", {sums, w.splatLike(0.5, sums)});
  return w.apply("arith.mulf",
                 {halved, valueOfE8M0(w, columns[column].exponent)});
}

Condition WeightDecoder::lostWeights() {
  Tile limit = w.splat(double(topExponent(mm.dtype) - kExactScaleRange), I32);
  return w.compare("arith.cmpi slt", state[0], limit);
}

std::pair<Tile, Tile> WeightDecoder::unscaledOperand(Matrix codes,
                                                     const Index &k,
                                                     const Index &column) {
  if (mm.transposeB) {
    std::ranges::reverse(codes.shape);
    std::ranges::reverse(codes.strides);
  }
  Tile words = w.cast("vector.bitcast",
                      gatherFragment(w, codes, {.row = k / 2, .column = column},
                                     mm.dpas.depth / 2),
                      I32, {2});
  Tile halves =
      unpackE2M1(w, {lanes::element(w, words, 0), lanes::element(w, words, 1)});
  Tile values = w.apply("arith.mulf", {halves, w.splatLike(1 << 14, halves)});
  if (mm.dtype != F16)
    values = lanes::roundQuickly(w, w.convert(values, F32), mm.dtype,
                                 /*keptNans=*/0);
  Tile scale = loadScale("scale", narrow(k) / kScaleBlock, columnFrom(column));
  return {values, valueOfE8M0(w, w.cast("arith.extui", scale, I32, {}))};
}

} // namespace xetune
