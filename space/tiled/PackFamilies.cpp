// Pack and unpack, which have the same keys and opposite maps.
#include "space/Error.h"
#include "space/Text.h"
#include "space/tiled/TiledOp.h"

#include <algorithm>

namespace xetune {

static Shape identityOrder(size_t rank) {
  Shape order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

template <bool Packs>
static TiledOp describePacking(const Problem &problem) {
  auto plain = problem.get<Shape>("shape");
  bool dynamic = problem.get<bool>("dynamic_tiles");
  Packing packing{problem.get<Shape>("inner_dims_pos"),
                  {},
                  problem.get("outer_dims_perm", identityOrder(plain.size()))};
  for (int64_t tile : problem.get<Shape>("inner_tiles"))
    packing.tiles.push_back(
        {tile,
         dynamic ? std::optional(std::ssize(packing.tiles)) : std::nullopt});

  ElementType type = typeOf(problem);
  std::vector<Size> packed = packing.packedSizes(plain);
  TiledOp op = Packs ? TiledOp({"Y", type, packed},
                               {{"X", type, plain, packing.packedToPlain()}})
                     : TiledOp({"Y", type, plain},
                               {{"X", type, packed, packing.plainToPacked()}});
  if (dynamic)
    op.table = {"tiles", ElementType::I32, {std::ssize(packing.tiles)}};
  return op;
}

/// Respells a list of axes, none of which may come twice.
static Shape normalAxes(Problem &problem, const std::string &key, size_t rank) {
  Shape axes;
  for (int64_t typed : problem.get<Shape>(key)) {
    int64_t axis = normalAxis(typed, rank, key);
    if (std::ranges::count(axes, axis))
      throw InputError(cat("'", key, "' names axis ", axis, " twice"), key);
    axes.push_back(axis);
  }
  problem.keys[key] = axes;
  return axes;
}

static void checkPacking(Problem &problem) {
  size_t rank = problem.get<Shape>("shape").size();
  size_t tiles = problem.get<Shape>("inner_tiles").size();
  if (size_t dims = normalAxes(problem, "inner_dims_pos", rank).size();
      dims != tiles)
    throw InputError(cat("'inner_tiles' has ", tiles,
                         " sizes, but needs one for each of the ", dims,
                         " axes in 'inner_dims_pos'"),
                     "inner_tiles");
  if (rank + tiles > kMaxRank)
    throw InputError(cat("the packed tensor would have ", rank + tiles,
                         " dimensions, past the limit of ", kMaxRank,
                         "; merge dimensions that are not tiled"),
                     "inner_tiles");
  Shape order = normalAxes(problem, "outer_dims_perm", rank);
  if (order.empty() || order == identityOrder(rank))
    problem.keys.erase("outer_dims_perm");
  else if (order.size() != rank)
    throw InputError(cat("'outer_dims_perm' must list each of the ", rank,
                         " axes of 'shape' once"),
                     "outer_dims_perm");
}

/// Half of the problems tile the last two dimensions in a way that suits block
/// messages, as matmul operands are packed.
static void drawPacking(Problem &problem, std::mt19937_64 &random) {
  static const Shape odd = {1, 2, 3, 4, 5, 8, 12, 16, 32};
  size_t rank = 1 + random() % 4;
  auto shuffled = [&] {
    Shape order = identityOrder(rank);
    std::ranges::shuffle(order, random);
    return order;
  };
  Shape shape = edgeCaseShape(rank, random);
  Shape dims = shuffled();
  dims.resize(1 + random() % std::min<size_t>(rank, 3));
  Shape tiles;
  while (tiles.size() < dims.size())
    tiles.push_back(oneOf(odd, random));
  if (rank > 1 && random() % 2) {
    dims = {int64_t(rank) - 2, int64_t(rank) - 1};
    tiles = {int64_t(8 * (1 + random() % 4)), int64_t{32} << random() % 2};
    shape.back() = roundUp(shape.back(), 32);
  }
  problem.keys["shape"] = shape;
  problem.keys["inner_dims_pos"] = dims;
  problem.keys["inner_tiles"] = tiles;
  if (random() % 2)
    problem.keys["outer_dims_perm"] = shuffled();
}

template <bool Packs>
static Family packingFamily(const char *name) {
  return tiledFamily<describePacking<Packs>, checkPacking>(
      name,
      {{.name = "shape", .kind = Key::SizeList, .required = true},
       {.name = "inner_dims_pos", .kind = Key::AxisList, .required = true},
       {.name = "inner_tiles", .kind = Key::SizeList, .required = true},
       {"outer_dims_perm", Key::AxisList, Shape{}},
       copiedTypeKey(),
       {"dynamic_tiles", Key::Flag, false}},
      {{"shape", Shape{8192, 4096}},
       {"inner_dims_pos", Shape{0, 1}},
       {"inner_tiles", Shape{32, 32}}},
      drawPacking);
}

Family packFamily() { return packingFamily<true>("pack"); }
Family unpackFamily() { return packingFamily<false>("unpack"); }

} // namespace xetune
