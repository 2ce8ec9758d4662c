// Lane l holds column l of A, of B and of the result, so a result's column is a
// sum of A's columns, each scaled by one element of B: one vector multiply-add.
#include "measure/cpu/Collectives.h"
#include "space/Layout.h"

#include <cstring>

namespace xetune {
namespace {

struct Operands {
  const std::byte *a, *b, *accumulator;
  std::byte *result;
};

template <typename T, int Count>
struct VectorOf {
  using Type [[gnu::vector_size(sizeof(T) * Count)]] = T;
};

} // namespace

/// Converts `count` elements, a multiple of eight, to the accumulator's type.
template <ElementType Type, typename Wide>
[[gnu::always_inline]] static inline void widen(const std::byte *from,
                                                int count, Wide *to) {
  using Narrow = std::conditional_t<
      Type == ElementType::F16, _Float16,
      std::conditional_t<Type == ElementType::BF16, uint16_t, int8_t>>;
  using Bits = std::conditional_t<Type == ElementType::F16, float, uint32_t>;
  for (size_t i = 0; i < size_t(count); i += 8) {
    typename VectorOf<Narrow, 8>::Type narrow;
    std::memcpy(&narrow, from + i * sizeof(Narrow), sizeof(narrow));
    auto wide =
        __builtin_convertvector(narrow, typename VectorOf<Bits, 8>::Type);
    if constexpr (Type == ElementType::BF16)
      wide <<= 16;
    std::memcpy(to + i, &wide, sizeof(wide));
  }
}

template <ElementType Type, int Rows>
[[gnu::always_inline]] static inline void multiplyAdd(const Operands &in) {
  // Unsigned, so that integer sums wrap.
  using Wide = std::conditional_t<Type == ElementType::I8, uint32_t, float>;
  using Column = typename VectorOf<Wide, Rows>::Type;
  constexpr int kDepth = 32 / byteSize(Type);
  // Enough independent sums to hide the latency of a multiply-add.
  constexpr size_t kTogether = 8;

  alignas(32) Wide a[kDepth][Rows];
  alignas(32) Wide b[kLanes][kDepth];
  widen<Type>(in.b, kLanes * kDepth, &b[0][0]);
  if constexpr (Type == ElementType::I8) {
    // A lane has two neighbouring columns of an 8-bit A, interleaved.
    Wide pairs[kLanes][Rows][2];
    widen<Type>(in.a, kDepth * Rows, &pairs[0][0][0]);
    for (int k = 0; k < kDepth; ++k)
      for (int row = 0; row < Rows; ++row)
        a[k][row] = pairs[k / 2][row][k % 2];
  } else {
    widen<Type>(in.a, kDepth * Rows, &a[0][0]);
  }

  for (size_t first = 0; first < kLanes; first += kTogether) {
    Column sums[kTogether];
    std::memcpy(sums, in.accumulator + first * sizeof(Column), sizeof(sums));
    for (int k = 0; k < kDepth; ++k) {
      Column column;
      std::memcpy(&column, a[k], sizeof(column));
#pragma GCC unroll 8
      for (size_t lane = 0; lane < kTogether; ++lane)
        sums[lane] += column * b[first + lane][k];
    }
    std::memcpy(in.result + first * sizeof(Column), sums, sizeof(sums));
  }
}

template <ElementType Type>
[[gnu::always_inline]] static inline void forRows(int64_t rows,
                                                  const Operands &in) {
  if (rows == 8)
    multiplyAdd<Type, 8>(in);
  else if (rows == 4)
    multiplyAdd<Type, 4>(in);
  else if (rows == 2)
    multiplyAdd<Type, 2>(in);
  else
    multiplyAdd<Type, 1>(in);
}

[[gnu::always_inline]] static inline void forShape(const MatrixMad &shape,
                                                   const Operands &in) {
  if (shape.type == ElementType::F16)
    forRows<ElementType::F16>(shape.rows, in);
  else if (shape.type == ElementType::BF16)
    forRows<ElementType::BF16>(shape.rows, in);
  else
    forRows<ElementType::I8>(shape.rows, in);
}

[[gnu::target("avx2,fma,f16c")]] static void withAvx2(const MatrixMad &shape,
                                                      const Operands &in) {
  forShape(shape, in);
}

void dpas(const MatrixMad &shape, const std::byte *a, const std::byte *b,
          const std::byte *accumulator, std::byte *result) {
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    withAvx2(shape, {a, b, accumulator, result});
  else
    forShape(shape, {a, b, accumulator, result});
}

} // namespace xetune
