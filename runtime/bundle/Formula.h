// A whole number that follows from the sizes of a launch.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace xetune::runtime {

class Formula {
public:
  Formula() = default;
  /// The text is in postfix order, as in "m 256 ceildiv 16 *". Throws
  /// `std::invalid_argument`.
  Formula(std::string_view text, std::span<const std::string> names);

  /// `sizes` are in the order of the names. Throws `std::range_error` if it
  /// overflows or divides by zero.
  int64_t operator()(const int64_t *sizes) const;

private:
  enum Op : uint8_t {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    CeilDiv,
    Min,
    Max,
    Number,
    Size
  };
  struct Step {
    Op op;
    int64_t value = 0;
  };
  static constexpr size_t kMaxDepth = 32;

  static int64_t apply(Op op, int64_t a, int64_t b);

  /// Empty for a constant.
  std::vector<Step> steps;
  int64_t constant = 0;
};

} // namespace xetune::runtime
