// Lets a family put values of its own into the inputs that verify its kernels,
// where random ones would mean nothing: indices, scales, packed codes.
#pragma once

#include "measure/Buffer.h"
#include "space/Kernel.h"

namespace xetune {

struct InputRequest {
  const Kernel &kernel;
  const Problem &problem;
  /// The kernel's tensors. Each input is already filled as `fill` says.
  Buffers &buffers;
  Buffer::Fill fill;
  uint64_t seed;
  /// Which of several sets of this kind it is, from 0.
  int64_t draw;
  /// Takes the name of each tensor that is filled from a file of the user's.
  Strings &given;

  /// Whether a kernel may be timed on this set. It must then make the kernel
  /// read at least `Kernel::bytesRead`.
  bool isTimed() const {
    return draw == 0 && fill != Buffer::Fill::SmallIntegers;
  }
};

/// For a family that only moves its first `count` inputs' elements: the wide
/// set holds any pattern of bits.
inline void drawAnyBits(const InputRequest &request, size_t count) {
  if (request.fill == Buffer::Fill::Wide)
    for (size_t i = 0; i < count; ++i)
      request.buffers[i].fillBits(request.seed + i);
}

/// Calls the family's own function, if it has one.
void shapeInputs(const InputRequest &request);

} // namespace xetune
