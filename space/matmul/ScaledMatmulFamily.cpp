// A matmul whose B is quantized. It has matmul's knobs, rules and cost, which
// know a packed operand.
#include "space/matmul/MatmulFamily.h"

namespace xetune {

static void complete(Problem &problem) {
  problem.keys.try_emplace("dtype", "f16");
  completeWeights(problem);
  checkTensors(problem);
}

Family scaledMatmulFamily() {
  std::vector<Key> keys = {
      {.name = "m", .kind = Key::Size, .required = true, .rangeRank = 2},
      {.name = "n", .kind = Key::Size, .required = true},
      {.name = "k", .kind = Key::Size, .required = true},
      {.name = "dtype", .kind = Key::Type, .choices = {"f16", "bf16", "i8"}},
      {.name = "out",
       .kind = Key::Type,
       .implied = "f32",
       .choices = {"f32", "f16", "bf16"}},
      {.name = "transpose_b", .kind = Key::Flag, .implied = false},
      epilogueKey()};
  std::ranges::copy(weightKeys(), std::back_inserter(keys));
  return {.name = "scaled_matmul",
          .keys = keys,
          .complete = complete,
          .bind = bindMatmul,
          .drawShapes = drawWeights,
          .selfTestKeys = {{"m", 4096}, {"n", 4096}, {"k", 4096}}};
}

} // namespace xetune
