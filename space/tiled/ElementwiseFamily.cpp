// Y = op(X), or op(X, Z), element by element.
#include "space/Error.h"
#include "space/tiled/TiledOp.h"

#include <algorithm>
#include <set>

namespace xetune {

static Body bodyOf(const Problem &problem) {
  return Body(1 +
              std::ranges::find(bodyNames(), problem.get<std::string>("op")) -
              bodyNames().begin());
}

static bool isBinary(Body body) {
  return body == Body::Add || body == Body::Mul || body == Body::SiluMul;
}

static TiledOp describeElementwise(const Problem &problem) {
  Extents shape = problem.extents("shape");
  ElementType type = typeOf(problem);
  Operand output(Tensor::of("Y", type, shape));
  std::vector<Operand> inputs = {Operand(Tensor::of("X", type, shape))};
  IndexMap map;
  for (int64_t axis : problem.get<Shape>("broadcast")) {
    shape[axis] = 1;
    map.emplace_back(step::Repeat{size_t(axis)});
  }
  if (isBinary(bodyOf(problem)))
    inputs.emplace_back(Tensor::of("Z", type, shape), map);
  return {output, inputs, bodyOf(problem)};
}

static void checkBroadcast(Problem &problem) {
  Extents shape = problem.extents("shape");
  std::set<int64_t> axes;
  for (int64_t axis : problem.get<Shape>("broadcast")) {
    if (!isBinary(bodyOf(problem)))
      throw InputError(
          "'broadcast' needs an op with two operands: add, mul or silu_mul",
          "broadcast");
    if (axis = normalAxis(axis, shape.size(), "broadcast"); !shape[axis].is(1))
      axes.insert(axis);
  }
  problem.keys.erase("broadcast");
  if (!axes.empty())
    problem.keys["broadcast"] = Shape(axes.begin(), axes.end());
}

static void drawShape(Problem &problem, std::mt19937_64 &random) {
  auto rank = int64_t(1 + random() % 5);
  problem.keys["shape"] = edgeCaseShape(rank, random);
  Shape axes;
  while (isBinary(bodyOf(problem)) && std::ssize(axes) < rank && random() % 2)
    axes.push_back(int64_t(random() % rank));
  problem.keys["broadcast"] = axes;
}

Family elementwiseFamily() {
  return tiledFamily<describeElementwise, checkBroadcast>(
      "elementwise",
      {{.name = "op",
        .kind = Key::Word,
        .required = true,
        .choices = bodyNames()},
       {.name = "shape",
        .kind = Key::SizeList,
        .required = true,
        .rangeRank = 1},
       {.name = "dtype", .kind = Key::Type, .choices = {"f16", "bf16", "f32"}},
       {.name = "broadcast", .kind = Key::AxisList, .implied = Shape{}}},
      {{"op", "add"}, {"shape", Shape{8192, 4096}}}, drawShape);
}

} // namespace xetune
