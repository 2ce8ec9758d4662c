// Y = op(X), or op(X, Z), element by element.
#include "space/tiled/TiledOp.h"

#include <algorithm>

namespace xetune {

static TiledOp describeElementwise(const Problem &problem) {
  Extents shape = problem.extents("shape");
  auto named = std::ranges::find(bodyNames(), problem.get<std::string>("op"));
  auto body = Body(1 + named - bodyNames().begin());
  ElementType type = typeOf(problem);
  auto operand = [&](const char *name) {
    return Operand(Tensor::of(name, type, shape));
  };
  std::vector<Operand> inputs = {operand("X")};
  if (body == Body::Add || body == Body::Mul)
    inputs.push_back(operand("Z"));
  return {operand("Y"), inputs, body};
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
       {.name = "shape",
        .kind = Key::SizeList,
        .required = true,
        .rangeRank = 1},
       {.name = "dtype", .kind = Key::Type, .choices = {"f16", "bf16", "f32"}}},
      {{"op", "add"}, {"shape", Shape{8192, 4096}}}, drawShape);
}

} // namespace xetune
