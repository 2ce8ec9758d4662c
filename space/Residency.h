// What is on the chip at once: the workgroups that run together, and the bytes
// that a cache keeps.
#pragma once

#include "space/CostModel.h"

#include <algorithm>
#include <cmath>

namespace xetune {

inline double workgroupsPerCore(const Target &gpu, int64_t grf,
                                double subgroups) {
  return std::max(1.0, std::floor(double(gpu.architecture.threadsPerCore(grf)) /
                                  subgroups));
}

/// What the way of a loop's operands to dpas adds to its `Work`.
struct Exchange {
  /// Of one workgroup. It may leave room for fewer of them on a core.
  double slmBytes = 0;
  /// In each step, the barriers, and the loads from L1 that all wait for.
  double barriers = 0, loads = 0;
  /// That a subgroup's loads fill in a step, from SLM or not.
  double filledRegisters = 0;
};
/// From the last subgroup's arrival until all go on.
constexpr double kBarrierClocks = 60;

Estimate estimateLaunch(Work work, const Target &target,
                        const BinaryInfo *binary, const Exchange &exchange);

/// The share of lines that are gone when they are read again, if `between`
/// bytes have passed through the cache since. Lines are hashed to sets, so some
/// sets overflow early and others late. This curve is close to the chance that
/// a set of eight ways has overflowed, and cheaper than that Poisson sum.
inline double missShare(double between, double capacity) {
  auto fourth = [](double x) { return (x *= x, x * x); };
  return fourth(between) / (fourth(between) + fourth(capacity));
}

/// How often bytes come from memory that are read in `turns` turns, with
/// `between` bytes passing through L2 from one turn to the next.
inline double readsFromMemory(const Target &gpu, double turns, double between) {
  return 1 + std::max(0.0, turns - 1) * missShare(between, gpu.l2Mb * 1e6);
}

} // namespace xetune
