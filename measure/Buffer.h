#pragma once

#include "space/Problem.h"

#include <cstdlib>
#include <memory>
#include <span>

namespace xetune {

/// A tensor in host memory, aligned for block I/O.
class Buffer {
public:
  explicit Buffer(Tensor tensor);

  const Tensor &tensor() const { return described; }
  std::span<const std::byte> bytes() const;
  /// Counts as a change; see `stamp`.
  std::span<std::byte> mutableBytes();
  /// Changes with the contents, and is shared by no other buffer, so that a
  /// device knows what it has uploaded.
  uint64_t stamp() const { return version; }

  void read(int64_t first, std::span<double> values) const;
  /// Rounds to nearest even.
  void write(int64_t first, std::span<const double> values);

  /// Sets every element to a NaN or to a huge value that no kernel computes.
  void poison();

  enum class Fill {
    /// Over the whole range of i8, and from -1 to 1 for floats.
    Random,
    /// From -2 to 2, so that sums are exact in any order.
    SmallIntegers
  };
  void fill(Fill kind, uint64_t seed);
  /// Whole numbers from `low` to `high`, both included, times `scale`.
  void fillBetween(int64_t low, int64_t high, uint64_t seed, double scale = 1);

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
