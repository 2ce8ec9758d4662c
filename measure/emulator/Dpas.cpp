// A row of the result is a sum of B's rows, each scaled by one element of A: a
// vector multiply-add for each half of the row.
#include "measure/emulator/Dpas.h"

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace xetune {
namespace {

struct Operands {
  const std::byte *a, *b, *accumulator;
  std::byte *result;
};

template <typename T>
struct Eight {
  using Type [[gnu::vector_size(sizeof(T) * 8)]] = T;
};

using Words = Eight<uint32_t>::Type;

} // namespace

/// Widens the element at `index` in each of eight words.
template <Precision::Kind Kind, typename Wide>
[[gnu::always_inline]] static inline void widen(const Words &words, int bits,
                                                int index, Wide *to) {
  Words top = words << (32 - bits * (index + 1));
  Words wide = top >> (32 - bits);
  if constexpr (Kind == Precision::Signed) {
    wide = Words(Eight<int32_t>::Type(top) >> (32 - bits));
  } else if constexpr (Kind == Precision::Half) {
    auto halves = Eight<_Float16>::Type(
        __builtin_convertvector(wide, Eight<uint16_t>::Type));
    wide = Words(__builtin_convertvector(halves, Eight<float>::Type));
  } else if constexpr (Kind != Precision::Unsigned) {
    wide = top & (Kind == Precision::Bfloat ? 0xFFFF0000 : 0xFFFFE000);
  }
  std::memcpy(to, &wide, sizeof(wide));
}

/// Element `index` of word `w` goes to `to[index][w]`.
template <Precision::Kind Kind, typename Wide>
[[gnu::always_inline]] static inline void
unpack(const std::byte *from, int words, int bits, Wide (*to)[128]) {
  for (int first = 0; first < words; first += 8) {
    Words packed{};
    if (words - first >= 8)
      std::memcpy(&packed, from + size_t(first) * 4, sizeof(packed));
    else
      std::memcpy(&packed, from + size_t(first) * 4, size_t(words - first) * 4);
    for (int index = 0; index * bits < 32; ++index)
      widen<Kind>(packed, bits, index, &to[index][first]);
  }
}

template <int Rows, typename Wide>
[[gnu::always_inline]] static inline void
multiplyAdd(int first, int depth, int perWordA, int perWordB,
            const Wide (*a)[128], const Wide (*b)[128], const Operands &in) {
  using Half = typename Eight<Wide>::Type;
  Half sums[Rows][2];
  std::memcpy(sums, in.accumulator + first * sizeof(sums[0]), sizeof(sums));
  int shiftA = __builtin_ctz(perWordA), shiftB = __builtin_ctz(perWordB);
  for (int k = 0; k < depth; ++k) {
    Half row[2];
    std::memcpy(row, &b[k & (perWordB - 1)][(k >> shiftB) << 4], sizeof(row));
    const Wide *column = &a[k & (perWordA - 1)][k >> shiftA];
#pragma GCC unroll 4
    for (int i = 0; i < Rows; ++i) {
      Wide scale = column[ptrdiff_t(first + i) * (depth >> shiftA)];
      sums[i][0] += row[0] * scale;
      sums[i][1] += row[1] * scale;
    }
  }
  std::memcpy(in.result + first * sizeof(sums[0]), sums, sizeof(sums));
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
  alignas(32) Wide a[16][128], b[16][128];
  int wordsA = shape.rows * depth * shape.a.bits / 32;
  int wordsB = 16 * depth * shape.b.bits / 32;
  if (kIntegers && shape.a.kind == Precision::Unsigned)
    unpack<Precision::Unsigned>(in.a, wordsA, shape.a.bits, a);
  else
    unpack<Kind>(in.a, wordsA, shape.a.bits, a);
  if (kIntegers && shape.b.kind == Precision::Unsigned)
    unpack<Precision::Unsigned>(in.b, wordsB, shape.b.bits, b);
  else
    unpack<Kind>(in.b, wordsB, shape.b.bits, b);

  // Four rows at a time hide the latency of a multiply-add.
  int row = 0;
  for (; row + 4 <= shape.rows; row += 4)
    multiplyAdd<4>(row, depth, 32 / shape.a.bits, 32 / shape.b.bits, a, b, in);
  for (; row < shape.rows; ++row)
    multiplyAdd<1>(row, depth, 32 / shape.a.bits, 32 / shape.b.bits, a, b, in);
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

void dpas(const DpasShape &shape, const std::byte *a, const std::byte *b,
          const std::byte *accumulator, std::byte *result) {
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    withAvx2(shape, {a, b, accumulator, result});
  else
    forKind(shape, {a, b, accumulator, result});
}

} // namespace xetune
