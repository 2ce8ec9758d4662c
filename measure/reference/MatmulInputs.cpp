// The rounding that a long K allows on random inputs would hide a narrow
// accumulator or a lost low bit. So the wide set is built to have no rounding
// at all. Its elements are integers, some as long as their type's significand,
// times powers of two that are the same for every product of one sum. All the
// products of a sum together stay below 2^24, so it is exact in any order.
#include "measure/reference/MatmulInputs.h"

#include "space/matmul/Matmul.h"

#include <bit>
#include <cmath>

namespace xetune {
namespace {

/// The long products of a sum add up to at most 2^22, and so does C.
constexpr int kSumBits = 22;
/// An MXFP4 code is up to 12 halves, and a column's scales differ by a
/// factor 2.
constexpr int kCodeBits = 5;

class WideInputs {
public:
  WideInputs(const Matmul &matmul, uint64_t seed);
  void draw(Buffers &buffers) const;

private:
  enum Operand { A, B, C, Terms, Steps };

  RandomStream streamOf(Operand what, int64_t index) const {
    return {~seed - what, index};
  }
  int64_t outerExponent(Operand operand, int64_t outer) const;
  int64_t innerExponent(int64_t k) const;
  int bitsOf(Operand operand, int64_t k) const;
  void drawOperand(Buffer &buffer, Operand operand) const;
  void drawScales(Buffer &scales) const;
  void drawInitialC(Buffer &c) const;

  const Matmul &mm;
  uint64_t seed;
  /// One term in `stride` has a long factor, and the other has `shortBits`.
  int64_t stride = 1;
  int shortBits = 0;
};

} // namespace

WideInputs::WideInputs(const Matmul &matmul, uint64_t seed)
    : mm(matmul), seed(seed) {
  int precision = precisionOf(mm.dtype);
  int spare = kSumBits - precision - (mm.isQuantized() ? kCodeBits : 0) -
              int(std::bit_width(uint64_t(mm.k - 1)));
  stride <<= std::max(0, -spare);
  shortBits = std::clamp(spare, 0, precision);
}

/// Of a row of A or a column of B. Most results come out near 1, where the
/// activations bend; where the types allow it, some are far beyond f16's range.
int64_t WideInputs::outerExponent(Operand operand, int64_t outer) const {
  RandomStream random = streamOf(operand, outer);
  bool far = mm.dtype != ElementType::F16 && mm.out != ElementType::F16 &&
             random.oneIn(4);
  return far ? random.between(-20, 20) : random.between(-10, -4);
}

/// Scales A up and B down. The terms of a block of scales share one.
int64_t WideInputs::innerExponent(int64_t k) const {
  int64_t reach = mm.dtype == ElementType::F16 ? 4 : 40;
  return streamOf(Steps, mm.isQuantized() ? k / kScaleBlock : k)
      .between(-reach, reach);
}

int WideInputs::bitsOf(Operand operand, int64_t k) const {
  RandomStream random = streamOf(Terms, k / stride);
  if (random.between(0, stride - 1) != k % stride)
    return 0;
  Operand longer = mm.isQuantized() || random.oneIn(2) ? A : B;
  return operand == longer ? precisionOf(mm.dtype) : shortBits;
}

void WideInputs::drawOperand(Buffer &buffer, Operand operand) const {
  int64_t outers = operand == A ? mm.m : mm.n;
  bool kIsContiguous = operand == A ? !mm.transposeA : mm.transposeB;
  buffer.generate(seed + operand, [&](int64_t i, RandomStream &random) {
    int64_t k = (kIsContiguous ? i : i / outers) % mm.k;
    int64_t outer = (kIsContiguous ? i / mm.k : i) % outers;
    // A NaN must reach its own row of the result, and no other.
    if (operand == A && outers >= 4 && outer == outers / 2 && k == mm.k / 2)
      return double(NAN);
    int64_t most = int64_t{1} << bitsOf(operand, k);
    int64_t inner = operand == A ? innerExponent(k) : -innerExponent(k);
    return std::ldexp(double(random.between(-most, most)),
                      int(outerExponent(operand, outer) + inner));
  });
}

void WideInputs::drawScales(Buffer &scales) const {
  constexpr double kNan = 255;
  scales.generate(seed + C, [&](int64_t i, RandomStream &random) {
    if (mm.n >= 4 && i == mm.n / 2)
      return kNan;
    RandomStream column = streamOf(B, i % mm.n);
    int64_t exponent =
        column.oneIn(2) ? column.between(116, 128) : column.between(64, 190);
    return double(exponent - innerExponent(i / mm.n * kScaleBlock) +
                  random.between(0, 1));
  });
}

/// A kernel may start its sum from C, so C is one more term of it.
void WideInputs::drawInitialC(Buffer &c) const {
  int64_t most = int64_t{1} << std::min(kSumBits, precisionOf(mm.out));
  c.generate(seed + C, [&](int64_t i, RandomStream &random) {
    return scaledNormal(mm.out, double(random.between(-most, most)),
                        outerExponent(A, i / mm.n % mm.m) +
                            outerExponent(B, i % mm.n));
  });
}

void WideInputs::draw(Buffers &buffers) const {
  drawOperand(buffers[0], A);
  if (mm.isQuantized())
    drawScales(buffers[2]);
  else
    drawOperand(buffers[1], B);
  if (mm.accumulate)
    drawInitialC(buffers.back());
}

void drawMatmulInputs(const InputRequest &request) {
  Matmul mm(request.problem);
  Buffers &buffers = request.buffers;
  if (mm.isQuantized()) {
    // Scales that keep sums exact, or else well inside f16.
    bool isSmall = request.fill == Buffer::Fill::SmallIntegers;
    buffers[2].fillBetween(isSmall ? 127 : 120, 128, request.seed + 6);
  }
  if (request.fill != Buffer::Fill::Wide)
    return;
  if (!isInteger(mm.dtype))
    return WideInputs(mm, request.seed).draw(buffers);
  // The random set has every i8. These give the largest sums.
  buffers[0].fillBetween(-128, -97, request.seed);
  buffers[1].fillBetween(-128, -97, request.seed + 1);
}

bool hasExactSums(const Matmul &mm, Buffer::Fill fill) {
  // The most that a short product comes to, in either set.
  int64_t largest = mm.isQuantized() ? 48 : 4;
  return fill != Buffer::Fill::Random && mm.k * largest <= 1 << 24;
}

} // namespace xetune
