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

/// In the exact sets, the bits of a weight in units of its column's least one.
/// A column's scales differ by a factor 2.
static int codeBits(const Matmul &mm) {
  if (!mm.weights)
    return 0;
  return mm.weights->packing() > 1 ? 5 : 9;
}

static bool isMxfp4(const Matmul &mm) {
  return mm.weights && mm.weights->format == Weights::Mxfp4;
}

static bool isFloat8(const Matmul &mm) {
  return mm.b.type == ElementType::F8E4M3 || mm.b.type == ElementType::F8E5M2;
}

/// One wide set in four has sums only a little longer than the result's
/// significand, so that many of them lie midway between two of its values.
static bool seeksTies(const Matmul &mm, const InputRequest &request) {
  return request.draw % 4 == 1 && byteSize(mm.out) == 2;
}

/// For the exponent of a normal double. It is much quicker than `std::ldexp`.
static double powerOfTwo(int64_t exponent) {
  return std::bit_cast<double>((exponent + 1023) << 52);
}

namespace {

/// The long products of a sum add up to at most 2^22, and so does C.
constexpr int kSumBits = 22;

class WideInputs {
public:
  WideInputs(const Matmul &matmul, const InputRequest &request);
  void draw(Buffers &buffers) const;

private:
  enum Operand { A, B, C, Terms, Steps, Codes };
  struct Term {
    int64_t outer, k;
  };

  RandomStream streamOf(Operand what, int64_t index) const {
    return {~seed - what, index};
  }
  int64_t outerExponent(Operand operand, int64_t outer) const;
  int64_t innerExponent(int64_t k) const;
  int bitsOf(Operand operand, int64_t k) const;
  int64_t spike() const;
  void drawOperand(Buffer &buffer, Operand operand) const;
  Term termOf(Operand operand, int64_t element) const;
  int64_t codeExponent(int64_t column) const;
  void drawFloat8(Buffer &codes) const;
  bool isSilent(int64_t k) const;
  int64_t silentExponent(int64_t column) const;
  void drawScales(Buffer &scales) const;
  void drawRowScales(Buffer &scales) const;
  void drawInitialC(Buffer &c) const;

  Matmul mm;
  uint64_t seed;
  int64_t drawNumber;
  /// One term in `stride` has factors of `longBits` and `shortBits`.
  int64_t stride = 1;
  int longBits, shortBits = 0;
};

} // namespace

WideInputs::WideInputs(const Matmul &matmul, const InputRequest &request)
    : mm(matmul), seed(request.seed), drawNumber(request.draw),
      longBits(isInteger(mm.dtype) ? 7 : precisionOf(mm.dtype)) {
  auto termBits = int(std::bit_width(uint64_t(mm.k - 1)));
  if (seeksTies(mm, request))
    longBits = std::clamp(precisionOf(mm.out) + 4 - codeBits(mm) - termBits / 2,
                          0, longBits);
  int spare = kSumBits - longBits - codeBits(mm) - termBits;
  stride <<= std::max(0, -spare);
  if (!seeksTies(mm, request))
    shortBits = std::clamp(spare, 0, longBits);
}

/// The exponent that a row of A or a column of B shares. Most results come out
/// near 1, where the activations bend; where the types allow it, some are far
/// beyond f16's range.
int64_t WideInputs::outerExponent(Operand operand, int64_t outer) const {
  RandomStream random = streamOf(operand, outer);
  bool far = mm.dtype != ElementType::F16 && mm.out != ElementType::F16 &&
             random.oneIn(4);
  return far ? random.between(-20, 20)
             : random.between(mm.weights && operand == B ? -7 : -10, -4);
}

/// Scales A up and B down. The terms that share a scale share one.
int64_t WideInputs::innerExponent(int64_t k) const {
  if (isInteger(mm.dtype))
    return 0;
  int64_t reach = mm.dtype == ElementType::F16 || isMxfp4(mm) ? 4 : 40;
  if (mm.weights)
    k = mm.weights->groupSize ? k / mm.weights->groupSize : 0;
  return streamOf(Steps, k).between(-reach, reach);
}

/// In every other set, A is zero throughout some of MXFP4's blocks. Their
/// scales can then be far larger than those that make the result.
bool WideInputs::isSilent(int64_t k) const {
  return isMxfp4(mm) && mm.k > kScaleBlock && drawNumber % 2 == 0 &&
         k / kScaleBlock % 8 == (1 + drawNumber / 4) % 8;
}

