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

double Weights::decodingInstructions(ElementType dtype) const {
  // Scaling in f32, and rounding the result.
  double scaling = dtype == ElementType::BF16 ? 3 : 2.5;
  if (format == Int4 || format == Int8)
    return (format == Int4 ? 1.5 : 1.75) + scaling;
  if (format == Mxfp4)
    return dtype == ElementType::F16 ? 4 : 3 + scaling;
  double unpacking = format == F8E4M3 ? 3.5 : 1.75;
  // Keeping a NaN through the rounding to bf16 takes one more.
  if (dtype == ElementType::BF16 && (format == F8E5M2 || !scalesSums()))
    ++scaling;
  return dtype == ElementType::F16 && scalesSums() ? unpacking
                                                   : unpacking + 2 + scaling;
}

void completeWeights(Problem &problem) {
  Weights weights(problem);
  if (weights.hasZeros && weights.format != Weights::Int4 &&
      weights.format != Weights::Int8)
    throw InputError("'zero_points' needs 'weights: int4' or 'weights: int8'",
                     "zero_points");
  auto size = problem.get<int64_t>("group_size");
  if (weights.format == Weights::Mxfp4 && size != 0 && size != kScaleBlock)
    throw InputError(cat("'group_size' is always ", kScaleBlock,
                         " for mxfp4 weights, not ", size),
                     "group_size");
  if (weights.format == Weights::Mxfp4 || size >= problem.get<int64_t>("k"))
    problem.keys.erase("group_size");
  else if (size % kGroupUnit != 0)
    throw InputError(
        cat("'group_size' must be a multiple of ", kGroupUnit,
            ", the depth of one dpas, or 0 for one scale for each column"),
        "group_size");
}

void drawWeights(Problem &problem, std::mt19937_64 &random) {
  auto name = problem.get<std::string>("weights");
  if (name.starts_with("int") || name.starts_with("f8"))
    problem.keys["group_size"] = oneOf({0, 0, 16, 32, 48, 128}, random);
  if (!name.starts_with("int"))
    problem.keys.erase("zero_points");
}

} // namespace xetune
