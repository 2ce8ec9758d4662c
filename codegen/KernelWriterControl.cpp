// The writer's loops and branches.
#include "codegen/KernelWriter.h"

namespace xetune {

KernelWriter::Values KernelWriter::carry(
    const Index &from, const Index &to, int64_t step, const Values &carried,
    const std::function<Values(const Index &, const Values &)> &writeBody,
    const Words &attributes) {
  // The GPU has no 64-bit adder, and block coordinates have 32 bits anyway.
  Words bounds;
  for (const Index &bound : {from, to, Index(step)})
    bounds.push_back(
        define(cat("arith.index_cast ", valueOf(bound), " : index to i32")));
  std::string counter = freshName();
  Values inside = carried;
  Values results = carried;
  Words initializers;
  Words types;
  for (size_t i = 0; i < carried.size(); ++i) {
    inside[i].name = freshName();
    results[i].name = freshName();
    initializers.push_back(cat(inside[i].name, " = ", carried[i].name));
    types.push_back(carried[i].type);
  }
  std::string opening = cat("scf.for ", counter, " = ", bounds[0], " to ",
                            bounds[1], " step ", bounds[2]);
  if (!carried.empty())
    opening = cat(namesOf(results), " = ", opening, " iter_args(",
                  join(initializers), ") -> (", join(types), ")");
  region(
      opening + " : i32",
      [&] {
        Index at(define(cat("arith.index_cast ", counter, " : i32 to index")));
        Values next = writeBody(at, inside);
        if (!next.empty())
          line(cat("scf.yield ", namesOf(next), " : ", join(types)));
      },
      attributes.empty() ? "" : cat("{", join(attributes), "}"));
  return results;
}

std::vector<Tile> KernelWriter::loop(const Index &from, const Index &to,
                                     int64_t step,
                                     const std::vector<Tile> &carried,
                                     const LoopBody &writeBody) {
  auto asValues = [&](const std::vector<Tile> &tiles) {
    Values values;
    for (const Tile &tile : tiles)
      values.push_back({tile.name, vectorType(tile)});
    return values;
  };
  auto asTiles = [&](const Values &values) {
    std::vector<Tile> tiles = carried;
    for (size_t i = 0; i < tiles.size(); ++i)
      tiles[i].name = values[i].name;
    return tiles;
  };
  Words resultLayouts;
  if (level != Level::Lane)
    for (const Tile &tile : carried)
      resultLayouts.push_back(cat("layout_result_", resultLayouts.size(), " = ",
                                  alias(tile.layout)));
  return asTiles(carry(
      from, to, step, asValues(carried),
      [&](const Index &at, const Values &inside) {
        return asValues(writeBody(at, asTiles(inside)));
      },
      resultLayouts));
}

void KernelWriter::repeat(const Index &from, const Index &to, int64_t step,
                          const std::function<void(const Index &)> &writeBody) {
  carry(from, to, step, {}, [&](const Index &at, const Values &) {
    writeBody(at);
    return Values();
  });
}

void KernelWriter::when(const std::string &condition,
                        const std::function<void()> &writeBody) {
  region("scf.if " + condition, writeBody);
}

} // namespace xetune
