// A row of the result is a sum of B's rows, each scaled by one element of A. By
// lanes all is transposed, so a column is a sum of A's, scaled by B's elements.
#include "measure/emulator/Dpas.h"

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace xetune {
namespace {

struct Operands {
  const std::byte *a, *b, *accumulator;
  std::byte *result;
  bool areByLane;
};

template <typename T>
struct Eight {
  using Type [[gnu::vector_size(sizeof(T) * 8)]] = T;
};

using Words = Eight<uint32_t>::Type;

/// An operand in the accumulator's type. Element `index` of unit `u` is
/// `elements[index][u]`, and a unit has `1 << shift` of them.
template <typename Wide>
struct Unpacked {
  alignas(32) Wide elements[16][128];
  int shift;

  /// Where element `k` of the first of `stride` interleaved columns is.
  const Wide *at(int k, int stride) const {
    return &elements[k & ((1 << shift) - 1)][ptrdiff_t(k >> shift) * stride];
  }
};

} // namespace

/// Widens the element at `index` in each of eight words.
template <Precision::Kind Kind, typename Wide>
[[gnu::always_inline]] static inline void
widen(const Words &words, Precision precision, int index, Wide *to) {
  int bits = precision.bits;
  Words top = words << (32 - bits * (index + 1));
  Words wide = top >> (32 - bits);
  if constexpr (Kind == Precision::Signed) {
    if (precision.kind == Precision::Signed)
      wide = Words(Eight<int32_t>::Type(top) >> (32 - bits));
  } else if constexpr (Kind == Precision::Half) {
    auto halves = Eight<_Float16>::Type(
        __builtin_convertvector(wide, Eight<uint16_t>::Type));
    wide = Words(__builtin_convertvector(halves, Eight<float>::Type));
  } else {
    wide = top & (Kind == Precision::Bfloat ? 0xFFFF0000 : 0xFFFFE000);
  }
  std::memcpy(to, &wide, sizeof(wide));
}

template <Precision::Kind Kind, typename Unit, typename Wide>
[[gnu::always_inline]] static inline void unpack(const std::byte *from,
                                                 int count, Precision precision,
                                                 Unpacked<Wide> &to) {
  int perUnit = int(sizeof(Unit)) * 8 / precision.bits, units = count / perUnit;
  to.shift = __builtin_ctz(perUnit);
  for (int first = 0; first < units; first += 8) {
    typename Eight<Unit>::Type packed{};
    if (units - first >= 8)
      std::memcpy(&packed, from + first * sizeof(Unit), sizeof(packed));
    else
      std::memcpy(&packed, from + first * sizeof(Unit),
                  (units - first) * sizeof(Unit));
    for (int index = 0; index < perUnit; ++index)
      widen<Kind>(__builtin_convertvector(packed, Words), precision, index,
                  &to.elements[index][first]);
  }
}

/// Computes `Rows` rows of the sums, of `Parts` vectors each.
template <int Rows, int Parts, typename Wide>
[[gnu::always_inline]] static inline void
multiplyAdd(int first, int depth, const Unpacked<Wide> &scales,
            const Unpacked<Wide> &vectors, const Operands &in) {
  typename Eight<Wide>::Type sums[Rows][Parts], row[Parts];
  std::memcpy(sums, in.accumulator + first * sizeof(row), sizeof(sums));
  for (int k = 0; k < depth; ++k) {
    std::memcpy(row, vectors.at(k, 8 * Parts), sizeof(row));
    const Wide *column = scales.at(k, 1);
#pragma GCC unroll 8
    for (int i = 0; i < Rows; ++i)
      for (int part = 0; part < Parts; ++part)
        sums[i][part] +=
            row[part] * column[ptrdiff_t(first + i) * (depth >> scales.shift)];
  }
  std::memcpy(in.result + first * sizeof(row), sums, sizeof(sums));
}

template <Precision::Kind Kind>
[[gnu::always_inline]] static inline void multiply(DpasShape shape,
                                                   const Operands &in) {
  constexpr bool kIntegers = Kind == Precision::Signed;
  // Unsigned, so that integer sums wrap.
  using Wide = std::conditional_t<kIntegers, uint32_t, float>;
  if (!kIntegers)
    shape.a.bits = shape.b.bits = Kind == Precision::Tf32 ? 32 : 16;
  int depth = shape.depth();
  Unpacked<Wide> a, b;
  unpack<Kind, uint32_t>(in.b, 16 * depth, shape.b, b);

  // Eight sums at a time hide the latency of a multiply-add.
  if constexpr (Kind != Precision::Tf32)
    if (in.areByLane) {
      unpack<Kind, uint16_t>(in.a, 8 * depth, shape.a, a);
      for (int lane = 0; lane < 16; lane += 8)
        multiplyAdd<8, 1>(lane, depth, b, a, in);
      return;
    }
  unpack<Kind, uint32_t>(in.a, shape.rows * depth, shape.a, a);
  int row = 0;
  for (; row + 4 <= shape.rows; row += 4)
    multiplyAdd<4, 2>(row, depth, a, b, in);
  for (; row < shape.rows; ++row)
    multiplyAdd<1, 2>(row, depth, a, b, in);
}

[[gnu::always_inline]] static inline void forKind(const DpasShape &shape,
                                                  const Operands &in) {
  if (shape.a.kind == Precision::Half)
    multiply<Precision::Half>(shape, in);
  else if (shape.a.kind == Precision::Bfloat)
    multiply<Precision::Bfloat>(shape, in);
  else if (shape.a.kind == Precision::Tf32)
    multiply<Precision::Tf32>(shape, in);
  else
    multiply<Precision::Signed>(shape, in);
}

[[gnu::target("avx2,fma,f16c")]] static void withAvx2(const DpasShape &shape,
                                                      const Operands &in) {
  forKind(shape, in);
}

static void forHost(const DpasShape &shape, const Operands &in) {
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    withAvx2(shape, in);
  else
    forKind(shape, in);
}

void dpas(const DpasShape &shape, const std::byte *a, const std::byte *b,
          const std::byte *accumulator, std::byte *result) {
  forHost(shape, {a, b, accumulator, result, false});
}

void dpasByLane(const DpasShape &shape, const std::byte *a, const std::byte *b,
                const std::byte *accumulator, std::byte *result) {
  forHost(shape, {a, b, accumulator, result, true});
}

} // namespace xetune
