// Rotary position embedding: Y = X cos + rotated(X) sin, in the first
// `rotary_dim` elements of each head.
#include "space/Error.h"
#include "space/Text.h"
#include "space/tiled/TiledOp.h"

namespace xetune {

static int64_t rotaryDim(const Problem &problem) {
  return problem.get("rotary_dim", problem.get<int64_t>("head_dim"));
}

static TiledOp describeRope(const Problem &problem) {
  ElementType type = typeOf(problem);
  Extents shape = {problem.extent("tokens"), problem.extent("heads"),
                   problem.extent("head_dim")};
  int64_t rotary = rotaryDim(problem);
  Tensor x = Tensor::of("X", type, shape);
  step::Swap partner{.dim = 2,
                     .distance =
                         problem.get<bool>("interleaved") ? 1 : rotary / 2,
                     .extent = rotary};
  auto positions = problem.get<int64_t>("positions");
  IndexMap toAngles = {step::Pick{{0, 2}}};
  if (positions)
    toAngles.emplace_back(step::Indirect{0, positions});
  auto table = [&](const char *name) {
    return Operand(
        Tensor::of(name, type, {problem.extent("positions", shape[0]), rotary}),
        toAngles);
  };
  TiledOp op(Operand(Tensor::of("Y", type, shape)),
             {Operand(x), Operand(x, {partner}), table("cos"), table("sin")},
             Body::Rotate);
  if (positions)
    op.table = Tensor::of("positions", ElementType::I32, {shape[0]});
  return op;
}

static void checkRotaryDim(Problem &problem) {
  const char *key =
      problem.keys.contains("rotary_dim") ? "rotary_dim" : "head_dim";
  if (rotaryDim(problem) % 2 != 0)
    throw InputError(
        cat("'", key, "' must be even, since elements are rotated in pairs"),
        key);
  if (rotaryDim(problem) > problem.get<int64_t>("head_dim"))
    throw InputError("'rotary_dim' is at most 'head_dim'", key);
}

static void drawShapes(Problem &problem, std::mt19937_64 &random) {
  int64_t size = oneOf({2, 7, 12, 64, 80, 96, 128}, random);
  problem.keys["head_dim"] = size;
  problem.keys["rotary_dim"] =
      2 * std::max<int64_t>(1, size / oneOf({2, 2, 4, 8}, random));
  problem.keys["tokens"] = oneOf({1, 3, 16, 37}, random);
  problem.keys["heads"] = oneOf({1, 2, 5, 8}, random);
  problem.keys["positions"] = oneOf({0, 0, 0, 1, 20, 300}, random);
}

Family ropeFamily() {
  return tiledFamily<describeRope, checkRotaryDim>(
      "rope",
      {{.name = "tokens", .kind = Key::Size, .required = true, .rangeRank = 1},
       {.name = "heads", .kind = Key::Size, .implied = int64_t{1}},
       {.name = "head_dim", .kind = Key::Size, .required = true},
       {.name = "dtype", .kind = Key::Type, .choices = {"f16", "bf16", "f32"}},
       {.name = "rotary_dim", .kind = Key::Size, .sameAs = "head_dim"},
       {.name = "interleaved", .kind = Key::Flag, .implied = false},
       {.name = "positions", .kind = Key::Count, .implied = int64_t{0}}},
      {{"tokens", 8192}, {"heads", 32}, {"head_dim", 128}}, drawShapes);
}

} // namespace xetune