/// How far above the others those scales lie. A kernel may have one path for
/// scales within f16's range of each other and one for the rest, so a single
/// set has columns of both kinds.
int64_t WideInputs::silentExponent(int64_t column) const {
  RandomStream random = streamOf(Codes, column);
  if (column >= 16)
    return random.between(0, 19);
  // At 25, the weights lose their last bits in f16, which is the least fault.
  return drawNumber % 4 == 0 ? 25 : random.between(26, 190);
}

int WideInputs::bitsOf(Operand operand, int64_t k) const {
  RandomStream random = streamOf(Terms, k / stride);
  if (random.between(0, stride - 1) != k % stride)
    return 0;
  Operand longer = mm.weights || random.oneIn(2) ? A : B;
  return operand == longer ? longBits : shortBits;
}

/// For a convolution, A is X and B is W. The taps of a channel are then alike,
/// and so are the pixels of an image.
WideInputs::Term WideInputs::termOf(Operand operand, int64_t i) const {
  if (const auto &conv = mm.conv) {
    int64_t area =
        operand == A ? conv->height * conv->width : product(conv->window);
    if (operand == B && conv->channelsLast)
      return {.outer = i % conv->filters,
              .k = i / conv->filters % conv->channels};
    return {.outer = i / (area * conv->channels),
            .k = (conv->channelsLast ? i : i / area) % conv->channels};
  }
  int64_t outers = operand == A ? mm.m : mm.n;
  if (operand == A ? mm.transposeA : !mm.transposeB)
    return {.outer = i % outers, .k = i / outers % mm.k};
  return {.outer = i / mm.k % outers, .k = i % mm.k};
}

/// Terms of random signs leave a sum far below 2^24, and so the low bits of its
/// f32 zero. Where the result shows those bits, every fourth column of a dense
/// B has this integer once, which takes up the room that is left.
int64_t WideInputs::spike() const {
  if (mm.weights || mm.out != ElementType::F32)
    return 0;
  int64_t room = (4 - 1 - int64_t(mm.accumulate)) * (1 << kSumBits) - mm.k;
  // Four bits of it, which any type holds.
  int64_t units = std::max<int64_t>(room, 0) >> (kSumBits - 2);
  auto taps = uint64_t(mm.conv ? product(mm.conv->window) : 1);
  return (units << (kSumBits - 2 - longBits)) / int64_t(std::bit_ceil(taps));
}

/// Most of a large problem's verification draws these, so what a whole row or
/// column shares is worked out once.
void WideInputs::drawOperand(Buffer &buffer, Operand operand) const {
  struct Step {
    int8_t bits, exponent;
    bool isSilent;
  };
  std::vector<Step> steps;
  for (int64_t k = 0; k < mm.k; ++k)
    steps.push_back(
        {int8_t(bitsOf(operand, k)),
         int8_t(operand == A ? innerExponent(k) : -innerExponent(k)),
         isSilent(k)});
  // The places at which A is long enough for a spike.
  Shape peaks;
  int64_t height = operand == B ? spike() : 0;
  for (int64_t k = 0; height > 0 && k < (mm.conv ? mm.conv->channels : mm.k);
       ++k)
    if (bitsOf(A, k) == longBits)
      peaks.push_back(k);
  int64_t middle = product(buffer.tensor().shape) / 2;
  buffer.define([=, *this](int64_t first, std::span<double> values) {
    std::pair<int64_t, int64_t> exponentOf{-1, 0};
    for (int64_t i = first; i < first + std::ssize(values); ++i) {
      auto [outer, k] = termOf(operand, i);
      if (exponentOf.first != outer)
        exponentOf = {outer, outerExponent(operand, outer)};
      const Step &step = steps[k];
      int64_t most = int64_t{1} << step.bits;
      double &value = values[i - first];
      // An integer A leaves its exponents and its NaN to its scales. A NaN must
      // reach its own row of the result, and no other.
      if (isInteger(mm.dtype))
        value = double(
            RandomStream(seed, i).between(-most, std::min<int64_t>(most, 127)));
      else if (operand == A && mm.m >= 4 &&
               (mm.conv ? i == middle : outer == mm.m / 2 && k == mm.k / 2))
        value = NAN;
      else if (step.isSilent)
        value = 0;
      else if (outer % 4 == 1 && !peaks.empty() &&
               k == peaks[streamOf(Codes, outer)
                              .between(0, std::ssize(peaks) - 1)])
        value = double(height) * powerOfTwo(exponentOf.second + step.exponent);
      else
        value = double(RandomStream(seed + operand, i).between(-most, most)) *
                powerOfTwo(exponentOf.second + step.exponent);
    }
  });
}

