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

/// Define one at namespace scope, in the file of the family's reference.
struct RegisterInputs {
  RegisterInputs(const std::string &family,
                 void (*shape)(const InputRequest &));
};

/// For a family that only moves its first `count` inputs' elements: the wide
/// set holds any pattern of bits.
void drawAnyBits(const InputRequest &request, size_t count);

/// Does nothing for a family that registered nothing.
void shapeInputs(const InputRequest &request);

} // namespace xetune
