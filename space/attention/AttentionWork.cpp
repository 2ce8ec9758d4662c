// Counts what an attention config asks of the hardware.
#include "space/attention/Attention.h"

#include <algorithm>
#include <cmath>

namespace xetune {

using enum AttentionTiling::Knob;

/// Addresses, counters and message headers.
constexpr double kOverheadRegisters = 16;

/// Adds the load of `elements` by each subgroup, in messages of `message`.
static void addLoad(Work &work, const Attention &attention, double elements,
                    const Shape &message) {
  if (attention.brokenRule) {
    work.messages += elements / kLanes;
    work.arithmetic += 6 * elements / kLanes;
    work.l1Bytes += 64 * elements / kLanes;
    return;
  }
  work.messages += elements / double(product(message));
  work.arithmetic += elements / double(product(message));
  // A row narrower than a cache line still occupies one for a clock.
  work.l1Bytes += elements * (message[1] < 32 ? 3 : 2);
}

/// The instructions of the online softmax, for one query and one step.
static double softmaxInstructions(const Attention &attention, double keys) {
  // An exponential takes four issue slots, and rounding to bf16 three.
  double perScore = attention.dtype == ElementType::BF16 ? 11 : 9;
  // The maximum across lanes, the factor that corrects for it, and the output.
  return keys / kLanes * perScore + 12 + 8 + double(attention.depth) / kLanes;
}

Estimate estimateAttention(const Attention &attention, const Target &gpu,
                           const Point &p, const BinaryInfo *binary) {
  AttentionTiling tiling(attention, p);
  double keys = p[KTile];
  auto seq = double(attention.seq);
  auto depth = double(attention.depth);
  auto matrices = double(attention.batch * attention.heads);
  // A causal workgroup lasts as long as its last subgroup. The keys after the
  // last whole step go 16 at a time, which takes about twice as long.
  double seen = attention.causal
                    ? std::min(seq, double(tiling.tiles + 1) * p[Wg0] / 2)
                    : seq;
  double rest = attention.causal
                    ? (keys + p[Sg0]) / 2
                    : double(roundUp(attention.seq % p[KTile], kLanes));
  double tensorBytes = matrices * seq * double(attention.headDim) * 2;
  double queries = p[Sg0] * depth;

  Work work{.workgroups = matrices * double(tiling.tiles),
            .subgroups = double(tiling.subgroups),
            .steps = (seen + rest) / keys,
            .grf = p[Grf],
            .liveRegisters = double(liveBytes(attention, p)) / kRegisterBytes +
                             kOverheadRegisters,
            .dpas = 2 * queries * keys / (kQueriesPerDpas * kLanes * kLanes),
            .arithmetic = 4 + p[Sg0] * softmaxInstructions(attention, keys),
            .l2Bytes = 2 * keys * depth * 2,
            .streams = {{1, double(p[PrefetchNb])}},
            .finalMessages = 2 * queries / (kQueriesPerDpas * kLanes),
            .finalArithmetic = 20.0 * p[Sg0] + 3 * queries / kLanes,
            .memoryWriteBytes = tensorBytes};
  // A head's workgroups run together, and share K and V through L2 if they fit.
  bool fits = 2 * tensorBytes / matrices <= gpu.l2Mb * 1e6 / 2;
  double together = gpu.xeCores *
                    double(gpu.architecture.threadsPerCore(p[Grf])) /
                    work.subgroups;
  work.memoryReadBytes =
      tensorBytes *
      (1 + 2 * (fits ? 1 : std::ceil(double(tiling.tiles) / together)));

  addLoad(work, attention, keys * depth, {kLanes, kLanes});
  addLoad(work, attention, keys * depth, {p[LoadVK], p[LoadVN]});
  addLoad(work, attention, queries, tiling.loadQ);
  if (p[PrefetchNb] > 0) {
    AttentionPrefetch plan(attention, p);
    double prefetches =
        2.0 * double(product(plan.shape)) /
        double(product(plan.layout.sgLayout) * product(plan.layout.sgData));
    work.messages += prefetches;
    work.arithmetic += prefetches;
    work.l1Bytes += prefetches * double(plan.layout.sgData[0]) * 64;
    work.finalMessages += prefetches * p[PrefetchNb];
  }
  return estimateLaunch(work, gpu, binary);
}

} // namespace xetune
