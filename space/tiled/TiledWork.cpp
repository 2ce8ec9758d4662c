// Counts what a config of a tiled operation asks of the hardware.
#include "space/Strides.h"
#include "space/tiled/Tiling.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace xetune {

constexpr double kLineBytes = 64;
/// One instruction writes each field of a block message: the base, width,
/// height, pitch, both offsets and the block's shape. No loop shares them here.
constexpr double kBlockFields = 7;

/// The bytes of the cache lines that a tile touches in an operand.
static double touchedBytes(const Part &part, const Operand &operand,
                           Shape tile) {
  for (size_t dim = 0; dim < tile.size(); ++dim)
    tile[dim] = std::min(tile[dim], part.box.extent[dim]);
  auto elements = double(product(tile));
  Box reached = propagate(operand.map, {part.box.origin, std::move(tile)}).box;
  const Shape &shape = operand.tensor.shape;
  double run = 1;
  for (size_t dim = shape.size(); dim-- > 0;) {
    run *= double(std::min(reached.extent[dim], shape[dim]));
    const Shape &strides = operand.tensor.strides;
    if (reached.extent[dim] < shape[dim] ||
        (dim > 0 && !strides.empty() && double(strides[dim - 1]) != run))
      break;
  }
  run = std::min(run, elements);
  auto bytes = double(byteSize(operand.tensor.type));
  return elements / run * std::ceil(run * bytes / kLineBytes) * kLineBytes;
}

/// The instructions that find one scattered message's addresses. The GPU has no
/// divider, so a divisor that is not a constant is costly.
static double addressing(const Operand &operand) {
  double count = 4;
  for (const IndexStep &each : operand.map)
    if (const auto *split = std::get_if<step::Split>(&each))
      count += split->inner.argument ? 20 : 4;
    else if (std::holds_alternative<step::Indirect>(each))
      count += 6;
  return count;
}

Estimate TiledKernel::estimate(const Point &p, const BinaryInfo *binary) const {
  // Instructions for one element of each lane, in the order of `Body`.
  constexpr std::array<double, 8> kBodyCosts = {0, 1, 1, 2, 30, 8, 9, 8};
  Tiling tiling(op, p);
  const Shape &inst = tiling.layout.instData;
  auto elements = double(product(tiling.layout.sgData));
  double tiles = elements / double(product(inst));
  double perLane = elements / double(product(tiling.layout.laneLayout));
  bool blocks = tiling.chunk == kBlockChunk;
  // The largest part stands for all.
  const Part &part = *std::ranges::max_element(
      op.parts, {}, [](const Part &each) { return product(each.box.extent); });

  // A scattered message gives a lane at least a word, and takes an address. The
  // compiler copies about half of what is loaded before it frees any.
  auto elementBytes = double(byteSize(op.type()));
  double laneBytes = std::max(blocks ? 0 : 4 * tiles, perLane * elementBytes);
  Work work{.workgroups = double(tiling.workgroups),
            .subgroups = double(tiling.subgroups()),
            .grf = tiling.grf,
            .liveRegisters = kOverheadRegisters + (blocks ? 0 : 2 * tiles) +
                             1.5 * laneBytes * double(part.inputs.size()) *
                                 kLanes / kRegisterBytes,
            .arithmetic = perLane * kBodyCosts[size_t(op.body)] +
                          double(8 * op.rank() + op.parts.size()),
            .streams = {{1, 0}},
            .memoryReadBytes = leastRead,
            .memoryWriteBytes = double(bytesOfElements(op.output.tensor))};
  // A chunk packs narrow elements into words. Computing on them takes a move to
  // part each one from its word, and one for each pair to join them again.
  if (tiling.chunk > 1 && elementBytes < 4 && kBodyCosts[size_t(op.body)] > 0)
    work.arithmetic += 1.5 * perLane;
  for (const Operand *operand : op.operands(part)) {
    double count = tiles;
    if (blocks && operand == &op.output)
      count = perLane / double(blockLaneWidth(op.type()) *
                               std::min(kMaxStoredRows, inst[op.rank() - 2]));
    work.messages += count;
    work.arithmetic += count * (blocks ? kBlockFields : addressing(*operand));
    work.l1Bytes += tiles * touchedBytes(part, *operand, inst);
    work.l2Bytes += touchedBytes(part, *operand, tiling.wg);
  }
  // Every thread has a scratch area of its own, which competes for the memory.
  double spilled = binary
                       ? double(binary->spillBytes + binary->privateBytes)
                       : std::max(0.0, work.liveRegisters - double(work.grf)) *
                             kRegisterBytes;
  work.memoryWriteBytes += spilled * work.workgroups * work.subgroups;
  return estimateLaunch(work, target, binary);
}

} // namespace xetune
