// Writes XeGPU kernels as text, in terms of tiles and their layouts. Text keeps
// MLIR's headers out of the families, and is what the binary cache is keyed by.
#pragma once

#include "codegen/Candidate.h"
#include "codegen/kernels/Index.h"
#include "space/Layout.h"
#include "space/Text.h"

#include <functional>
#include <set>

namespace xetune {

/// A layout, and the attribute alias that the kernel calls it by.
struct NamedLayout : Layout {
  std::string name;
};

/// A workgroup's tile, in registers. At lane level it is one lane's vector, or
/// with no shape a scalar, and has no layout. Above that level, a tile without
/// a layout leaves it to the compiler.
struct Tile {
  std::string name;
  ElementType type;
  Shape shape;
  NamedLayout layout;
};

struct Loop {
  /// What the kernel calls the counter.
  std::string name;
  Index from, to;
  int64_t step = 1;
};

class KernelWriter {
public:
  /// At `Subgroup` level the writer spreads the tiles itself, for layouts that
  /// are sound but that MLIR 22's verifier refuses. At `Lane` level nothing
  /// carries a layout.
  using Level = KernelLevel;

  KernelWriter(std::string name, std::vector<Tensor> arguments,
               const std::array<Extent, 3> &grid, int64_t subgroups,
               Level level = Level::Workgroup);

  /// Puts kernels into one module.
  static KernelSource finish(const std::vector<const KernelWriter *> &kernels,
                             const Target &target, int64_t grf);

  /// The kernel takes each range that it reads as an i32, after its tensors.
  Index sizeOf(const Extent &extent);
  Index workgroupId(int axis);
  Index subgroupId();
  Index laneId();
  /// Where the subgroup's first `sg_data` tile lies in a tile of `shape`.
  Position subgroupOffsets(const Shape &shape, const Layout &layout);
  /// An i64 that points `elements` into a tensor.
  std::string address(const Tensor &tensor, const Index &elements = 0);

  // `let` names a value for the kernel's reader, unless it has a name. It also
  // computes an index or a condition here rather than at its first use.
  Index let(std::string_view name, const Index &index);
  Condition let(std::string_view name, const Condition &condition);
  Tile let(std::string_view name, const Tile &tile);

  using Tiles = std::vector<Tile>;
  using LoopBody = std::function<Tiles(const Index &, const Tiles &)>;
  /// The carried values take the names of those that `body` returns.
  Tiles loop(const Loop &loop, const Tiles &carried, const LoopBody &body);
  /// At lane level, a loop that runs while `test` holds of the carried values.
  Tiles repeat(const Tiles &carried,
               const std::function<Condition(const Tiles &)> &test,
               const std::function<Tiles(const Tiles &)> &body);
  /// At lane level, what `body` gives if the condition holds, or else
  /// `otherwise`.
  Tiles either(const Condition &condition, const std::function<Tiles()> &body,
               const Tiles &otherwise);
  void when(const Condition &condition, const std::function<void()> &body);

  // Operations on tiles. Among the operands of `apply`, `compare` and `select`,
  // a scalar stands for a vector of copies.

  Tile splat(double value, ElementType type, const Shape &shape = {},
             const NamedLayout &layout = {});
  Tile splatLike(double value, const Tile &like);
  /// An elementwise operation whose operands and result have one type.
  Tile apply(std::string_view op, Tiles operands);
  Tile sum(const Tile &a, const Tile &b);
  /// `op` is a comparison with its predicate, such as "arith.cmpf olt".
  Condition compare(std::string_view op, const Tile &a, const Tile &b);
  Tile select(const Condition &condition, const Tile &a, const Tile &b);
  /// A conversion such as "arith.extui" or "vector.bitcast".
  Tile cast(std::string_view op, const Tile &from, ElementType type,
            const Shape &shape);
  /// An operation such as "vector.broadcast", which changes shape and layout.
  Tile rearrange(std::string_view op, const Tile &from, const Shape &shape,
                 const NamedLayout &layout, std::string_view operands = {});
  Tile convert(const Tile &tile, ElementType type);
  Tile relayout(const Tile &tile, const NamedLayout &layout);
  Tile dpas(const Tile &a, const Tile &b, const Tile &accumulator);

  // What the operations above are made of, for those that a family adds. Those
  // that write an operation return its result.

  /// Writes an operation without a result.
  void line(const std::string &operation);
  /// Writes an operation that must run each time, such as a load.
  std::string define(const std::string &operation, std::string_view name = {});
  /// Writes a pure operation, unless the same one is already in scope.
  std::string compute(const std::string &operation, std::string_view name = {});
  /// Writes a pure operation whose text ends in its result's type, which is
  /// that of `like`, and is added here.
  Tile computeLike(Tile like, const std::string &operation);
  /// Writes `arith.constant` once, at the top of the kernel.
  std::string constant(const std::string &literalAndType,
                       std::string_view name);
  std::string valueOf(const Index &index, const std::string &type = "index");
  std::string valueOf(const Condition &condition);
  /// Declares an attribute alias.
  std::string alias(std::string_view name, std::string_view attribute);
  std::string alias(const NamedLayout &layout);
  /// The attributes that give each cache a policy, such as "cached". Upstream
  /// lowers a missing hint to "uncached".
  std::string cacheHints(std::string_view policy);
  /// As in "8x16xf16": the part of `tile` that one value holds at this level.
  std::string shapedType(const Tile &tile) const;
  std::string typeOf(const Tile &tile) const;
  static std::string namesOf(const Tiles &tiles);

  const Level level;

private:
  std::string valueOf(const IndexExpr &expr);
  std::string freshValue(std::string_view name = {});
  void suggestName(const std::string &value, std::string_view name);
  void region(const std::string &opening, const std::function<void()> &body,
              const std::string &closing = "");
  /// The attributes that give an operation's results their layouts.
  std::string resultLayouts(const Tiles &results);
  /// New values with the same types and names.
  Tiles freshLike(Tiles tiles);
  std::string typesOf(const Tiles &tiles) const;
  const Shape &heldShape(const Tile &tile) const;
  Tiles broadcast(Tiles operands);
  std::string function() const;

  Launch launch;
  std::vector<Tensor> arguments;
  std::set<std::string> sizes, aliases;
  /// Values are numbered in these, and get their names in `function`.
  std::string constants, body;
  std::map<std::string, std::string> names;
  /// For the kernel and each open region, the results of its pure operations.
  std::vector<std::map<std::string, std::string>> scopes{1};
};

} // namespace xetune
