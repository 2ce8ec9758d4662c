// A matmul whose B is MXFP4. It has matmul's knobs, rules and cost, which know
// a packed operand.
#include "space/matmul/MatmulFamily.h"

namespace xetune {

static void complete(Problem &problem) {
  problem.keys.try_emplace("dtype", "f16");
  for (const Tensor &tensor : Matmul(problem).tensors())
    checkSize(tensor);
}

Family scaledMatmulFamily() {
  return {"scaled_matmul",
          {{.name = "m", .kind = Key::Size, .required = true},
           {.name = "n", .kind = Key::Size, .required = true},
           {.name = "k", .kind = Key::Size, .required = true},
           {.name = "dtype", .kind = Key::Type, .choices = {"f16", "bf16"}},
           {"out", Key::Type, "f32", false, {"f32", "f16", "bf16"}}},
          complete,
          bindMatmul};
}

} // namespace xetune
