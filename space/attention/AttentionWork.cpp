// Counts what an attention config asks of the hardware.
#include "space/Residency.h"
#include "space/attention/Attention.h"

#include <algorithm>
#include <cmath>

namespace xetune {

using enum AttentionTiling::Knob;

/// Counters, the test of the weights, and the descriptors of prefetches.
constexpr double kLoopInstructions = 38;

/// Adds the load of `elements` by each subgroup, in messages of `message`.
static void addLoad(Work &work, const Attention &attention, double elements,
                    const Shape &message, int64_t bytes = 2) {
  if (attention.brokenRule) {
    work.messages += elements / kLanes;
    work.arithmetic += 6 * elements / kLanes;
    work.l1Bytes += 64 * elements / kLanes;
    return;
  }
  work.messages += elements / double(product(message));
  // A move into its descriptor, and a wait before the next one.
  work.arithmetic += 2 * elements / double(product(message));
  // A row narrower than a cache line takes as long as a whole one.
  work.l1Bytes +=
      elements * double(message[1] * bytes < 64 ? 2 * bytes : bytes);
}

/// Adds the loads of one step's K and V.
static void addKeys(Work &work, const Attention &attention, const Point &p) {
  auto ofK = double(p[KTile] * attention.depth);
  auto ofV = double(p[KTile] * attention.width);
  int64_t bytes = byteSize(attention.kvType);
  addLoad(work, attention, ofK,
          {attention.keysPerDpas(), attention.loadDepth()}, bytes);
  // A message of bytes may have more rows than are used.
  int64_t rows = std::max<int64_t>(p[LoadVK], attention.loadDepth());
  addLoad(work, attention,
          ofV * double(attention.brokenRule ? 1 : rows / p[LoadVK]),
          {rows, p[LoadVN]}, bytes);
  if (attention.pageSize) {
    double lookups = double(p[KTile]) / double(attention.keysPerDpas());
    work.messages += lookups;
    work.arithmetic += 16 * lookups;
  }
  if (!attention.isQuantized())
    return;
  // The instructions that widen 16 elements to f16, and from there to bf16.
  double toHalf = attention.kvType == ElementType::F8E4M3 ? 3.5 : 1.75;
  double further = attention.dtype == ElementType::BF16 ? 4 : 0;
  work.arithmetic += (ofK * (toHalf + further) + ofV * toHalf) / kLanes;
}

/// The same with `share_kv`. A subgroup loads its pieces and stores them in
/// SLM, and then reads every operand from there. SLM is taken to be as fast as
/// L1, of which it is a part.
static Exchange addSharedKeys(Work &work, const Attention &attention,
                              const Point &p, int64_t subgroups) {
  // Two barriers with their fences, the loops, and the descriptors of Q.
  constexpr double kFillInstructions = 100;
  AttentionSharing plan(attention, p);
  int64_t pieces = ceilDiv(plan.keys * attention.width, product(plan.ofV));
  double own = double(ceilDiv(pieces, subgroups)) / double(pieces);
  Work all;
  addKeys(all, attention, p);
  double bytes = (1 + own) * double(plan.bytes) / p[ShareKv];
  double operands =
      bytes / double(attention.dpas.depth * attention.dpas.columns *
                     byteSize(attention.dtype));
  work.messages += own * all.messages + operands;
  // Each operand is also waited for.
  work.arithmetic +=
      own * all.arithmetic + operands + kFillInstructions / p[ShareKv];
  work.l1Bytes += own * all.l1Bytes + bytes;
  work.streams[0].distance *= p[ShareKv];
  // A page's number comes before its keys.
  return {.slmBytes = double(plan.bytes),
          .barriers = 2.0 / p[ShareKv],
          .loads = (attention.pageSize ? 2.0 : 1.0) / p[ShareKv]};
}

/// The instructions of the softmax for one query, in a step of the main loop,
/// as the disassembly has them.
static double softmaxInstructions(const Attention &attention, double keys) {
  double perScore = (attention.weightType() == ElementType::BF16 ? 6 : 4) +
                    (attention.isQuantized() ? 1 : 0) +
                    (attention.softcap > 0 ? 6 : 0) +
                    (attention.hasMask ? 3 : 0);
  return keys / kLanes * perScore + 1;
}

/// An exponential takes four issue slots, as does a division. These are the
/// slots of one step beyond those of its instructions.
static double extraSlots(const Attention &attention, const Point &p) {
  return 3.0 * (attention.softcap > 0 ? 3 : 1) * p[Sg0] * p[KTile] / kLanes;
}

/// The keys that a workgroup passes, on average. It lasts as long as its last
/// subgroup.
static double passedKeys(const Attention &attention, const Point &p) {
  double spread = attention.isDecode() || !attention.after ? 0
                  : attention.before ? p[p[ShareKv] ? Wg0 : Sg0]
                                     : p[Wg0] / 2.0;
  return std::min(double(attention.kvSeq), attention.seenKeys() + spread) /
         p[SplitKv];
}

/// Adds the steps of 16 keys at the start and at the edges. They also find the
/// maximum across lanes, and correct the output for it.
static void addEdges(Work &work, const Attention &attention, const Point &p) {
  double keys = passedKeys(attention, p);
  int64_t step = attention.keysPerDpas();
  double rest =
      attention.after || attention.before
          ? (p[KTile] + p[Sg0]) / 2.0
          : double(roundUp(int64_t(keys) - (p[ShareKv] ? 0 : step) + p[KTile],
                           step) %
                   p[KTile]);
  double edges =
      std::clamp(1 + rest / double(step), 1.0, std::ceil(keys / double(step)));
  auto fragments = double(attention.width) / kLanes;
  work.steps = std::max(keys, edges * double(step)) / p[KTile];
  work.finalArithmetic += edges * p[Sg0] * (14 + fragments);
}

/// The bytes of K and V that come from memory. The workgroups of a key head
/// that run together share them through L2, and each further wave reads them
/// again.
static double cacheTraffic(const Attention &attention, const Target &gpu,
                           const Point &p, const AttentionTiling &tiling) {
  auto seen = double(attention.readKeys());
  auto ofOneKey = double(2 * attention.headDim * byteSize(attention.kvType));
  double together =
      gpu.xeCores * workgroupsPerCore(gpu, p[Grf], double(tiling.subgroups));
  auto sharing =
      double(tiling.tiles * attention.matrices() * attention.slices()) /
      double(attention.kvHeads);
  double again = attention.seenKeys() * ofOneKey;
  return double(attention.batch * attention.kvHeads) *
         (seen * ofOneKey +
          again * (readsFromMemory(gpu, sharing / together, again) - 1));
}

/// The second launch of a split decode.
static Work merging(const Attention &attention, const Point &p,
                    double partialBytes) {
  auto subgroups = double(attention.width) / kLanes;
  return {.workgroups =
              double(attention.batch * attention.heads * attention.slices()),
          .subgroups = subgroups,
          .steps = double(p[SplitKv]),
          .grf = p[Grf],
          .messages = 2,
          .arithmetic = 24,
          .l1Bytes = 128,
          .l2Bytes = 64 * (subgroups + 1),
          .streams = {{1, 0}},
          .memoryWriteBytes = partialBytes / p[SplitKv] / 2};
}

Estimate estimateAttention(const Attention &attention, const Target &gpu,
                           const Point &p, const BinaryInfo *binary) {
  AttentionTiling tiling(attention, p);
  const MatrixInstruction &dpas = attention.dpas;
  double keys = p[KTile];
  auto depth = double(attention.depth);
  auto width = double(attention.width);
  auto outputBytes = 2 * double(product(attention.tensors.back().shape));
  double queries = p[Sg0] * depth;
  double outputs = p[Sg0] * width;
  Work work{
      .workgroups =
          double(attention.batch * attention.matrices() * tiling.tiles) *
          double(attention.slices() * p[SplitKv]),
      .subgroups = double(tiling.subgroups),
      .grf = p[Grf],
      .liveRegisters =
          double(liveBytes(attention, p)) / kRegisterBytes + kOverheadRegisters,
      .dpas = (queries + outputs) * keys /
              double(dpas.rows * dpas.columns * dpas.depth),
      .arithmetic = kLoopInstructions +
                    p[Sg0] * softmaxInstructions(attention, keys) +
                    extraSlots(attention, p),
      .l2Bytes = keys * (depth + width) * double(byteSize(attention.kvType)),
      .streams = {{1, double(p[PrefetchNb])}},
      .finalMessages = (queries + outputs) / double(dpas.rows * dpas.columns),
      .finalArithmetic = 20.0 * p[Sg0] + 3 * outputs / kLanes,
      .memoryReadBytes = outputBytes + cacheTraffic(attention, gpu, p, tiling),
      .memoryWriteBytes = outputBytes};
  if (p[Online]) {
    // Each step finds a maximum and a sum across lanes, and corrects the
    // output.
    work.arithmetic += p[Sg0] * (22 + width / kLanes);
    work.steps = std::ceil(passedKeys(attention, p) / keys);
  } else {
    addEdges(work, attention, p);
  }
  Exchange exchange;
  if (p[ShareKv])
    exchange = addSharedKeys(work, attention, p, tiling.subgroups);
  else
    addKeys(work, attention, p);
  addLoad(work, attention, queries, tiling.loadQ);
  if (attention.hasMask)
    addLoad(work, attention, p[Sg0] * keys, {dpas.rows, dpas.columns});
  if (attention.isRagged) {
    // The search for the workgroup's sequence.
    double probes = 2 + std::ceil(std::log2(double(attention.sequences.value)));
    work.finalMessages += probes;
    work.finalArithmetic += 10 * probes;
  }
  for (int64_t columns : {attention.depth, attention.width}) {
    if (p[PrefetchNb] == 0)
      break;
    AttentionPrefetch plan(attention, p, columns);
    double prefetches =
        keys * double(plan.shape[1]) /
        double(product(plan.layout.sgLayout) * product(plan.layout.sgData));
    work.messages += prefetches;
    work.arithmetic += prefetches;
    work.l1Bytes += prefetches * double(plan.layout.sgData[0]) * 64;
    work.finalMessages += prefetches * work.streams[0].distance;
  }
  if (p[SplitKv] == 1)
    return estimateLaunch(work, gpu, binary, exchange);
  work.memoryWriteBytes = double(attention.batch * attention.heads *
                                 attention.slices() * p[SplitKv]) *
                          (width + kLanes) * 4;
  Estimate total = estimateLaunch(work, gpu, binary);
  return total += estimateLaunch(merging(attention, p, work.memoryWriteBytes),
                                 gpu, nullptr);
}

} // namespace xetune
