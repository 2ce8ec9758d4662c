#pragma once

#include "measure/sim/Lanes.h"

namespace xetune::sim {

template <typename T>
struct Operands {
  Lanes<T> a, b, c;
};

/// Applies an instruction's operation, and leaves the result in `in.a`.
XETUNE_VECTORIZED void operate(Thread &thread, const Instruction &inst,
                               uint32_t enabled, Operands<int64_t> &in);
template <typename T>
XETUNE_VECTORIZED void operate(Thread &thread, const Instruction &inst,
                               uint32_t enabled, Operands<T> &in);

/// Like `store`, but an accumulator keeps all 64 bits.
void storeIntegers(Thread &thread, const Operand &result, int lanes,
                   uint32_t enabled, const Lanes<int64_t> &values);

} // namespace xetune::sim
