// Writes XeGPU kernels as text, in terms of tiles and their layouts. Text keeps
// MLIR's headers out of the families, and is what the binary cache is keyed by.
#pragma once

#include "codegen/Candidate.h"
#include "space/Layout.h"
#include "space/Text.h"

#include <functional>

namespace xetune {

/// A scalar of MLIR's `index` type: a constant, or the name of a value.
struct Index {
  Index(int64_t constant) : constant(constant) {}
  explicit Index(std::string name) : name(std::move(name)) {}
  int64_t constant = 0;
  std::string name;
};

/// A matrix inside a tensor. Strides are in elements, and need not suit block
/// I/O: the lowering picks the message, or a gather.
struct Matrix {
  std::string address;
  ElementType type;
  Shape shape, strides;

  Matrix transposed() const {
    return {address, type, {shape[1], shape[0]}, {strides[1], strides[0]}};
  }
};

/// A workgroup's tile, in registers. At lane level it is one lane's vector, or
/// with no shape a scalar, and has no layout.
struct Tile {
  std::string name;
  ElementType type;
  Shape shape;
  Layout layout;
};

/// Any other value, with its type as MLIR spells it.
struct Typed {
  std::string name, type;
};

template <typename T>
std::string namesOf(const std::vector<T> &values) {
  Words names;
  for (const T &value : values)
    names.push_back(value.name);
  return join(names);
}

std::string memrefType(const Tensor &tensor);

/// Refuses a layout in which two subgroups would store the same element.
void checkNotReplicated(const Shape &shape, const Layout &layout);

/// The attributes of a load and of a store. Upstream lowers a missing hint to
/// "uncached".
constexpr std::string_view kCached = "l1_hint = #xegpu.cache_hint<cached>, "
                                     "l2_hint = #xegpu.cache_hint<cached>, "
                                     "l3_hint = #xegpu.cache_hint<cached>";
constexpr std::string_view kWriteBack =
    "l1_hint = #xegpu.cache_hint<write_back>, "
    "l2_hint = #xegpu.cache_hint<write_back>, "
    "l3_hint = #xegpu.cache_hint<write_back>";

class KernelWriter {
public:
  /// At `Subgroup` level the writer spreads the tiles itself, for layouts that
  /// are sound but that MLIR 22's verifier refuses. At `Lane` level nothing
  /// carries a layout, and codegen/lanes has the operations on memory.
  enum class Level { Workgroup, Subgroup, Lane };

  KernelWriter(std::string name, std::vector<Tensor> arguments, Dim3 grid,
               int64_t subgroups, Level level = Level::Workgroup);

  Index workgroupId(int axis);
  Index add(const Index &a, const Index &b);
  Index mul(const Index &a, const Index &b);
  /// Any other binary operation of the arith dialect, such as "divui".
  Index arith(std::string_view op, const Index &a, const Index &b);

  /// The name of an i1. `predicate` is one of arith.cmpi's, such as "ult".
  std::string compare(std::string_view predicate, const Index &a,
                      const Index &b);

  /// The name of an i64 that points `elements` into a tensor.
  std::string address(const Tensor &tensor, const Index &elements = 0);
  /// The last two dimensions of the `index`-th matrix of a tensor.
  Matrix matrix(const Tensor &tensor, const Index &index = 0);

  /// Elements outside the matrix read as zero, and are not stored.
  Tile load(const Matrix &from, const Shape &shape, const Layout &layout,
            const Index &row, const Index &column);
  void store(const Tile &tile, const Matrix &to, const Index &row,
             const Index &column);
  void prefetch(const Matrix &from, const Shape &shape, const Layout &layout,
                const Index &row, const Index &column);

  Tile splat(double value, ElementType type, const Shape &shape,
             const Layout &layout);
  Tile splatLike(double value, const Tile &like);
  Tile relayout(const Tile &tile, const Layout &layout);
  Tile convert(const Tile &tile, ElementType type);
  Tile dpas(const Tile &a, const Tile &b, const Tile &accumulator);
  /// An elementwise operation whose operands and result have one type.
  Tile apply(std::string_view op, const std::vector<Tile> &operands);
  Tile sum(const Tile &a, const Tile &b);

  using LoopBody = std::function<std::vector<Tile>(const Index &,
                                                   const std::vector<Tile> &)>;
  std::vector<Tile> loop(const Index &from, const Index &to, int64_t step,
                         const std::vector<Tile> &carried,
                         const LoopBody &body);

  /// A loop that carries nothing.
  void repeat(const Index &from, const Index &to, int64_t step,
              const std::function<void(const Index &)> &body);
  /// Runs `body` where the i1 `condition` holds.
  void when(const std::string &condition, const std::function<void()> &body);

  /// Puts kernels into one module.
  static KernelSource finish(const std::vector<const KernelWriter *> &kernels,
                             const Target &target, int64_t grf);

  // What the operations above are made of, for those that a family adds.

  void line(const std::string &text);
  std::string freshName();
  /// Writes an operation with one result, and returns that result's name.
  std::string define(const std::string &operation);
  /// Writes `opening {`, the indented body, and `}` with `closing` after it.
  void region(const std::string &opening, const std::function<void()> &body,
              const std::string &closing = "");
  /// Adds an operation to the module, beside the kernel.
  void declare(const std::string &operation);
  using Values = std::vector<Typed>;
  Values carry(const Index &from, const Index &to, int64_t step,
               const Values &carried,
               const std::function<Values(const Index &, const Values &)> &body,
               const Words &attributes = {});
  std::string valueOf(const Index &index);
  std::string alias(const Layout &layout);
  std::string resultLayout(const Layout &layout);
  std::string elements(ElementType type, const Shape &shape,
                       const Layout &layout) const;
  std::string vectorType(const Tile &tile) const;
  std::string descriptor(const Matrix &matrix, const std::string &type);
  /// Returns the descriptor and its type.
  std::pair<std::string, std::string>
  describe(const Matrix &matrix, const Shape &shape, const Layout &layout);
  /// Where the subgroup's first `sg_data` tile lies in a tile of `shape`.
  std::array<Index, 2> subgroupStart(const Shape &shape, const Layout &layout,
                                     const Index &row = 0,
                                     const Index &column = 0);
  /// `prefix` and the layout's alias, or nothing at lane level.
  std::string mention(std::string_view prefix, const Layout &layout);
  /// The offsets of each access that it takes to cover a tile.
  Words offsets(const Shape &shape, const Layout &layout, const Index &row,
                const Index &column);

private:
  Launch launch;
  std::vector<Tensor> arguments;
  Level level;
  Words layouts;
  std::string declarations, body;
  size_t depth = 2;
  int nextValue = 0;
};

} // namespace xetune
