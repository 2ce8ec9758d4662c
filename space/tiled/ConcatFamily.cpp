// Y is X0, X1, ... one after another along an axis.
#include "space/Error.h"
#include "space/Text.h"
#include "space/tiled/TiledOp.h"

namespace xetune {

/// Each input is an argument of the kernel, and has code of its own.
constexpr size_t kMaxInputs = 64;

static TiledOp describeConcat(const Problem &problem) {
  auto inputs = problem.get<Shapes>("inputs");
  auto axis = size_t(problem.get<int64_t>("axis"));
  ElementType type = typeOf(problem);
  std::vector<Part> parts;
  Shape origin(inputs.front().size());
  for (const Shape &shape : inputs) {
    parts.push_back({{origin, shape},
                     {{cat("X", parts.size()),
                       type,
                       shape,
                       {step::Shift{axis, -origin[axis]}}}}});
    origin[axis] += shape[axis];
  }
  Shape joined = inputs.front();
  joined[axis] = origin[axis];
  TiledOp op({"Y", type, joined}, {});
  op.parts = parts;
  op.axis = axis;
  return op;
}

static void checkInputs(Problem &problem) {
  auto inputs = problem.get<Shapes>("inputs");
  if (inputs.empty() || inputs.size() > kMaxInputs)
    throw InputError(cat("'inputs' must have from 1 to ", kMaxInputs,
                         " shapes, not ", inputs.size()),
                     "inputs");
  const Shape &first = inputs.front();
  int64_t axis = normalAxis(problem.get<int64_t>("axis"), first.size(), "axis");
  problem.keys["axis"] = axis;
  int64_t total = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    Shape wanted = first;
    if (inputs[i].size() == first.size())
      total += wanted[axis] = inputs[i][axis];
    if (inputs[i] != wanted)
      throw InputError(cat("X", i, " is ", join(inputs[i], "x"), " and X0 is ",
                           join(first, "x"),
                           ", but inputs may differ only along axis ", axis),
                       "inputs");
  }
  if (total > kMaxSize)
    throw InputError(cat("the inputs add up to ", total, " along axis ", axis,
                         ", past the limit of ", kMaxSize),
                     "inputs");
}

static void drawInputs(Problem &problem, std::mt19937_64 &random) {
  size_t rank = 1 + random() % 4;
  size_t axis = random() % rank;
  Shapes inputs(1 + random() % 4, edgeCaseShape(rank, random));
  for (Shape &shape : inputs)
    if (random() % 2)
      shape[axis] = edgeCaseShape(rank, random)[axis];
  problem.keys["inputs"] = inputs;
  problem.keys["axis"] = int64_t(axis);
}

Family concatFamily() {
  return tiledFamily<describeConcat, checkInputs>(
      "concat",
      {{.name = "inputs", .kind = Key::ShapeList, .required = true},
       {"axis", Key::Axis},
       copiedTypeKey()},
      {{"inputs", Shapes{{8192, 2048}, {8192, 2048}}}, {"axis", 1}},
      drawInputs);
}

} // namespace xetune
