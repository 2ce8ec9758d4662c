// An operation whose every output element comes from one element of each input.
// A family of this kind gives its index maps and its body, and shares the rest:
// knobs, rules, cost and code.
#pragma once

#include "space/Family.h"
#include "space/IndexMap.h"

namespace xetune {

enum class Body { Copy, Add, Mul, Relu, Gelu, Silu, SiluMul, Rotate };

/// The names of the elementwise bodies, which follow `Copy`, in order.
const Strings &bodyNames();

struct Operand {
  Operand(const std::string &name, ElementType type, std::vector<Size> sizes,
          IndexMap map = {});
  Operand(const std::string &name, ElementType type, const Shape &shape,
          IndexMap map = {});

  explicit Operand(Tensor tensor, IndexMap map = {});

  /// Whether all of a row of the output reads one element.
  bool isRepeatedAlongRows() const;

  Tensor tensor;
  std::vector<Size> sizes;
  /// A position that it takes past the tensor's end reads zero.
  IndexMap map;
};

/// A box of the output, and the inputs that make it.
struct Part {
  Box box;
  std::vector<Operand> inputs;
};

struct TiledOp {
  /// An operation of one part.
  TiledOp(Operand output, std::vector<Operand> inputs, Body body = Body::Copy);

  Operand output;
  std::vector<Part> parts;
  Body body;
  /// The dimension along which the parts follow each other, if there can be
  /// several.
  std::optional<size_t> axis;
  /// The i32 values that an indirect step or a run-time size refers to.
  std::optional<Tensor> table;
  /// Takes the output's elements where its map says, and keeps its others.
  /// `output` then gives only their shape. A negative index skips a row.
  std::optional<Operand> pool;

  size_t rank() const { return output.sizes.size(); }
  ElementType type() const { return output.tensor.type; }
  const Operand &written() const { return pool ? *pool : output; }
  std::vector<Tensor> tensors() const;
  /// A part's inputs, then what is written.
  std::vector<const Operand *> operands(const Part &part) const;
  bool hasRunTimeSizes() const;
};

/// Gives the operands the strides that the problem has for them.
TiledOp withStrides(const Problem &problem, TiledOp op);

/// The row of a pool that row `number` of the output goes to when a kernel is
/// verified, or -1 once all are taken. The rows are spread out, and the first
/// is the pool's last. A sample of a large pool thus knows where to look.
int64_t verifiedRowOf(int64_t number, int64_t rows);

/// The element types that can be copied, as choices of a key.
Key copiedTypeKey();
ElementType typeOf(const Problem &problem);

/// Counts a negative axis from the end. Refuses one past `rank`, blaming `key`.
int64_t normalAxis(int64_t axis, size_t rank, const std::string &key);

/// A small shape whose sizes suit block messages, or are tiny or odd.
Shape edgeCaseShape(size_t rank, std::mt19937_64 &random);

std::unique_ptr<Kernel> bindTiled(TiledOp (*describe)(const Problem &),
                                  const Problem &problem, const Target &target);

/// The family that `Describe` defines. `Check` sees the keys together, before
/// anything is computed from them.
template <TiledOp (*Describe)(const Problem &),
          void (*Check)(Problem &) = nullptr>
Family tiledFamily(const std::string &name, const std::vector<Key> &keys,
                   const Problem::Keys &selfTestKeys,
                   decltype(Family::drawShapes) drawShapes = nullptr) {
  return {.name = name,
          .keys = keys,
          .complete =
              [](Problem &problem) {
                problem.keys.try_emplace("dtype", "f16");
                if constexpr (Check != nullptr)
                  Check(problem);
                for (const Tensor &tensor : Describe(problem).tensors())
                  checkSize(tensor);
              },
          .bind =
              [](const Problem &problem, const Target &target) {
                return bindTiled(Describe, problem, target);
              },
          .drawShapes = drawShapes,
          .selfTestKeys = selfTestKeys};
}

} // namespace xetune
