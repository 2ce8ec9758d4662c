#pragma once

#include "measure/RandomStream.h"
#include "measure/emulator/LazyBytes.h"
#include "space/Problem.h"

#include <functional>
#include <memory>
#include <span>

namespace xetune {

/// A tensor in host memory, aligned for block I/O. Its elements are those of
/// `Tensor::stored`. Those that it is filled with are made when they are first
/// needed, and are the same in whichever order that is.
class Buffer {
public:
  explicit Buffer(const Tensor &tensor);

  Buffer clone() const;
  /// Takes its elements from `source`, which must outlive that and not change.
  void mirror(const Buffer &source);

  const Tensor &tensor() const { return described; }
  /// This makes every element, as `mutableBytes` does.
  std::span<const std::byte> bytes() const;
  /// Calling this changes the `stamp`.
  std::span<std::byte> mutableBytes();
  /// For a device on the host, which asks for each part that it touches.
  /// Calling this changes the `stamp`.
  const LazyBytes &lazyBytes();
  /// Whether every element is known to be made.
  bool isComplete() const { return memory->isComplete(); }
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
  /// Keeps `element`, and calls it from any thread with a row-major index and a
  /// stream of that element's own. It must hold what it needs by value.
  template <typename Element>
  void draw(uint64_t seed, Element element) {
    define([seed, element = std::move(element)](int64_t index,
                                                std::span<double> values) {
      for (double &value : values) {
        RandomStream random(seed, index);
        value = element(index++, random);
      }
    });
  }
  /// The same for a function that gives some elements in a row.
  void define(std::function<void(int64_t first, std::span<double>)> elements);
  /// As `draw`, but it makes every element before it returns.
  void generate(uint64_t seed,
                const std::function<double(int64_t, RandomStream &)> &element);

private:
  void defineBytes(LazyBytes::Maker maker);

  Tensor described;
  std::unique_ptr<LazyBytes> memory;
  uint64_t version;
};

using Buffers = std::vector<Buffer>;

/// The value of `type` nearest to `value`.
double roundTo(ElementType type, double value);

/// What an element of `type` holds after `Buffer::poison`.
double poisonValue(ElementType type);

} // namespace xetune
