#include "codegen/compiler/distribution/Share.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace xetune {

Shape coordinatesOf(int64_t position, const Shape &shape) {
  Shape coordinates(shape.size());
  for (size_t dim = shape.size(); dim-- > 0; position /= shape[dim])
    coordinates[dim] = position % shape[dim];
  return coordinates;
}

int64_t positionOf(const Shape &coordinates, const Shape &shape) {
  int64_t position = 0;
  for (auto [coordinate, extent] : llvm::zip_equal(coordinates, shape))
    position = position * extent + coordinate;
  return position;
}

Shape permuted(const Shape &coordinates, llvm::ArrayRef<int64_t> permutation) {
  auto result =
      mlir::applyPermutation(llvm::ArrayRef(coordinates), permutation);
  return {result.begin(), result.end()};
}

std::pair<size_t, int64_t> stepOf(const Digit &digit, const Shape &shape) {
  int64_t step = digit.stride;
  for (size_t dim = shape.size(); dim-- > 0; step /= shape[dim]) {
    if (step * digit.count <= shape[dim])
      return {dim, step};
    if (step % shape[dim] != 0)
      break;
  }
  throw Undistributable("a reshape or a slice cuts across a layout");
}

Digits only(Digit::Id id, Digits digits) {
  std::erase_if(digits, [&](const Digit &digit) { return digit.id != id; });
  return digits;
}

Selection mapped(const Selection &selection, const Shape &from, const Shape &to,
                 CoordinateMap map) {
  Selection result;
  Shape reach(from.size());
  int64_t origin = positionOf(map(reach), to);
  for (Digit digit : selection.digits) {
    auto [dim, step] = stepOf(digit, from);
    reach[dim] += step * (digit.count - 1);
    Shape unit(from.size());
    unit[dim] = step;
    digit.stride = positionOf(map(unit), to) - origin;
    if (digit.stride != 0)
      result.digits.push_back(digit);
  }
  llvm::sort(result.digits);
  for (int64_t position : selection.positions) {
    Shape coordinates = coordinatesOf(position, from);
    for (size_t dim = 0; dim < from.size(); ++dim)
      if (coordinates[dim] + reach[dim] >= from[dim])
        throw Undistributable("a reshape or a slice cuts across a layout");
    result.positions.push_back(positionOf(map(coordinates), to));
  }
  return result;
}

static bool isOwn(int64_t position, const Digits &digits) {
  return llvm::all_of(digits, [&](const Digit &digit) {
    return position / digit.stride % digit.count == 0;
  });
}

/// The first lane's positions in a box, at multiples of `step`.
static Shape ownInBox(const Shape &shape, const Digits &digits,
                      const Shape &origin, const Shape &size,
                      const Shape &step) {
  Shape positions = {0};
  for (auto [dim, stride] : llvm::enumerate(mlir::computeStrides(shape))) {
    Shape along;
    for (int64_t i = 0; i < size[dim]; i += step[dim])
      if (int64_t part = (origin[dim] + i) * stride; isOwn(part, digits))
        along.push_back(part);
    for (int64_t outer : std::exchange(positions, {}))
      for (int64_t part : along)
        positions.push_back(outer + part);
  }
  return positions;
}

Shape ownPositions(const Shape &shape, const Digits &digits,
                   const Shape &inst) {
  for (const Digit &digit : digits)
    stepOf(digit, shape);
  return ownInBox(shape, digits, Shape(shape.size()), shape,
                  inst.empty() ? Shape(shape.size(), 1) : inst);
}

Selection instTile(const Shape &shape, const Share &share, int64_t position) {
  if (share.inst.empty())
    return {.digits = share.digits, .positions = {position}};
  Shape origin = coordinatesOf(position, shape);
  for (auto [coordinate, size] : llvm::zip_equal(origin, share.inst))
    coordinate -= coordinate % size;
  return {.digits = share.digits,
          .positions = ownInBox(shape, share.digits, origin, share.inst,
                                Shape(shape.size(), 1))};
}

void checkOwned(const Selection &selection, const Share &share) {
  if (selection.digits != share.digits ||
      !llvm::all_of(selection.positions, [&](int64_t position) {
        return isOwn(position, share.digits);
      }))
    throw Undistributable("an element would have to move to another lane");
}

} // namespace xetune
