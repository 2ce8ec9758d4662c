#include "space/matmul/Weights.h"

#include "space/Error.h"
#include "space/Text.h"

namespace xetune {

std::vector<Key> weightKeys() {
  return {{.name = "weights",
           .kind = Key::Word,
           .implied = "mxfp4",
           // In the order of `Weights::Format`.
           .choices = {"mxfp4", "int4", "int8", "f8e4m3", "f8e5m2"}},
          {.name = "group_size", .kind = Key::Count, .implied = int64_t{0}},
          {.name = "zero_points", .kind = Key::Flag, .implied = false}};
}

static Weights::Format formatOf(const Problem &problem) {
  static const Strings names = weightKeys().front().choices;
  return Weights::Format(
      std::ranges::find(names, problem.get("weights", names[0])) -
      names.begin());
}

Weights::Weights(const Problem &problem)
    : format(formatOf(problem)),
      groupSize(format == Mxfp4 ? kScaleBlock
                                : problem.get<int64_t>("group_size")),
      hasZeros(problem.get<bool>("zero_points")) {}

ElementType Weights::type() const {
  constexpr std::array kTypes = {ElementType::F4E2M1, ElementType::I32,
                                 ElementType::I8, ElementType::F8E4M3,
                                 ElementType::F8E5M2};
  return kTypes[format];
}

void completeWeights(Problem &problem) {
  Weights weights(problem);
  bool hasIntegerA = problem.get<std::string>("dtype") == "i8";
  if (hasIntegerA && !isInteger(weights.type()))
    throw InputError("'dtype: i8' needs 'weights: int4' or 'weights: int8'",
                     "dtype");
  if (weights.hasZeros && !isInteger(weights.type()))
    throw InputError("'zero_points' needs 'weights: int4' or 'weights: int8'",
                     "zero_points");
  auto size = problem.get<int64_t>("group_size");
  if (weights.format == Weights::Mxfp4 && size != 0 && size != kScaleBlock)
    throw InputError(cat("'group_size' is always ", kScaleBlock,
                         " for mxfp4 weights, not ", size),
                     "group_size");
  int64_t unit = hasIntegerA ? 2 * kGroupUnit : kGroupUnit;
  if (weights.format == Weights::Mxfp4 || size >= problem.get<int64_t>("k"))
    problem.keys.erase("group_size");
  else if (size % unit != 0)
    throw InputError(
        cat("'group_size' must be a multiple of ", unit,
            ", the depth of one dpas, or 0 for one scale for each column"),
        "group_size");
}

void drawWeights(Problem &problem, std::mt19937_64 &random) {
  bool hasIntegerA = problem.get<std::string>("dtype") == "i8";
  if (hasIntegerA)
    problem.keys["weights"] = random() % 3 ? "int4" : "int8";
  auto name = problem.get<std::string>("weights");
  if (name.starts_with("int") || name.starts_with("f8"))
    problem.keys["group_size"] =
        oneOf({0, 0, 1, 2, 3, 4, 8}, random) * (hasIntegerA ? 32 : 16);
  if (!name.starts_with("int"))
    problem.keys.erase("zero_points");
}

} // namespace xetune
