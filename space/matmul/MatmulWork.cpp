// Counts what a matmul config asks of the hardware.
#include "space/matmul/MatmulFamily.h"

#include <algorithm>
#include <cmath>

namespace xetune {

/// Addresses, counters and message headers.
constexpr double kOverheadRegisters = 16;

static void addOperand(Work &work, Work::Stream &stream, const Matmul &mm,
                       const MatmulOperand &operand, const OperandKnobs &k,
                       const Point &p) {
  double elementBytes = operand.bytesPerValue();
  double elements = double(p[k.wg]) / p[k.sgLayout] * p[KTile];
  double tileElements = double(p[k.wg]) * p[KTile];
  stream = {tileElements * elementBytes, double(p[k.distance])};
  work.l2Bytes += stream.share;

  if (operand.path == MatmulOperand::Gather) {
    // An address, a bounds test and a move for each element of a lane. When
    // the lanes are a row apart, each touches a cache line of its own.
    double gathers = elements / kLanes / operand.packing();
    bool strided = operand.kIsContiguous == (&operand == &mm.b);
    work.messages += gathers;
    work.arithmetic += 6 * gathers;
    work.l1Bytes += gathers * 64 * (strided ? kLanes : 1);
    work.liveRegisters += std::min(gathers, 32.0);
  } else {
    // A row narrower than a cache line still occupies one for a clock.
    double rowBytes = operand.path == MatmulOperand::Transposed
                          ? 32
                          : p[operand.kIsContiguous ? k.loadK : k.loadOuter] *
                                double(byteSize(operand.type));
    double loads = elements / (p[k.loadOuter] * p[k.loadK]);
    work.messages += loads;
    work.arithmetic += loads;
    work.l1Bytes += elements * elementBytes * (rowBytes < 64 ? 1.5 : 1);
    // Pairs of neighbouring M arrive in one register, and are pulled apart.
    if (operand.path == MatmulOperand::Transposed && &operand == &mm.a)
      work.arithmetic += elements / kLanes;
  }

  if (p[k.distance] > 0) {
    double tile = double(p[k.prefetchOuter]) * p[k.prefetchK];
    double prefetches = std::ceil(tileElements / tile / work.subgroups);
    work.messages += prefetches;
    work.arithmetic += prefetches;
    // Each row is a tag lookup, also when another subgroup has asked for it.
    double rows = p[operand.kIsContiguous ? k.prefetchOuter : k.prefetchK];
    work.l1Bytes += prefetches * rows / operand.packing() * 64;
    work.finalMessages += prefetches * p[k.distance];
  }
}

/// Adds the decoding of an MXFP4 B, which each subgroup does for itself, and
/// the scaling of each block's products.
static void addDecoding(Work &work, const Matmul &mm, const Point &p,
                        double outputs) {
  double blocks = double(p[KTile]) / kScaleBlock;
  double scales = blocks * p[WgN] / p[SgLayoutN] / kLanes;
  work.messages += scales;
  work.l1Bytes += scales * 64;
  work.arithmetic +=
      scales * (30 + 6 * kScaleBlock) + blocks * outputs / kLanes;
  // Two decoded operands and the products that await their scale.
  work.liveRegisters += 32;
  work.memoryReadBytes += double(mm.n * ceilDiv(mm.k, kScaleBlock));
}

/// The bytes of A and B that come from memory. Workgroups that run together
/// share what they read through L2, and a panel that fits there is read once.
static double operandTraffic(const Matmul &mm, const Target &gpu,
                             const Point &p, const MatmulTiling &tiling) {
  double bytesA = double(mm.m * mm.k) * mm.a.bytesPerValue();
  double bytesB = double(mm.n * mm.k) * mm.b.bytesPerValue();
  auto tilesM = double(tiling.tilesM);
  auto tilesN = double(tiling.tilesN);

  double together =
      gpu.xeCores * std::floor(double(gpu.architecture.threadsPerCore(p[Grf])) /
                               double(tiling.subgroups));
  double rows =
      std::min(tilesM, std::max(double(tiling.swizzle), together / tilesN));
  double columns = std::clamp(together / rows, 1.0, tilesN);

  double usable = gpu.l2Mb * 1e6 / 2;
  double panelA = bytesA * rows / tilesM / p[SplitK];
  double readsOfA = panelA <= usable ? 1 : tilesN / columns;
  double readsOfB = bytesB / p[SplitK] <= usable ? 1 : tilesM / rows;
  return double(mm.batch) * (bytesA * readsOfA + bytesB * readsOfB);
}

/// Adds the epilogue and the store of `elements` outputs for each subgroup.
static void addOutput(Work &work, const Matmul &mm, double elements,
                      double rowsPerMessage) {
  double perLane = elements / kLanes;
  double reads = double(mm.accumulate) + double(mm.has(Epilogue::Add));
  work.finalMessages +=
      (1 + reads) * perLane / (mm.blockOutput ? rowsPerMessage : 0.5);
  for (Epilogue step : mm.epilogue)
    work.finalArithmetic += perLane * (step == Epilogue::Gelu   ? 30
                                       : step == Epilogue::Silu ? 8
                                                                : 1);
  double bytes = double(mm.batch * mm.m * mm.n * byteSize(mm.out));
  work.memoryReadBytes += reads * bytes;
  work.memoryWriteBytes += bytes;
}

static Work reduction(const Matmul &mm, const Point &p, double partialBytes) {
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

Estimate estimateMatmul(const Matmul &mm, const Target &gpu, const Point &p,
                        const BinaryInfo *binary) {
  MatmulTiling tiling(mm, p);
  double outputs = double(p[WgM]) * p[WgN] / double(tiling.subgroups);
  Work work{.workgroups =
                double(mm.batch * tiling.tilesM * tiling.tilesN) * p[SplitK],
            .subgroups = double(tiling.subgroups),
            .steps = double(tiling.steps),
            .grf = p[Grf],
            .liveRegisters =
                double(liveBytes(mm, p)) / kRegisterBytes + kOverheadRegisters,
            .dpas = outputs * p[KTile] / double(p[DpasM] * kLanes * mm.dpasK()),
            .dpasRows = double(p[DpasM]),
            .arithmetic = 4,
            .memoryReadBytes = operandTraffic(mm, gpu, p, tiling)};
  addOperand(work, work.streams[0], mm, mm.a, kKnobsOfA, p);
  addOperand(work, work.streams[1], mm, mm.b, kKnobsOfB, p);
  if (mm.isQuantized())
    addDecoding(work, mm, p, outputs);
  if (p[SplitK] == 1) {
    addOutput(work, mm, outputs, p[DpasM]);
    return estimateLaunch(work, gpu, binary);
  }

  double partialBytes = double(mm.batch * mm.m * mm.n * 4) * p[SplitK];
  work.finalMessages += outputs / double(p[DpasM] * kLanes);
  work.memoryWriteBytes = partialBytes;
  Estimate total = estimateLaunch(work, gpu, binary);
  return total += estimateLaunch(reduction(mm, p, partialBytes), gpu, nullptr);
}

} // namespace xetune
