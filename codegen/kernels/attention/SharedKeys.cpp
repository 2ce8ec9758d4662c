#include "codegen/kernels/attention/SharedKeys.h"

namespace xetune {

using enum AttentionTiling::Knob;

/// What a lane holds of an operand. It lies together in SLM, so that one
/// message moves the operand.
constexpr int64_t kLaneWords = 8;

static Scattering wordsOf(int64_t columns) {
  return {.shape = {columns, kLaneWords},
          .layout = {{.instData = {kLanes, kLaneWords},
                      .laneLayout = {kLanes, 1},
                      .laneData = {1, kLaneWords}},
                     "shared"},
          .contiguity = kLaneWords};
}

SharedKeys::SharedKeys(const AttentionOperands &operands, const Point &p,
                       mlir::Value buffer, const Index &first)
    : operands(operands), buffer(buffer), first(first), plan(attention, p) {
  int64_t step = operands.keysPerDpas;
  int64_t depth = operands.dpas.depth;
  // No page follows the last key's, so its keys stand for those after them.
  auto rowsOf = [&](const char *name, const Index &key, bool exactly) {
    Index last = (operands.length - 1) / step * step;
    return operands.keysOf(
        name, attention.pageSize ? minimum(first + key, last) : first + key,
        exactly);
  };
  // The others may still be reading the keys before.
  mlir::gpu::BarrierOp::create(w.b);
  forOwnPieces(
      {plan.keys, attention.depth}, plan.ofK,
      [&](const Index &key, const Index &left) {
        Tile stored =
            operands.loadKeys(rowsOf("K", key, false), left, plan.ofK[1], step);
        for (int64_t top = 0; top < plan.ofK[1]; top += depth)
          store(operands.toOperand(stored, top, depth, attention.dtype), key,
                left + top);
      });
  forOwnPieces(
      {plan.keys, attention.width}, plan.ofV,
      [&](const Index &key, const Index &left) {
        Tile stored = operands.loadValues(rowsOf("V", key, true), left,
                                          plan.ofV, plan.ofV);
        for (int64_t top = 0; top < plan.ofV[0]; top += step)
          store(operands.toOperand(stored, top, step, attention.weightType()),
                key + top, left + attention.depth);
      });
  mlir::gpu::BarrierOp::create(w.b);
}

// A subgroup's pieces have the same keys where they can, and so the same page.
void SharedKeys::forOwnPieces(const Shape &whole, const Shape &piece,
                              const Mover &move) const {
  int64_t down = whole[0] / piece[0];
  int64_t across = whole[1] / piece[1];
  Index own = narrow(w.subgroupId());
  own.most = operands.subgroups - 1;
  for (int64_t done = 0; done < down * across; done += operands.subgroups) {
    // After the first round, the subgroups that are left over repeat a piece.
    // Intel's compiler would copy the loads between two such branches, and set
    // the row of only one copy.
    int64_t left = down * across - done;
    bool repeats = done > 0 && left < operands.subgroups;
    Index number = (repeats ? minimum(own, left - 1) : own) + done % down;
    w.when(repeats ? Condition() : own < left, [&] {
      move(number % down * piece[0], (number / down + done / down) * piece[1]);
    });
  }
}

Index SharedKeys::offsetsOf(const Index &key, const Index &left,
                            const Shape &words) const {
  return narrow(key) * ((attention.depth + attention.width) * kLaneWords /
                        operands.keysPerDpas) +
         (left + narrow(w.coordinates(words, 0))) * kLaneWords +
         narrow(w.coordinates(words, 1));
}

void SharedKeys::store(const Tile &operand, const Index &key,
                       const Index &left) const {
  Scattering how = wordsOf(operand.shape()[1]);
  scatter(w, bitcast(transpose(operand), ElementType::I32), buffer,
          offsetsOf(key, left, how.shape), {}, how);
}

Tile SharedKeys::load(const Index &key, int64_t left, int64_t columns,
                      ElementType type) const {
  Scattering how = wordsOf(columns);
  // The remainder changes nothing, but Intel's compiler puts a constant offset
  // into the message only if it knows that the rest is not negative.
  Index within = (narrow(key - key.constant) - narrow(first)) %
                     int64_t(llvm::PowerOf2Ceil(plan.keys)) +
                 key.constant;
  Tile words = gather(w, buffer, ElementType::I32,
                      offsetsOf(within, left, how.shape), how);
  return transpose(bitcast(let("shared_words", words), type));
}

Tile SharedKeys::keys(const Index &key, int64_t left) const {
  return load(key, left, operands.keysPerDpas, attention.dtype);
}

Tile SharedKeys::values(const Index &key, int64_t left, int64_t columns) const {
  return load(key, attention.depth + left, columns, attention.weightType());
}

} // namespace xetune
