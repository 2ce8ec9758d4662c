// Scaling the sums of each group would take four instructions for each dpas of
// MXFP4, and a second set of accumulators. So the weights are scaled, once for
// all of a subgroup's rows.
#include "codegen/kernels/matmul/WeightDecoder.h"

#include "codegen/kernels/Lanes.h"

namespace xetune {

using enum ElementType;
using lanes::withBits;

/// A code's value over what it is unpacked to.
static double unitOf(const Weights &weights) {
  if (weights.format == Weights::Int4 && !weights.hasZeros)
    return 1.0 / 16;
  return weights.format == Weights::F8E4M3 && !weights.scalesSums() ? 256 : 1;
}

/// Element `i` is taken from part `i % parts`, as the bits of a word were
/// dealt.
static Tile interleave(KernelWriter &w, const std::vector<Tile> &words,
                       ElementType type) {
  auto parts = std::ssize(words);
  std::vector<Tile> values;
  values.reserve(kLanes);
  for (int64_t i = 0; i < kLanes; ++i)
    values.push_back(lanes::element(
        w, w.cast("vector.bitcast", words[i % parts], type, {kLanes / parts}),
        i / parts));
  return lanes::vectorOf(w, values);
}

/// A signed nibble goes to the top of its byte, and an unsigned one to the
/// bottom.
static Tile unpackInt4(KernelWriter &w, const Tile &words, bool isSigned) {
  std::vector<Tile> halves = {
      isSigned ? withBits(w, "arith.shli", words, 4) : words,
      isSigned ? words : withBits(w, "arith.shrui", words, 4)};
  for (Tile &half : halves)
    half = withBits(w, "arith.andi", half, isSigned ? 0xF0F0F0F0 : 0x0F0F0F0F);
  return interleave(w, halves, I8);
}

/// With its exponent in the lowest bits of an f16's, a code means its value
/// times 2^-14.
static Tile unpackE2M1(KernelWriter &w, const Tile &words) {
  auto moved = [&](int64_t places, int64_t bits) {
    Tile shifted = withBits(w, places < 0 ? "arith.shrui" : "arith.shli", words,
                            std::abs(places));
    return withBits(w, "arith.andi", shifted, bits * 0x10001);
  };
  std::vector<Tile> pairs;
  for (int64_t low : {0, 4, 8, 12})
    pairs.push_back(w.apply("arith.ori",
                            {moved(9 - low, 0x0E00), moved(12 - low, 0x8000)}));
  return interleave(w, pairs, F16);
}

/// The same gives an E4M3 value times 2^-8, but a number for NaN. One NaN makes
/// all of a column's sums NaN, so it is enough to make the first weight one.
static Tile unpackE4M3(KernelWriter &w, const Tile &bytes) {
  Tile bits =
      withBits(w, "arith.andi",
               withBits(w, "arith.shli",
                        w.cast("arith.extsi", bytes, I16, bytes.shape), 7),
               0xBF80);
  Tile carries =
      withBits(w, "arith.addi",
               withBits(w, "arith.andi",
                        w.cast("vector.bitcast", bytes, I32, {4}), 0x7F7F7F7F),
               0x01010101);
  Tile any = withBits(w, "arith.andi",
                      lanes::withinLane(w, {.op = "arith.ori"}, {carries}),
                      0x80808080);
  std::vector<Tile> values;
  values.reserve(kLanes);
  for (int64_t i = 0; i < kLanes; ++i)
    values.push_back(lanes::element(w, bits, i));
  values[0] = w.select(w.compare("arith.cmpi eq", any, w.splatLike(0, any)),
                       values[0], w.splat(0x7E00, I16));
  return w.cast("arith.bitcast", lanes::vectorOf(w, values), F16, bytes.shape);
}

/// The `index`-th 16 codes of 32 bytes, as i8 or f16; see `unitOf`.
static Tile unpack(KernelWriter &w, const Weights &weights, const Tile &all,
                   int64_t index) {
  if (weights.packing() > 1) {
    Tile words = lanes::slice(
        w, all.type == I32 ? all : w.cast("vector.bitcast", all, I32, {8}),
        2 * index, 2);
    return weights.format == Weights::Int4
               ? unpackInt4(w, words, !weights.hasZeros)
               : unpackE2M1(w, words);
  }
  Tile bytes = lanes::slice(w, all, index * kLanes, kLanes);
  if (weights.format == Weights::Int8)
    return bytes;
  if (weights.format == Weights::F8E5M2)
    return w.cast("arith.bitcast",
                  withBits(w, "arith.shli",
                           w.cast("arith.extui", bytes, I16, bytes.shape), 8),
                  F16, bytes.shape);
  // Whether dpas takes a subnormal f16 as it is, is not specified.
  Tile values = unpackE4M3(w, bytes);
  return weights.scalesSums()
             ? w.apply("arith.mulf", {values, w.splatLike(256, values)})
             : values;
}

static Tile withExponent(KernelWriter &w, const Tile &biased) {
  return w.cast("arith.bitcast", withBits(w, "arith.shli", biased, 23), F32,
                {});
}

WeightDecoder::WeightDecoder(KernelWriter &w, const Matmul &mm,
                             const Weights &weights, const Index &group,
                             const Position &starts, const Loop &steps)
    : w(w), mm(mm), weights(weights),
      period(std::gcd(weights.groupSize, steps.step)) {
  std::vector<Tensor> tensors = mm.factors();
  scales = matrixOf(w, named(tensors, "scale").stored(), group);
  if (weights.hasZeros)
    zeros = matrixOf(w, named(tensors, "zeros"), group);
  for (const Index &start : starts) {
    columns.push_back({.index = w.let("scale_column",
                                      minimum(start + w.laneId(), mm.n - 1))});
    if (weights.format == Weights::Mxfp4)
      columns.back().exponent = largestExponent(start, steps);
  }
  if (weights.groupSize == 0)
    loadScales(0);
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
  // A transforming load starts at a whole word of rows.
  return w.loop({.name = "block",
                 .from = steps.from / (4 * kScaleBlock) * 4,
                 .to = steps.to / kScaleBlock,
                 .step = kRows},
                {w.splat(0, I32)}, step)[0];
}

void WeightDecoder::loadScales(const Index &row) {
  // A group past the end of K borrows the last scale; its products are zero.
  Index start = minimum(row, scales.shape[0] - 1) * mm.n;
  for (Column &column : columns) {
    Tile scale = lanes::loadChunk(w, scales.address, scales.type,
                                  start + column.index, 1);
    if (weights.format == Weights::Mxfp4) {
      Tile below =
          w.apply("arith.subi",
                  {column.exponent, w.cast("arith.extui", scale, I32, {})});
      Tile top = w.splat(127 + 15, I32);
      column.factor =
          withExponent(w, w.apply("arith.subi",
                                  {top, w.apply("arith.minui", {below, top})}));
      continue;
    }
    column.factor = w.let(
        "scale", w.apply("arith.mulf", {w.convert(scale, F32),
                                        lanes::scalar(w, unitOf(weights))}));
    if (weights.hasZeros) {
      // This product is exact, so a weight is rounded once.
      Tile zero = w.convert(lanes::loadChunk(w, zeros.address, zeros.type,
                                             start + column.index, 1),
                            F32);
      column.offset =
          w.let("offset", w.apply("arith.mulf", {w.apply("arith.negf", {zero}),
                                                 column.factor}));
    }
  }
}

Tile WeightDecoder::toOperand(const Tile &codes, const Column &column) {
  if (mm.dtype == F16 && weights.scalesSums())
    return w.convert(codes, F16);
  if (mm.dtype == F16 && weights.format == Weights::Mxfp4)
    return w.apply("arith.mulf", {codes, w.convert(column.factor, F16)});
  Tile values = w.convert(codes, F32);
  if (weights.hasZeros)
    values = w.apply("math.fma", {values, column.factor, column.offset});
  else if (!weights.scalesSums())
    values = w.apply("arith.mulf", {values, column.factor});
  return lanes::roundQuickly(w, values, mm.dtype);
}

WeightDecoder::Tiles WeightDecoder::decode(const Tiles &codes, const Index &k,
                                           int64_t done) {
  if (weights.groupSize && done % period == 0)
    loadScales(widen(narrow(k + done) / weights.groupSize));
  Tiles operands;
  for (size_t j = 0; j < codes.size(); ++j)
    operands.push_back(
        w.let("B_operand", toOperand(unpack(w, weights, codes[j],
                                            done % mm.b.leastDepth() / kLanes),
                                     columns[j])));
  return operands;
}

Tile WeightDecoder::scaledSums(const Tile &sums, size_t column) {
  if (weights.format != Weights::Mxfp4)
    return weights.scalesSums()
               ? w.apply("arith.mulf", {sums, columns[column].factor})
               : sums;
  // An E8M0 byte is the exponent of an f32, but for 0, which is 2^-127, and
  // 255, which is NaN. The top bit of the mantissa mends both.
  const Tile &exponent = columns[column].exponent;
  Tile below = withBits(w, "arith.addi", exponent, -1);
  Tile bits = withBits(w, "arith.shli", exponent, 23);
  bits = w.select(w.compare("arith.cmpi ult", below, w.splatLike(254, below)),
                  bits, withBits(w, "arith.ori", bits, 1 << 22));
  // The weights had factors of 2^-14 and 2^15.
  Tile halved = w.apply("arith.mulf", {sums, w.splatLike(0.5, sums)});
  return w.apply("arith.mulf",
                 {halved, w.cast("arith.bitcast", bits, F32, {})});
}

} // namespace xetune
