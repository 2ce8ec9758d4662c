// The matrix instruction, as DPAS.md in Intel's compiler describes it.
#pragma once

#include <cstddef>

namespace xetune {

struct Precision {
  enum Kind { Unsigned, Signed, Half, Bfloat, Tf32 } kind;
  int bits;

  bool isInteger() const { return kind <= Signed; }
  bool operator==(const Precision &) const = default;
};

/// A and B are both integers, or floats of one kind.
struct DpasShape {
  Precision a, b;
  /// From 1 to 8.
  int rows;

  int depth() const {
    int bits = a.bits > b.bits ? a.bits : b.bits;
    return bits < 4 ? 64 : 256 / bits;
  }
};

/// A is row-major. B has rows of 16 words, each of which packs consecutive
/// elements of one column. The sums are rows of 16 floats or 32-bit integers.
/// How the hardware rounds is not public; this rounds after each product.
void dpas(const DpasShape &shape, const std::byte *a, const std::byte *b,
          const std::byte *accumulator, std::byte *result);

/// The same, with operands as the lanes see them: each of 16 in turn has a
/// column of B's words, of the sums, and of A's 16-bit units. That takes 8
/// rows.
void dpasByLane(const DpasShape &shape, const std::byte *a, const std::byte *b,
                const std::byte *accumulator, std::byte *result);

} // namespace xetune
