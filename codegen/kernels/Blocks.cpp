#include "codegen/kernels/Blocks.h"

#include "codegen/kernels/Lanes.h"
#include "space/Error.h"

namespace xetune {

using enum KernelWriter::Level;

// The descriptor starts from an address, since MLIR 22 cannot take a matrix out
// of a memref of higher rank.
Matrix matrixOf(KernelWriter &w, const Tensor &tensor, const Index &index) {
  Extents shape = tensor.allExtents();
  Index rows = shape.size() > 1 ? w.sizeOf(shape[shape.size() - 2]) : 1;
  return matrixOf(w, tensor, index, rows, w.sizeOf(shape.back()));
}

Matrix matrixOf(KernelWriter &w, const Tensor &tensor, const Index &index,
                const Index &rows, const Index &columns) {
  return {.name = tensor.name,
          .address = w.address(tensor, index * (rows * columns)),
          .type = tensor.type,
          .shape = {rows, columns},
          .strides = {columns, 1}};
}

namespace {

/// What a load, a store and a prefetch have in common.
struct BlockAccess {
  /// The descriptor with its offsets, and the descriptor's type.
  std::string operand, type;
  /// The layout attribute, after a comma; empty at lane level.
  std::string layout;
};

} // namespace

static std::string constantsOrValues(KernelWriter &w, const Position &sizes) {
  Strings each;
  for (const Index &size : sizes)
    each.push_back(size.variable ? w.valueOf(size) : cat(size.constant));
  return join(each);
}

/// Describes `count` blocks like `block`, side by side. Below workgroup level,
/// a block with a layout stands for the subgroup's share of it.
static BlockAccess access(KernelWriter &w, const Matrix &matrix, Place at,
                          const Tile &block, int64_t count = 1) {
  BlockAccess result;
  std::string encoding;
  if (count > 1)
    encoding = cat(", #xegpu.block_tdesc_attr<array_length = ", count, ">");
  if (w.level != Lane) {
    // MLIR 22 refuses a type whose one row all subgroups share.
    if (w.level != Workgroup || block.shape[0] >= block.layout.sgLayout[0])
      encoding += ", " + w.alias(block.layout);
    result.layout = ", layout = " + w.alias(block.layout);
  }
  result.type = cat("!xegpu.tensor_desc<", w.shapedType(block), encoding, ">");
  std::string shape = constantsOrValues(w, matrix.shape);
  std::string descriptor = w.compute(
      cat("xegpu.create_nd_tdesc ", matrix.address, ", shape: [", shape,
          "], strides: [", constantsOrValues(w, matrix.strides), "] : i64 -> ",
          result.type),
      matrix.name + "_desc");
  if (w.level != Workgroup && !block.layout.sgData.empty()) {
    Position own = w.subgroupOffsets(block.shape, block.layout);
    at = {.row = at.row + own[0], .column = at.column + own[1]};
  }
  std::string row = w.valueOf(at.row);
  result.operand = cat(descriptor, "[", row, ", ", w.valueOf(at.column), "]");
  return result;
}

static Tile load(KernelWriter &w, const Matrix &from, const BlockAccess &block,
                 Tile result, const std::string &options = "") {
  result.name = w.define(cat("xegpu.load_nd ", block.operand, " <{",
                             w.cacheHints("cached"), block.layout, options,
                             "}> : ", block.type, " -> ", w.typeOf(result)),
                         from.name + "_tile");
  return result;
}

Tile loadTile(KernelWriter &w, const Matrix &from, const Place &at,
              const Shape &shape, const NamedLayout &layout) {
  Tile tile{.type = from.type, .shape = shape, .layout = layout};
  Tile whole = tile;
  if (w.level == Lane)
    whole.shape.push_back(kLanes);
  return load(w, from, access(w, from, at, whole), tile);
}

Tile loadTransposed(KernelWriter &w, const Matrix &from, const Place &at,
                    const Shape &shape, const NamedLayout &layout) {
  NamedLayout inMemory = layout;
  inMemory.name += "_transposed";
  if (inMemory.order.empty())
    inMemory.order = {1, 0};
  for (Shape *field : {&inMemory.sgLayout, &inMemory.sgData, &inMemory.instData,
                       &inMemory.order})
    std::ranges::reverse(*field);
  Tile loaded = loadTile(w, from, {.row = at.column, .column = at.row},
                         {shape[1], shape[0]}, inMemory);
  return w.let(
      from.name + "_transposed",
      w.rearrange("vector.transpose", loaded, shape, layout, ", [1, 0]"));
}

Tile loadRepeatedRow(KernelWriter &w, const Matrix &from, const Index &column,
                     const Shape &shape, const NamedLayout &layout) {
  if (w.level == Lane)
    return w.cast("vector.broadcast",
                  gatherFragment(w, from, {.column = column}, 1), from.type,
                  shape);
  NamedLayout oneRow = layout;
  oneRow.name += "_row";
  oneRow.sgData[0] = oneRow.instData[0] = 1;
  Tile row = loadTile(w, from, {.column = column}, {1, shape[1]}, oneRow);
  return w.let(from.name + "_rows",
               w.rearrange("vector.broadcast", row, shape, layout));
}

Fragments loadFragments(KernelWriter &w, const Matrix &from, const Place &at,
                        const FragmentLoad &how) {
  if (auto reason =
          whyNotDistributable(how.tile, {.instData = how.message,
                                         .laneLayout = {1, kLanes},
                                         .laneData = {how.fragmentRows, 1}}))
    throw CandidateError(Status::CompileError, *reason);
  int64_t rows = how.message[0];
  int64_t count = how.message[1] / kLanes;
  Fragments fragments(how.tile[0] / how.fragmentRows);
  for (int64_t top = 0; top < how.tile[0]; top += rows)
    for (int64_t left = 0; left < how.tile[1]; left += how.message[1]) {
      Place place{.row = at.row + top, .column = at.column + left};
      Shape block = {rows, kLanes};
      if (how.transposed) {
        std::swap(place.row, place.column);
        std::ranges::reverse(block);
      }
      Tile all = load(
          w, from,
          access(w, from, place, {.type = from.type, .shape = block}, count),
          {.type = from.type, .shape = {rows * count}},
          cat(how.packed ? ", packed" : "",
              how.transposed ? ", transpose = array<i64: 1, 0>" : ""));
      // The blocks arrive one after another.
      for (int64_t first = 0; first < rows * count; first += how.fragmentRows)
        fragments[(top + first % rows) / how.fragmentRows].push_back(
            w.let(from.name + "_fragment",
                  lanes::slice(w, all, first, how.fragmentRows)));
    }
  return fragments;
}

Tile gatherFragment(KernelWriter &w, const Matrix &from, const Place &at,
                    int64_t rows) {
  Index column = at.column + w.laneId();
  Condition hasColumn = w.let("inside", column < from.shape[1]);
  std::vector<Tile> elements;
  for (int64_t i = 0; i < rows; ++i) {
    Index row = at.row + i;
    Condition hasRow = row < from.shape[0];
    // A masked load would be a branch.
    Tile value =
        lanes::loadChunk(w, from.address, from.type,
                         zeroUnless(hasRow, row) * from.strides[0] +
                             zeroUnless(hasColumn, column) * from.strides[1],
                         1);
    elements.push_back(
        w.select(hasRow & hasColumn, value, w.splatLike(0, value)));
  }
  return rows == 1 ? elements.front() : lanes::vectorOf(w, elements);
}

void checkNotReplicated(const Shape &shape, const Layout &layout) {
  for (size_t dim = 0; dim < shape.size(); ++dim)
    if (layout.sgLayout[dim] * layout.sgData[dim] > shape[dim])
      throw CandidateError(
          Status::CompileError,
          "a store through a replicated layout is a data race");
}

void storeTile(KernelWriter &w, const Matrix &to, const Place &at,
               const Tile &tile) {
  Tile whole = tile;
  if (w.level == Lane)
    whole.shape.push_back(kLanes);
  else
    checkNotReplicated(tile.shape, tile.layout);
  BlockAccess block = access(w, to, at, whole);
  w.line(cat("xegpu.store_nd ", tile.name, ", ", block.operand, " <{",
             w.cacheHints("write_back"), block.layout, "}> : ", w.typeOf(tile),
             ", ", block.type));
}

void prefetchTile(KernelWriter &w, const Matrix &from, const Place &at,
                  const Shape &shape, const NamedLayout &layout) {
  if (auto reason = whyNotDistributable(shape, layout))
    throw CandidateError(Status::CompileError, *reason);
  Shapes rounds =
      w.level == Workgroup ? Shapes{{0, 0}} : subgroupTiles(shape, layout, 0);
  for (const Shape &round : rounds) {
    BlockAccess block = access(
        w, from, {.row = at.row + round[0], .column = at.column + round[1]},
        {.type = from.type, .shape = shape, .layout = layout});
    w.line(cat("xegpu.prefetch_nd ", block.operand, " <{",
               w.cacheHints("cached"), block.layout, "}> : ", block.type));
  }
}

} // namespace xetune
