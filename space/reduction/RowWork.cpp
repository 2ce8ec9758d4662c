// Counts what a config of a row reduction asks of the hardware.
#include "space/Residency.h"
#include "space/reduction/RowReduction.h"

#include <algorithm>
#include <cmath>

namespace xetune {

using enum RowKnob::Position;

/// Four shuffles, each with its addition.
constexpr double kAcrossLanes = 12;
/// A store, a barrier and a load, in clocks of one subgroup.
constexpr double kAcrossSubgroups = 60;

/// Instructions for each element of a lane, over all passes.
static double instructionsPerElement(const RowReduction &rows, double passes) {
  double conversions = rows.dtype == ElementType::F32 ? 0 : passes + 1;
  // A maximum, a product, and the move of its lowest byte.
  if (rows.isQuantize)
    return (rows.dtype == ElementType::F32 ? 0 : passes) + 3;
  if (rows.dtype == ElementType::BF16)
    conversions += 6;
  if (rows.isRmsnorm)
    return conversions * (rows.hasResidual ? 2 : 1) + 4;
  // An exponential takes four issue slots.
  return conversions + (rows.isLayernorm ? 7 + 2 * passes : 3 + 6 * passes);
}

/// The share of the rows that is read between two passes over one of them.
static double shareInFlight(const RowReduction &rows, const Target &gpu,
                            const Point &p, const RowTiling &tiling) {
  double together =
      gpu.xeCores *
      workgroupsPerCore(gpu, p[Grf], double(tiling.across * tiling.down));
  return std::min(1.0, together * p[Wg0] / double(rows.count));
}

Estimate estimateRows(const RowReduction &rows, const Target &gpu,
                      const Point &p, const BinaryInfo *binary) {
  RowTiling tiling(rows, p);
  double passes = 1;
  if (tiling.steps > 1)
    passes = rows.isLayernorm ? 3 : 2;
  double height = p[Sg0];
  double chunks = double(p[Sg1]) / p[Inst1];
  auto elementBytes = double(byteSize(rows.dtype));
  // A residual doubles what is read and written.
  double copies = rows.hasResidual ? 2 : 1;
  double bytes = double(rows.count * rows.length) * elementBytes * copies;
  // Reads of X, the write of Y, and gamma and beta, spread over the passes.
  double messages = chunks *
                    (copies * height * (passes + 1) +
                     (rows.isLayernorm ? 2 : double(rows.isRmsnorm))) /
                    passes;
  double reductions = (rows.isRmsnorm || rows.isQuantize ? 1 : 2) +
                      double((rows.isLayernorm || rows.isRmsnorm) &&
                             rows.dtype != ElementType::F16);
  double meeting =
      kAcrossLanes + (tiling.across > 1 ? kAcrossSubgroups + kAcrossLanes : 0);
  double perLane = height * p[Sg1] / kLanes;

  Work work{
      .workgroups = double(tiling.workgroups),
      .subgroups = double(tiling.across * tiling.down),
      .steps = double(tiling.steps) * passes,
      .grf = p[Grf],
      .liveRegisters = 1.25 * perLane + 2 * chunks + 32,
      .messages = messages,
      // Each message needs its lanes' addresses.
      .arithmetic = perLane * instructionsPerElement(rows, passes) / passes +
                    (rows.gammaOffset != 0 ? perLane / height / passes : 0) +
                    4 * messages + 10 * height,
      .l1Bytes = messages * std::max(64.0, p[Inst1] * elementBytes),
      .l2Bytes = double(p[Wg0]) * p[Wg1] * elementBytes * copies *
                 (passes + 1) / passes,
      .streams = {{1, 0}},
      .finalArithmetic = 30 + height * reductions * meeting,
      .memoryReadBytes =
          bytes * readsFromMemory(gpu, passes,
                                  bytes * shareInFlight(rows, gpu, p, tiling)),
      .memoryWriteBytes = rows.isQuantize ? bytes / elementBytes : bytes};
  return estimateLaunch(work, gpu, binary);
}

} // namespace xetune
