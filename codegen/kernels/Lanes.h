// Operations on one lane's values, for a writer at lane level. MLIR 22 cannot
// bring these down from workgroup level: masks, reductions of blocked tiles or
// across subgroups, tiles of one row, and a reshape around a broadcast.
// tests/codegen/compiler/workgroup-gaps.mlir watches for those gaps to close.
#pragma once

#include "codegen/kernels/KernelWriter.h"

namespace xetune::lanes {

/// The elements of a vector; a scalar has one.
inline int64_t count(const Tile &value) { return product(value.shape); }

/// An f32 constant.
Tile scalar(KernelWriter &w, double value);
/// A constant vector of i32.
Tile integers(KernelWriter &w, const Shape &values);
Tile toI32(KernelWriter &w, const Index &index);
Index toIndex(const Tile &i32);
/// An element of a tensor of i32.
Index loadIndex(KernelWriter &w, const Tensor &table, const Index &position);
/// An integer operation with a constant.
Tile withBits(KernelWriter &w, std::string_view op, const Tile &value,
              int64_t bits);
/// Rounds f32 values. A full conversion to bf16 takes ten instructions; this
/// one takes three, and rounds ties away from zero. Any NaN stays one. A caller
/// that needs this of only the first `keptNans` values saves an instruction for
/// each of the others.
Tile roundQuickly(KernelWriter &w, const Tile &values, ElementType type,
                  int64_t keptNans = INT64_MAX);

Tile element(KernelWriter &w, const Tile &vector, int64_t index);
Tile slice(KernelWriter &w, const Tile &vector, int64_t first, int64_t size);
Tile vectorOf(KernelWriter &w, const std::vector<Tile> &scalars);

/// A way to combine f32 values, with MLIR's names for it and ours for its
/// result.
struct Reduction {
  const char *op, *kind, *name;
  double neutral;
};
constexpr Reduction kSum = {
    .op = "arith.addf", .kind = "add", .name = "sum", .neutral = 0};
/// It skips NaN, and is never below the least finite value. So `x - max` is NaN
/// only where x is NaN or plus infinity.
constexpr Reduction kMax = {.op = "arith.maxnumf",
                            .kind = "maxnumf",
                            .name = "max",
                            .neutral = -0x1.fffffep127};

/// Combines values of one type element by element, as a balanced tree.
Tile combine(KernelWriter &w, const Reduction &how, std::vector<Tile> values);
/// Combines every element of every value into a scalar.
Tile withinLane(KernelWriter &w, const Reduction &how,
                const std::vector<Tile> &values);
/// Combines each element over the 16 lanes, all of which get the result.
Tile acrossLanes(KernelWriter &w, const Reduction &how, const Tile &value);

/// 2 to the power of `(x - max) * factor`. A fused `x * factor - max * factor`
/// would save an instruction, but for large values its rounding error alone
/// overflows the exponential.
Tile shiftedExp2(KernelWriter &w, const Tile &x, const Tile &max,
                 double factor);

/// Reads `size` neighbouring elements, `offset` elements past the i64
/// `address`. One element is a scalar.
Tile loadChunk(KernelWriter &w, const std::string &address, ElementType type,
               const Index &offset, int64_t size);
void storeChunk(KernelWriter &w, const Tile &value, const std::string &address,
                const Index &offset, const Condition &mask);

} // namespace xetune::lanes
