// Reads tiles of a convolution's matrix of patches out of its images.
#pragma once

#include "codegen/kernels/Scattered.h"
#include "space/matmul/Convolution.h"

namespace xetune {

class Patches {
public:
  /// With the channels first, all patches are of `image`.
  Patches(KernelWriter &w, Tensor x, const Convolution &conv, Index image)
      : w(w), x(std::move(x)), conv(conv), image(image) {}

  // With the channels last a patch is a row, and else a column.

  /// One block message, which lies in one row of pixels and in one tap.
  Tile loadRows(const Place &at, const NamedLayout &layout) const;
  Tile gatherTile(const Place &at, const Scattering &how) const;

private:
  /// Where a patch has its `k`-th element. These are i32, and below 0 in the
  /// padding at the top and left.
  struct Element {
    Index image, y, x, channel;
    Condition hasRow;
  };
  Element find(const Index &pixel, const Index &k) const;

  KernelWriter &w;
  Tensor x;
  const Convolution &conv;
  Index image;
};

} // namespace xetune
