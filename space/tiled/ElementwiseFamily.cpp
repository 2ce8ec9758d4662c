// Y = op(X), or op(X, Z), element by element.
#include "space/tiled/TiledOp.h"

#include <algorithm>

namespace xetune {

static TiledOp describeElementwise(const Problem &problem) {
  auto shape = problem.get<Shape>("shape");
  auto named = std::ranges::find(bodyNames(), problem.get<std::string>("op"));
  auto body = Body(1 + named - bodyNames().begin());
  ElementType type = typeOf(problem);
  std::vector<Operand> inputs = {{"X", type, shape}};
  if (body == Body::Add || body == Body::Mul)
    inputs.emplace_back("Z", type, shape);
  return {{"Y", type, shape}, inputs, body};
}

static void drawShape(Problem &problem, std::mt19937_64 &random) {
  problem.keys["shape"] = edgeCaseShape(1 + random() % 5, random);
}

Family elementwiseFamily() {
  return tiledFamily<describeElementwise>(
      "elementwise",
      {{.name = "op",
        .kind = Key::Word,
        .required = true,
        .choices = bodyNames()},
       {.name = "shape", .kind = Key::SizeList, .required = true},
       {.name = "dtype", .kind = Key::Type, .choices = {"f16", "bf16", "f32"}}},
      {{"op", "add"}, {"shape", Shape{8192, 4096}}}, drawShape);
}

} // namespace xetune