/// A column's 8-bit floats are integers of 7 bits times 2 to the power of this.
/// Over all columns, they reach from the subnormals of E4M3 to its top.
int64_t WideInputs::codeExponent(int64_t column) const {
  if (!isFloat8(mm))
    return 0;
  return streamOf(Codes, column)
      .between(mm.b.type == ElementType::F8E4M3 ? -9 : -14, 1);
}

void WideInputs::drawFloat8(Buffer &codes) const {
  codes.draw(seed + B, [*this](int64_t i, RandomStream &random) {
    auto [column, k] = termOf(B, i);
    if (mm.n >= 4 && column == mm.n / 4 && k == mm.k / 3)
      return double(NAN);
    return std::ldexp(double(random.between(-127, 127) >> random.between(0, 4)),
                      int(codeExponent(column)));
  });
}

void WideInputs::drawScales(Buffer &scales) const {
  bool isByte = scales.tensor().type == ElementType::U8;
  int64_t groups = scales.tensor().shape.end()[-2];
  int64_t size = mm.weights.value().groupSize;
  scales.draw(seed + C, [=, *this](int64_t i, RandomStream &random) -> double {
    if (mm.n >= 4 && i == mm.n / 2)
      return isByte ? 255 : NAN;
    int64_t k = i / mm.n % groups * size;
    int64_t exponent = isSilent(k) ? silentExponent(i % mm.n)
                                   : random.between(0, 1) - innerExponent(k);
    // A kernel may start its sum from C, which is drawn to suit this.
    if (!isByte || mm.accumulate) {
      exponent += outerExponent(B, i % mm.n) - codeExponent(i % mm.n);
      return isByte ? std::min(254.0, double(128 + exponent))
                    : std::ldexp(random.oneIn(4) ? -1 : 1, int(exponent));
    }
    RandomStream column = streamOf(B, i % mm.n);
    exponent +=
        column.oneIn(2) ? column.between(116, 128) : column.between(64, 190);
    return std::min(254.0, double(exponent));
  });
}

void WideInputs::drawRowScales(Buffer &scales) const {
  scales.draw(
      seed + Terms, [*this](int64_t row, RandomStream &random) -> double {
        if (mm.m >= 4 && row == mm.m / 2)
          return NAN;
        return std::ldexp(random.oneIn(4) ? -1 : 1, int(outerExponent(A, row)));
      });
}

/// A kernel may start its sum from C, so C is one more term of it.
void WideInputs::drawInitialC(Buffer &c) const {
  int64_t most = int64_t{1} << std::min(kSumBits, precisionOf(mm.out));
  c.draw(seed + C, [=, *this](int64_t i, RandomStream &random) {
    return scaledNormal(mm.out, double(random.between(-most, most)),
                        outerExponent(A, i / mm.n % mm.m) +
                            outerExponent(B, i % mm.n));
  });
}

void WideInputs::draw(Buffers &buffers) const {
  drawOperand(buffers[0], A);
  if (isFloat8(mm))
    drawFloat8(buffers[1]);
  if (mm.weights)
    drawScales(buffers[2]);
  else
    drawOperand(buffers[1], B);
  if (mm.hasRowScales())
    drawRowScales(buffers[mm.factors().size()]);
  if (mm.accumulate)
    drawInitialC(buffers.back());
}

/// A column with one weight has exact sums whatever its scales are, so those
/// can reach the ends of their range. A kernel may choose a path for many
/// columns at once, so they come in bands. In one band of four the scales are
/// all tiny, and in another they lie far apart and include the largest.
static void drawLoneMxfp4(const Matmul &mm, const InputRequest &request) {
  enum Band { Apart = 1, Tiny = 3 };
  auto width =
      std::clamp<int64_t>(int64_t(std::bit_floor(uint64_t(mm.n))) / 4, 16, 256);
  auto bandOf = [=](int64_t column) { return column / width % 4; };
  request.buffers[1].draw(
      request.seed + 5,
      [=, seed = request.seed, n = mm.n, k = mm.k,
       isTurned = mm.transposeB](int64_t i, RandomStream &random) {
        int64_t bytes = ceilDiv(k, 2);
        int64_t column = isTurned ? i / bytes % n : i % n;
        if (int64_t band = bandOf(column); band != Apart && band != Tiny)
          return double(random.between(0, 255));
        int64_t lone = RandomStream(seed + 4, column).between(0, k - 1);
        if (lone / 2 != (isTurned ? i : i / n) % bytes)
          return 0.0;
        // The codes of 0.5 and -0.5.
        return double((random.oneIn(2) ? 1 : 9) << lone % 2 * 4);
      });
  request.buffers[2].draw(
      request.seed + 6, [=, n = mm.n](int64_t i, RandomStream &random) {
        // From 2 on, no product is subnormal.
        if (bandOf(i % n) == Tiny)
          return double(random.between(2, 17));
        if (bandOf(i % n) == Apart)
          return double(random.oneIn(4) ? 254 : random.between(2, 254));
        return double(random.between(127, 128));
      });
}

