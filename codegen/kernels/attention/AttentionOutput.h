// Turns the sums of attention's loop over the keys into its output.
#pragma once

#include "codegen/kernels/Scattered.h"
#include "space/attention/Attention.h"

namespace xetune {

inline bool hasPlainScores(const Attention &attention) {
  return !attention.hasMask && attention.softcap == 0;
}

/// The factor that turns a difference of scores into an exponent of 2. Without
/// a mask or a cap, it includes the problem's scale.
double exponentFactor(const Attention &attention);

/// The weights of `sinks`, beside keys whose maximum is `max`.
Tile sinkWeights(const Attention &attention, const Tile &sinks,
                 const Tile &max);

/// What multiplies the sums of values whose weights add up to `total`.
Tile outputFactor(KernelWriter &w, const Attention &attention,
                  const Tile &total);

/// The second launch of a split decode, with a workgroup for each slice of each
/// head.
void writeMerge(KernelWriter &w, const Attention &attention, int64_t splits);

} // namespace xetune
