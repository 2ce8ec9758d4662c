#include "space/tiled/Messages.h"

#include "space/BlockIo.h"
#include "space/Strides.h"
#include "space/Text.h"

#include <algorithm>
#include <ranges>

namespace xetune {

const Shape &chunkSizes() {
  static const Shape sizes = {1, 2, 3, 4, 8, 16, 32, 64, 128, 256};
  return sizes;
}

Plane planeOf(const TiledOp &op, const Part &part, const Operand &operand) {
  const Shape &shape = operand.tensor.shape;
  size_t rowDim = stretchAlong(operand.map, op.rank() - 2).value().dim;
  Plane plane{rowDim,
              {shape[rowDim], shape.back()},
              {stridesOf(operand.tensor)[rowDim], 1}};
  if (&operand == &op.output)
    plane.shape = {part.box.end(rowDim), part.box.end(rowDim + 1)};
  return plane;
}

/// Absent unless a row of the output runs along a row of the operand.
static std::optional<Stretch> rowStretch(const TiledOp &op,
                                         const Operand &operand) {
  std::optional<Stretch> along = stretchAlong(operand.map, op.rank() - 1);
  if (along && along->dim + 1 == operand.sizes.size() &&
      !operand.sizes.back().argument)
    return along;
  return std::nullopt;
}

/// Also takes the operand's inner tiles into `periods`.
static const char *whyNoBlocksOf(const TiledOp &op, const Part &part,
                                 const Operand &operand, Shape &periods) {
  std::optional<Stretch> along = rowStretch(op, operand);
  std::optional<Stretch> down = stretchAlong(operand.map, op.rank() - 2);
  if (!along || !down)
    return "neighbouring rows or columns of the output are not neighbours "
           "there";
  periods = {std::gcd(periods[0], down->period),
             std::gcd(periods[1], along->period)};

  const Shape &shape = operand.tensor.shape;
  Plane plane = planeOf(op, part, operand);
  Box reached = propagate(operand.map, part.box).box;
  Shape strides = stridesOf(operand.tensor);
  int64_t bytes = byteSize(op.type());
  int64_t base = 0;
  for (size_t dim = 0; dim + 1 < shape.size(); ++dim) {
    if (dim == plane.rowDim)
      continue;
    if (overhangs(reached, shape, dim))
      return "a block is padded only along its rows and columns";
    if (shape[dim] > 1)
      base = std::gcd(base, strides[dim] * bytes);
  }
  return brokenSurfaceRule({.base = uint64_t(base),
                            .width = plane.shape[1] * bytes,
                            .height = plane.shape[0],
                            .pitch = plane.strides[0] * bytes});
}

static std::string whyNoBlocksOf(const TiledOp &op, Shape &periods) {
  if (op.rank() < 2)
    return "a block has two dimensions, and the output one";
  if (op.pool)
    return "each row has an index of its own, which may skip it";
  if (op.hasRunTimeSizes())
    return "the inner tiles, and so the pitch, are known only at run time";
  for (const Part &part : op.parts)
    for (const Operand *operand : op.operands(part))
      if (const char *why = whyNoBlocksOf(op, part, *operand, periods))
        return cat("block I/O cannot reach ", operand->tensor.name, ": ", why);
  return {};
}

Messages::Messages(const TiledOp &op, const Architecture &architecture)
    : architecture(architecture) {
  whyNoBlocks = whyNoBlocksOf(op, periods);

  int64_t common = 0;
  for (const Part &part : op.parts) {
    for (const Operand *operand : op.operands(part)) {
      if (operand->isRepeatedAlongRows())
        continue;
      std::optional<Stretch> along = rowStretch(op, *operand);
      const Tensor &tensor = operand->tensor;
      int64_t row = std::gcd(tensor.shape.back(), rowAlignment(tensor));
      int64_t length = along ? std::gcd(along->period, row) : 1;
      runs.push_back({tensor.name, length});
      common = std::gcd(common, length);
    }
  }
  for (int64_t chunk : chunkSizes() | std::views::reverse) {
    int64_t bytes = chunk * byteSize(op.type());
    if (common % chunk == 0 && (chunk == 1 || bytes % 4 == 0) &&
        bytes * kLanes <= architecture.scatteredBytes)
      chunks.push_back(chunk);
  }
}

} // namespace xetune
