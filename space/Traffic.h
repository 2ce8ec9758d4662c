#pragma once

#include "space/Kernel.h"

namespace xetune {

/// The bytes behind a GB/s figure: what the kernel must read, or all of its
/// inputs where nobody knows that, and each output once.
inline double bytesMoved(const Kernel &kernel) {
  double bytes = kernel.bytesRead();
  if (bytes == 0)
    bytes = kernel.Kernel::bytesRead();
  for (const Tensor &tensor : kernel.tensors())
    if (tensor.access != Access::Read)
      bytes += double(tensor.bytes());
  return bytes;
}

} // namespace xetune
