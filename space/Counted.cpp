#include "space/Counted.h"

#include <algorithm>

namespace xetune {

/// Of an instruction such as an exponential.
constexpr double kMathSlots = 4;

static double ratio(int64_t count, int64_t per) {
  return double(count) / double(std::max<int64_t>(per, 1));
}

/// The share of the counts that falls to the subgroup which `work` describes.
/// Workgroups may differ in length, as causal attention's do, and only some
/// were counted. So the counts are taken for each dpas where there is one.
static std::optional<double> shareOf(const Work &work,
                                     const BinaryInfo *binary) {
  if (!binary || binary->counts.empty())
    return std::nullopt;
  const Counts &counts = binary->counts.front();
  if (work.dpas == 0)
    return ratio(1, counts.subgroups);
  if (counts.dpas == 0)
    return std::nullopt;
  return work.dpas * work.steps / double(counts.dpas);
}

void adoptCounts(Work &work, const BinaryInfo *binary) {
  std::optional<double> share = shareOf(work, binary);
  if (!share)
    return;
  // The guess still says how much of it lies outside the loop.
  auto adopt = [&](double &eachStep, double &once, double counted) {
    double guessed = eachStep * work.steps + once;
    double total = std::max(counted, 0.0) * *share;
    once *= guessed > 0 ? total / guessed : 0;
    eachStep = (total - once) / work.steps;
  };
  const Counts &counts = binary->counts.front();
  adopt(work.messages, work.finalMessages, double(counts.messages()));
  adopt(work.arithmetic, work.finalArithmetic,
        double(counts.arithmetic()) + kMathSlots * double(counts.math));
}

std::optional<double> countedSpills(const Work &work,
                                    const BinaryInfo *binary) {
  std::optional<double> share = shareOf(work, binary);
  // A driver's compiler may not spill where ocloc does.
  if (!share || binary->spillBytes + binary->privateBytes == 0)
    return std::nullopt;
  return double(binary->counts.front().spills) * *share / work.steps;
}

/// A step is a turn of the loop that loads. Prefetches are taken to run one
/// step ahead.
static Work workOf(const Counts &counts, int64_t grf) {
  double workgroups = std::max(1.0, double(counts.workgroups));
  double steps = std::max(1.0, ratio(counts.turns, counts.subgroups));
  return {.workgroups = workgroups,
          .subgroups = std::max(1.0, double(counts.subgroups) / workgroups),
          .steps = steps,
          .grf = grf,
          .dpas = ratio(counts.dpas, counts.subgroups) / steps,
          .dpasRows = ratio(counts.dpasRows, counts.dpas),
          .l1Bytes = ratio(counts.l1Bytes, counts.subgroups) / steps,
          .l2Bytes = std::max(1.0, double(counts.l2Bytes) / workgroups / steps),
          .streams = {{1, double(counts.prefetches > 0)}},
          .memoryReadBytes = double(counts.memoryReadBytes),
          .memoryWriteBytes = double(counts.memoryWriteBytes)};
}

Estimate estimateCounted(const BinaryInfo &binary, const Target &target) {
  const Architecture &architecture = target.architecture;
  int64_t grf =
      std::clamp<int64_t>(binary.registers, architecture.fewestRegisters(),
                          architecture.mostRegisters());
  std::optional<Estimate> total;
  BinaryInfo launch = binary;
  for (const Counts &counts : binary.counts) {
    launch.counts = {counts};
    Estimate own = estimateLaunch(workOf(counts, grf), target, &launch);
    total = total ? *total += own : own;
  }
  return total.value();
}

} // namespace xetune