/// Any codes, with scales and zeros that keep sums exact or else well inside
/// f16.
static void drawQuantized(const Matmul &mm, const Weights &weights,
                          const InputRequest &request) {
  Buffers &buffers = request.buffers;
  bool isRandom = request.fill == Buffer::Fill::Random;
  if (weights.format == Weights::Int4 || weights.format == Weights::Int8)
    buffers[1].fill(Buffer::Fill::Wide, request.seed + 5);
  if (weights.format == Weights::Mxfp4 &&
      request.fill == Buffer::Fill::SmallIntegers && mm.out != ElementType::F16)
    drawLoneMxfp4(mm, request);
  else if (weights.format == Weights::Mxfp4)
    buffers[2].fillBetween(isRandom ? 120 : 127, 128, request.seed + 6);
  else if (isRandom && !isFloat8(mm))
    buffers[2].draw(request.seed + 6, [](int64_t, RandomStream &random) {
      return random.nearOne() / 16;
    });
  if (isRandom && mm.hasRowScales())
    buffers[mm.factors().size()].draw(
        request.seed + 9,
        [](int64_t, RandomStream &random) { return random.nearOne() / 128; });
  if (weights.hasZeros)
    buffers[3].draw(request.seed + 7, [=](int64_t, RandomStream &random) {
      int64_t whole = weights.format == Weights::Int4
                          ? random.between(0, 15)
                          : random.between(-128, 127);
      return double(whole) + (isRandom ? random.nearOne() : 0);
    });
}

/// The sets that are timed deal the rows evenly, so that it is known how many
/// groups are read. The others deal them at random to about half of the groups,
/// and may leave out some last rows.
static void drawOffsets(const Matmul &mm, const InputRequest &request) {
  RandomStream random(request.seed, 0);
  Shape open;
  for (int64_t group = 0; group < mm.groups; ++group)
    if (random.oneIn(2) || (open.empty() && group == mm.groups - 1))
      open.push_back(group);
  std::vector<double> offsets(mm.groups + 1);
  for (int64_t row = request.draw % 2 * mm.m / 8; row < mm.m; ++row)
    ++offsets[1 + (request.isTimed()
                       ? row * mm.groups / mm.m
                       : open[random.between(0, std::ssize(open) - 1)])];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  request.buffers[mm.factors().size() - 1].write(0, offsets);
}

void drawMatmulInputs(const InputRequest &request) {
  Matmul mm(request.problem);
  Buffers &buffers = request.buffers;
  if (mm.weights)
    drawQuantized(mm, *mm.weights, request);
  if (mm.groups)
    drawOffsets(mm, request);
  if (request.fill != Buffer::Fill::Wide)
    return;
  // Factors of any size would only overflow.
  if (std::ranges::count(mm.epilogue, Epilogue::Mul))
    buffers.end()[-2].fill(Buffer::Fill::Random, request.seed + 8);
  if (!isInteger(mm.accumulator()))
    return WideInputs(mm, request).draw(buffers);
  if (seeksTies(mm, request))
    return buffers[1].fillBetween(-2, 2, request.seed);
  // The random set has every i8. These give the largest sums.
  buffers[0].fillBetween(-128, -97, request.seed);
  buffers[1].fillBetween(-128, -97, request.seed + 1);
}

bool hasExactSums(const Matmul &mm, Buffer::Fill fill) {
  // The most that a short product comes to, in either set.
  int64_t largest = mm.weights ? 2 << codeBits(mm) : 4;
  return fill != Buffer::Fill::Random && mm.k * largest <= 1 << 24;
}

} // namespace xetune
