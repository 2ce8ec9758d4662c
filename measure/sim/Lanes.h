// Reads and writes an operand for all of an instruction's lanes.
#pragma once

#include "measure/sim/Thread.h"

#include <bit>
#include <cmath>
#include <limits>

/// The simulator refuses a CPU without these.
#define XETUNE_VECTORIZED [[gnu::target("avx2,fma,f16c")]]

namespace xetune::sim {

template <typename T>
using Lanes = std::array<T, kMaxLanes>;

/// An operand's elements, one after another.
using Packed = std::array<std::byte, size_t{kMaxLanes} * 8>;

/// Returns an operand's elements, in place or in `spare`. Lanes that are not
/// enabled may get anything.
const std::byte *gather(const Thread &thread, const Operand &operand, int lanes,
                        uint32_t enabled, Packed &spare);
void scatter(Thread &thread, const Operand &operand, int lanes,
             uint32_t enabled, const std::byte *elements);

/// T is int64_t for integers, and float or double for floats. Loops run over
/// whole groups of eight lanes, which the compiler turns into vector code.
template <typename T>
XETUNE_VECTORIZED void load(const Thread &thread, const Operand &operand,
                            int lanes, uint32_t enabled, Lanes<T> &values);
template <typename T>
XETUNE_VECTORIZED void store(Thread &thread, const Operand &operand, int lanes,
                             uint32_t enabled, const Lanes<T> &values);

/// Calls `visit` with each lane's number, and then up to a multiple of eight.
template <typename Visit>
[[gnu::always_inline]] inline void forLanes(int lanes, const Visit &visit) {
#pragma GCC unroll 1
  for (int first = 0; first < lanes; first += 8)
#pragma GCC unroll 8
    for (int lane = 0; lane < 8; ++lane)
      visit(first + lane);
}

} // namespace xetune::sim
