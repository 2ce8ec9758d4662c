// Which elements of a tile a lane holds. An element is known by its row-major
// position, so a reshape changes nothing here.
#pragma once

#include "codegen/compiler/passes/Dialects.h"
#include "space/Layout.h"

namespace xetune {

/// Thrown for a kernel that this distribution cannot take.
struct Undistributable : std::runtime_error {
  using std::runtime_error::runtime_error;
  explicit Undistributable(mlir::Operation *op)
      : runtime_error("it has " + op->getName().getStringRef().str()) {}
};

/// One digit of a subgroup's or a lane's id, `id / divisor % count`. Each step
/// of it moves the lane's elements by `stride` positions.
struct Digit {
  enum Id : uint8_t { Subgroup, Lane } id;
  int64_t divisor, count, stride;
  auto operator<=>(const Digit &) const = default;
};

/// In order.
using Digits = std::vector<Digit>;

/// Some elements of a tile for each lane: those of the first lane of the first
/// subgroup, and how the others' lie from there.
struct Selection {
  Digits digits;
  Shape positions;
};

/// All of a lane's elements.
struct Share {
  Digits digits;
  /// The tile of one instruction, if it matters how the elements are grouped.
  Shape inst;
  /// How many subgroups the layout has, those with the same elements included.
  int64_t subgroups = 1;
  bool operator==(const Share &) const = default;
};

Shape coordinatesOf(int64_t position, const Shape &shape);
int64_t positionOf(const Shape &coordinates, const Shape &shape);
Shape permuted(const Shape &coordinates, llvm::ArrayRef<int64_t> permutation);
/// The dimension that a digit moves along, and how far.
std::pair<size_t, int64_t> stepOf(const Digit &digit, const Shape &shape);
Digits only(Digit::Id id, Digits digits);

using CoordinateMap = llvm::function_ref<Shape(Shape)>;
/// The same elements in a tile of another shape. `map` must be affine.
Selection mapped(const Selection &selection, const Shape &from, const Shape &to,
                 CoordinateMap map);

/// The positions of the first lane, or those of them at which an `inst` tile
/// starts, in order.
Shape ownPositions(const Shape &shape, const Digits &digits,
                   const Shape &inst = {});
/// The first lane's elements of the `inst` tile that has `position`.
Selection instTile(const Shape &shape, const Share &share, int64_t position);
/// Throws unless each lane holds the selected elements.
void checkOwned(const Selection &selection, const Share &share);

/// How a 2-D block message or a dpas gives a tile to the lanes.
struct BlockLanes {
  /// Whether a lane has a row, and not a column.
  bool isTransposed = false;
  /// Whether neighbours in a column are packed into words.
  bool isPacked = false;
  /// How many neighbouring columns, or rows, a lane has.
  int64_t width = 1;
};

/// For the operand of a dpas at that position; 2 is the accumulator.
Share dpasShare(mlir::xegpu::DpasOp dpas, unsigned operand);
/// Of a load, store or prefetch of blocks. Where the layout leaves the lanes
/// out, they are those that a dpas wants of the tile.
BlockLanes blockLanes(mlir::Operation *access);
Share blockShare(mlir::Operation *access);
/// Of a scattered access, or one of a `mem_desc`. `inst` is one lane's message.
Share scatteredShare(mlir::Operation *access, const Shape &shape);
/// Where a scattered access with a `chunk_size` has these elements' offsets.
Selection offsetsOf(Selection elements, int64_t chunk);
bool saysLanes(mlir::Operation *access);

/// The value that an operand of a loop, a branch or their terminators becomes.
mlir::Value receiverOf(mlir::OpOperand &use);

/// The share of each value that depends on a load or a dpas. Any lane can
/// compute any element of the other values.
llvm::DenseMap<mlir::Value, Share> inferShares(mlir::gpu::GPUFuncOp kernel);

} // namespace xetune
