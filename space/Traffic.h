#pragma once

#include "space/Strides.h"

namespace xetune {

/// Each output once. A pool gets only what the kernel's first input holds.
inline double bytesWritten(const Kernel &kernel) {
  std::vector<Tensor> tensors = kernel.tensors();
  double bytes = 0;
  for (const Tensor &output : outputsOf(tensors))
    bytes += double(bytesOfElements(output.isPool ? tensors.front() : output));
  return bytes;
}

/// The bytes behind a GB/s figure: what the kernel must read, or all of its
/// inputs where nobody knows that, and what it writes.
inline double bytesMoved(const Kernel &kernel) {
  double bytes = kernel.bytesRead();
  if (bytes == 0)
    bytes = kernel.Kernel::bytesRead();
  return bytes + bytesWritten(kernel);
}

} // namespace xetune
