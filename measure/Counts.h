#pragma once

#include <cstdint>

namespace xetune {

/// What the threads of a run have done.
struct Counts {
  int64_t instructions = 0, dpas = 0;
  /// To and from global memory, without prefetches and spills.
  int64_t loadBytes = 0, storeBytes = 0;

  Counts &operator+=(const Counts &other) {
    instructions += other.instructions;
    dpas += other.dpas;
    loadBytes += other.loadBytes;
    storeBytes += other.storeBytes;
    return *this;
  }
};

} // namespace xetune
