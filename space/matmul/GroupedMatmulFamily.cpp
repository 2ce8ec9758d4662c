// A matmul in which each group of A's rows has a B of its own, as the experts
// of a mixture have. Where the groups start is known only at run time.
#include "space/Error.h"
#include "space/Text.h"
#include "space/matmul/MatmulFamily.h"

namespace xetune {

static void complete(Problem &problem) {
  constexpr int64_t kMaxGroups = 1 << 16;
  problem.keys.try_emplace("dtype", "f16");
  if (problem.get<int64_t>("groups") > kMaxGroups)
    throw InputError(cat("'groups' is at most ", kMaxGroups), "groups");
  if (problem.keys.contains("weights") ||
      problem.get<std::string>("dtype") == "i8")
    completeWeights(problem);
  else
    for (const Key &key : weightKeys())
      if (problem.keys.contains(key.name))
        throw InputError(cat("'", key.name, "' needs quantized 'weights'"),
                         key.name);
  checkTensors(problem);
}

static void drawShapes(Problem &problem, std::mt19937_64 &random) {
  problem.keys["groups"] = int64_t(1 + random() % 19);
  if (random() % 3 == 0)
    problem.keys["weights"] = "dense";
  drawWeights(problem, random);
}

Family groupedMatmulFamily() {
  std::vector<Key> keys = scaledMatmulFamily().keys;
  Key &weights = *std::ranges::find(keys, "weights", &Key::name);
  weights.implied = weights.choices.emplace_back("dense");
  keys.insert(keys.begin(),
              {.name = "groups", .kind = Key::Size, .required = true});
  keys.push_back({.name = "accumulate", .kind = Key::Flag, .implied = false});
  return {
      .name = "grouped_matmul",
      .keys = keys,
      .complete = complete,
      .bind = bindMatmul,
      .drawShapes = drawShapes,
      .selfTestKeys = {{"groups", 8}, {"m", 4096}, {"n", 2048}, {"k", 2048}}};
}

} // namespace xetune
