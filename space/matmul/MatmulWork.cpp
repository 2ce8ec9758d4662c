// Counts what a matmul config asks of the hardware.
#include "space/Residency.h"
#include "space/matmul/MatmulFamily.h"
#include "space/matmul/Scaling.h"

#include <algorithm>
#include <cmath>

namespace xetune {

/// Of an operand, a subgroup loads `outer` x `depth` values in each step.
static void addOperand(Work &work, const Matmul &mm,
                       const MatmulOperand &operand, const Point &p,
                       int64_t outer, int64_t depth) {
  bool isA = &operand == &mm.a;
  const OperandKnobs &k = isA ? kKnobsOfA : kKnobsOfB;
  Work::Stream &stream = work.streams[isA ? 0 : 1];
  double elementBytes = operand.bytesPerValue();
  auto elements = double(outer * depth);
  double tileElements = double(p[k.wg]) * p[KTile];
  stream = {tileElements * elementBytes * p[KSlices], double(p[k.distance])};
  // Beside packed weights, the rows that a flat tile lacks would count for
  // much.
  if (mm.weights && isA && mm.m < p[WgM])
    stream.share *= double(mm.m) / p[WgM];
  work.l2Bytes += stream.share;

  if (int64_t run = mm.weights && isA ? Scaling(mm, p).run : 0) {
    // An address for each run, and a move for each of its elements.
    double gathers = elements / double(kLanes * run);
    work.messages += gathers;
    work.arithmetic += double(2 + run) * gathers;
    work.l1Bytes += gathers * double(std::max<int64_t>(64, 2 * kLanes * run));
  } else if (operand.path == MatmulOperand::Gather) {
    // An address, a bounds test and a move for each element of a lane. When
    // the lanes are a row apart, each touches a cache line of its own.
    double gathers = elements / kLanes / operand.packing;
    bool strided = operand.kIsContiguous != isA;
    work.messages += gathers;
    work.arithmetic += (operand.isImplicit ? 16 : 6) * gathers;
    work.l1Bytes += gathers * 64 * (strided ? kLanes : 1);
    work.liveRegisters += std::min(gathers, 32.0);
  } else {
    // A row narrower than a cache line takes as long as a whole one.
    auto loadOuter = double(std::min<int64_t>(p[k.loadOuter], outer));
    auto loadK = double(std::min<int64_t>(p[k.loadK], depth));
    double rowBytes = operand.path == MatmulOperand::Transposed
                          ? 32
                          : (operand.kIsContiguous ? loadK : loadOuter) *
                                double(byteSize(operand.type));
    double loads = elements / (loadOuter * loadK);
    work.messages += loads;
    // Each load of patches has a matrix of its own.
    work.arithmetic += (operand.isImplicit ? 16 : 1) * loads;
    work.l1Bytes += elements * elementBytes * std::max(1.0, 64 / rowBytes);
    // Pairs of neighbouring M arrive in one register, and are pulled apart.
    if (operand.path == MatmulOperand::Transposed && isA)
      work.arithmetic += elements / kLanes;
  }

  if (p[k.distance] > 0) {
    double tile = double(p[k.prefetchOuter]) * p[k.prefetchK];
    double prefetches =
        std::ceil(tileElements / tile * p[KSlices] / work.subgroups);
    work.messages += prefetches;
    work.arithmetic += prefetches;
    // Each row is a tag lookup, also when another subgroup has asked for it.
    double rows = operand.kIsContiguous
                      ? p[k.prefetchOuter]
                      : double(p[k.prefetchK]) / operand.packing;
    work.l1Bytes += prefetches * rows * 64;
    work.finalMessages += prefetches * p[k.distance];
  }
}

/// The instructions that turn one code of each lane into an operand of dpas.
static double decodingInstructions(const Matmul &mm, Weights::Format format,
                                   const Scaling &scaling) {
  if (isInteger(mm.dtype))
    return 0;
  bool isHalf = mm.dtype == ElementType::F16;
  bool isScaled = scaling.when == Scaling::EachWeight;
  // Scaling in f32, and rounding the result.
  double rounding = isHalf ? 2.5 : 3;
  if (scaling.run)
    return format == Weights::Int4 ? 0.875 : 2 + (isHalf ? 0 : 1 + rounding);
  if (format == Weights::Int4 || format == Weights::Int8)
    return (format == Weights::Int4 ? 1.5 : 1.75) + rounding;
  if (format == Weights::Mxfp4)
    return isHalf ? 4 : 3 + rounding;
  double unpacking = format == Weights::F8E4M3 ? 3.5 : 1.75;
  // Keeping a NaN through the rounding to bf16 takes one more.
  if (!isHalf && (format == Weights::F8E5M2 || isScaled))
    ++rounding;
  return isHalf && !isScaled ? unpacking : unpacking + 2 + rounding;
}

/// Adds the decoding of a subgroup's `part` of B.
static void addDecoding(Work &work, const Matmul &mm, const Weights &weights,
                        const Point &p, const PartOfB &part) {
  double fragments = double(part.columns) / kLanes;
  double tensors = weights.hasZeros ? 2 : 1;
  Scaling scaling(mm, p);
  bool scalesSums = scaling.when == Scaling::EachPeriod;
  double periods = double(part.depth) / double(scaling.period);
  double rows = double(p[WgM]) / p[SgLayoutM];
  if (isInteger(mm.dtype)) {
    // Intel's compiler keeps all of a step's A if several dpas need each part.
    double rowsOfA = scalesSums && fragments > 1 ? rows : p[LoadAM];
    double rowsOfSums = scalesSums ? std::max(p[LoadAM] - 8, 0) : 0;
    work.liveRegisters +=
        std::max(rowsOfA - 8, 0.0) * p[KTile] / kRegisterBytes +
        rowsOfSums * fragments;
  }
  if (weights.groupSize || scalesSums) {
    double loads = tensors * fragments * periods;
    bool isGathered = !scalesSums || weights.format == Weights::Mxfp4;
    work.messages += loads;
    work.l1Bytes += loads * 64;
    work.arithmetic += loads * (isGathered ? 8 : 3);
  }
  if (scalesSums) {
    work.arithmetic += periods * fragments * rows *
                       (1 + scaling.needsRowSums + isInteger(mm.dtype) +
                        (weights.format == Weights::Mxfp4));
    work.dpas += scaling.needsRowSums ? work.dpas / fragments : 0;
    // A step's A stays in registers, and its decoded B does too if a second
    // dpas needs it.
    if (!isInteger(mm.dtype))
      work.liveRegisters +=
          (p[DpasM] + (rows > p[DpasM] ? fragments * kLanes : 0)) * p[KTile] *
          2 / kRegisterBytes;
  }
  work.arithmetic += fragments * double(part.depth) *
                     decodingInstructions(mm, weights.format, scaling);
  work.memoryReadBytes += mm.activeGroups() * tensors *
                          double(mm.n * weights.groupsIn(mm.k)) *
                          double(byteSize(mm.scaleType()));
}

/// A subgroup stores its part of B in SLM, and loads all of its columns from
/// there. SLM is a part of L1, and a message moves one operand of dpas.
static void addExchange(Work &work, const Matmul &mm, const Point &p) {
  double loaded = double(p[WgN]) / p[SgLayoutN] * p[KTile];
  double moved = loaded + loaded / p[SgLayoutM];
  // The barrier is two fences and a signal.
  work.messages += moved / double(mm.dpas.depth * mm.dpas.columns) + 3;
  work.l1Bytes += 2 * moved;
  // The codes are gone before the product starts.
  work.liveRegisters -= loaded * mm.b.bytesPerValue() / kRegisterBytes;
}

Exchange exchangeOf(const Matmul &mm, const Point &p) {
  PartOfB part(p);
  double bytes =
      double(p[WgM]) / p[SgLayoutM] * p[KTile] * mm.a.bytesPerValue() +
      double(part.depth * part.columns) * mm.b.bytesPerValue();
  if (p[SharedDecode] != 1)
    return {.filledRegisters = bytes / kRegisterBytes};
  bytes += 2.0 * p[KTile] * p[WgN] / p[SgLayoutN];
  // After the barrier, all wait for their first tile from SLM.
  return {.slmBytes = double(exchangeBytes(p)),
          .barriers = 1,
          .loads = 1,
          .filledRegisters = bytes / kRegisterBytes};
}

/// The tiles along M that have rows. A group's last one is half full.
static double filledTiles(const Matmul &mm, const Point &p) {
  if (mm.groups < 2)
    return double(ceilDiv(mm.m, p[WgM]));
  return std::max(mm.activeGroups(),
                  double(mm.m) / p[WgM] + mm.activeGroups() / 2);
}

std::pair<double, double> operandBytes(const Matmul &mm) {
  double bytesA = double(mm.m * mm.k) * mm.a.bytesPerValue();
  double bytesB = double(mm.n * mm.k) * mm.b.bytesPerValue();
  if (mm.conv) {
    // Patches overlap, and the images share the filters.
    (mm.conv->channelsLast ? bytesA : bytesB) =
        double(productOf(mm.conv->shapeOfX()).value * byteSize(mm.dtype)) /
        double(mm.batch);
    (mm.conv->channelsLast ? bytesB : bytesA) /= double(mm.batch);
  }
  return {bytesA, bytesB};
}

/// The bytes of A and B that come from memory. Workgroups that run together
/// share what they read through L2. They walk a band of rows, for which each
/// wave reads its panel of A again, and each band reads all of B again.
static double operandTraffic(const Matmul &mm, const Target &gpu,
                             const Point &p, const MatmulTiling &tiling) {
  auto [bytesA, bytesB] = operandBytes(mm);
  double tilesM = filledTiles(mm, p);
  auto tilesN = double(tiling.tilesN);

  double together =
      gpu.xeCores * workgroupsPerCore(gpu, p[Grf], double(tiling.subgroups));
  double rows =
      std::min(tilesM, std::max(double(tiling.swizzle), together / tilesN));
  double columns = std::clamp(together / rows, 1.0, tilesN);

  // Results pass through L2 too.
  auto bytesC = double(mm.m * mm.n * byteSize(mm.out));
  double bandA = bytesA / (tilesM * p[SplitK]) * rows;
  double bandBAndC = bytesB / p[SplitK] + bytesC / tilesM * rows;
  double groups = mm.activeGroups();
  double waves = tilesN / columns;
  double readsOfA =
      waves > 1 ? readsFromMemory(gpu, waves, bandA + bandBAndC / waves) : 1;
  double readsOfB = groups * readsFromMemory(gpu, tilesM / (rows * groups),
                                             bandA + bandBAndC);
  return double(mm.batch) * (bytesA * readsOfA + bytesB * readsOfB);
}

/// Adds the epilogue and the store of `elements` outputs for each subgroup.
static void addOutput(Work &work, const Matmul &mm, double elements,
                      double rowsPerMessage) {
  double perLane = elements / kLanes;
  double reads = double(mm.accumulate) + epilogueReads(mm.epilogue);
  work.finalMessages +=
      (1 + reads) * perLane / (mm.blockOutput ? rowsPerMessage : 0.5);
  work.finalArithmetic +=
      perLane * (epilogueInstructions(mm.epilogue) + 2 * mm.hasRowScales());
  double bytes = double(mm.batch * mm.m * mm.n * byteSize(mm.out));
  work.memoryReadBytes += reads * bytes;
  work.memoryWriteBytes += bytes;
}

Work reductionWork(const Matmul &mm, const Point &p, double partialBytes) {
  constexpr double kTileBytes = kReduceRows * kLanes * 4;
  constexpr int64_t kSubgroups = kReduceColumns / kLanes;
  Work work{.workgroups = double(mm.batch * ceilDiv(mm.m, kReduceRows) *
                                 ceilDiv(mm.n, kReduceColumns)),
            .subgroups = kSubgroups,
            .steps = double(p[SplitK]),
            .grf = p[Grf],
            .messages = 1,
            .arithmetic = kReduceRows,
            .l1Bytes = kTileBytes,
            .l2Bytes = kTileBytes * kSubgroups,
            .streams = {{1, 0}},
            .memoryReadBytes = partialBytes};
  addOutput(work, mm, kReduceRows * kLanes, kReduceRows);
  return work;
}

Work productsWork(const Matmul &mm, const Point &p, const MatmulTiling &tiling,
                  double traffic) {
  double outputs = double(p[WgM]) * p[WgN] / double(tiling.sliceSubgroups);
  Work work{.workgroups = filledTiles(mm, p) *
                          double(mm.batch * tiling.tilesN) * p[SplitK],
            .subgroups = double(tiling.subgroups),
            .steps = double(tiling.steps),
            .grf = p[Grf],
            .liveRegisters =
                double(liveBytes(mm, p)) / kRegisterBytes + kOverheadRegisters,
            .dpas = outputs * p[KTile] /
                    double(p[DpasM] * mm.dpas.columns * mm.dpas.depth),
            .dpasRows = double(p[DpasM]),
            .arithmetic = 4,
            .memoryReadBytes = traffic};
  PartOfB part(p);
  addOperand(work, mm, mm.a, p, p[WgM] / p[SgLayoutM], p[KTile]);
  addOperand(work, mm, mm.b, p, part.columns, part.depth);
  if (mm.weights)
    addDecoding(work, mm, *mm.weights, p, part);
  if (p[SharedDecode] == 1)
    addExchange(work, mm, p);
  if (tiling.hasBarrier) {
    // No gain is known of keeping in step, so only its cost counts.
    ++work.messages;
    ++work.arithmetic;
  }
  if (p[KSlices] > 1) {
    // All but one slice store their sums in SLM, and that one loads them.
    work.finalMessages += 2 * outputs / double(kLanes * p[DpasM]);
    work.finalArithmetic += kBarrierClocks + outputs / kLanes * p[KSlices];
  }
  if (p[SplitK] == 1) {
    addOutput(work, mm, outputs, p[DpasM]);
    return work;
  }

  work.finalMessages += outputs / double(p[DpasM] * kLanes);
  work.memoryWriteBytes = double(mm.batch * mm.m * mm.n * 4) * p[SplitK];
  return work;
}

Estimate estimateMatmul(const Matmul &mm, const Target &gpu, const Point &p,
                        const BinaryInfo *binary) {
  MatmulTiling tiling(mm, p);
  Work work = productsWork(mm, p, tiling, operandTraffic(mm, gpu, p, tiling));
  Estimate total = estimateLaunch(work, gpu, binary, exchangeOf(mm, p));
  if (p[SplitK] > 1)
    total += estimateLaunch(reductionWork(mm, p, work.memoryWriteBytes), gpu,
                            nullptr);
  return total;
}

} // namespace xetune
