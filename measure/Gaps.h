// Where the elements of a tensor with strides lie, and the gaps between them.
// A gap belongs to someone else, so a kernel may neither use nor change it.
#pragma once

#include "space/Signature.h"

#include <span>

namespace xetune {

/// What an output holds before a run, and in its gaps after it too.
constexpr std::byte kPoison{0x7F};

/// The offset, in elements, of the element with this row-major index.
int64_t offsetOf(const Tensor &stored, int64_t index);

class Gaps {
public:
  /// The tensor must have strides.
  explicit Gaps(const Tensor &stored);

  /// Neighbours in memory that are all of one row, or all of a gap.
  struct Run {
    int64_t offset, count;
    /// The first one's row-major index, or -1 in a gap.
    int64_t index;
  };
  /// Divides the elements from offset `first` to before `end` into runs.
  void forEachRun(int64_t first, int64_t end, const auto &visit) const {
    while (first < end) {
      Run run = runAt(first);
      run.count = std::min(run.count, end - first);
      visit(run);
      first += run.count;
    }
  }

  /// Fills the gaps in the bytes from `offset` on. Those of an input hold NaNs
  /// and huge numbers in turn, since a maximum skips the first and a product
  /// with zero the second. They differ from an output's, so a copy shows.
  void paint(int64_t offset, std::span<std::byte> part) const;

private:
  Run runAt(int64_t offset) const;

  struct Axis {
    int64_t size, stride, indexStride;
  };
  /// The largest stride comes first, and the row last.
  std::vector<Axis> axes;
  int64_t elementBytes;
  bool isOutput;
};

} // namespace xetune
