#pragma once

#include "measure/RandomStream.h"
#include "space/Problem.h"

#include <cstdlib>
#include <functional>
#include <memory>
#include <span>

namespace xetune {

/// A tensor in host memory, aligned for block I/O. Its elements are those of
/// `Tensor::stored`.
class Buffer {
public:
  explicit Buffer(const Tensor &tensor);

  Buffer clone() const;

  const Tensor &tensor() const { return described; }
  std::span<const std::byte> bytes() const;
  /// Calling this changes the `stamp`.
  std::span<std::byte> mutableBytes();
  /// Changes with the contents, and is shared by no other buffer, so that a
  /// device knows what it has uploaded.
  uint64_t stamp() const { return version; }

  void read(int64_t first, std::span<double> values) const;
  /// Rounds to nearest even.
  void write(int64_t first, std::span<const double> values);

  /// Sets every element to a NaN or to a huge value that no kernel computes.
  void poison();

  /// The three sets of inputs that verify a kernel. Packed weights get any
  /// bits in all three.
  enum class Fill {
    /// Floats of moderate size, and integers from -128 to 127.
    Random,
    /// From -2 to 2, so that sums are exact in any order.
    SmallIntegers,
    /// Over the type's whole range; see `RandomStream::wide`.
    Wide
  };
  void fill(Fill kind, uint64_t seed);
  /// Whole numbers from `low` to `high`, both included.
  void fillBetween(int64_t low, int64_t high, uint64_t seed);
  /// Any pattern of bits, with subnormals, infinities and NaN payloads, for a
  /// kernel that only moves them.
  void fillBits(uint64_t seed);
  /// Calls `element` from many threads, with each row-major index and a stream
  /// of that element's own.
  void generate(uint64_t seed,
                const std::function<double(int64_t, RandomStream &)> &element);

private:
  Tensor described;
  std::unique_ptr<std::byte, void (*)(void *)> data;
  uint64_t version;
};

using Buffers = std::vector<Buffer>;

/// The value of `type` nearest to `value`.
double roundTo(ElementType type, double value);

/// What an element of `type` holds after `Buffer::poison`.
double poisonValue(ElementType type);

} // namespace xetune
