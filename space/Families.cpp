// The list of the families. docs/adding-a-family.md says how to add one.
#include "space/Pools.h"
#include "space/Strides.h"

namespace xetune {

Family attentionFamily();
Family customFamily();
Family convolutionFamily();
Family groupedMatmulFamily();
Family matmulFamily();
Family scaledMatmulFamily();
Family layernormFamily();
Family quantizeFamily();
Family rmsnormFamily();
Family softmaxFamily();
Family concatFamily();
Family elementwiseFamily();
Family gatherFamily();
Family packFamily();
Family ropeFamily();
Family scatterFamily();
Family unpackFamily();

static std::vector<Family> withCommonKeys(std::vector<Family> families) {
  for (Family &family : families)
    family.keys.push_back({.name = kStridesKey, .kind = Key::Free});
  return families;
}

const std::vector<Family> &allFamilies() {
  static const std::vector<Family> families = withCommonKeys({
      attentionFamily(),
      customFamily(),
      convolutionFamily(),
      groupedMatmulFamily(),
      matmulFamily(),
      scaledMatmulFamily(),
      layernormFamily(),
      rmsnormFamily(),
      softmaxFamily(),
      concatFamily(),
      elementwiseFamily(),
      gatherFamily(),
      packFamily(),
      ropeFamily(),
      unpackFamily(),
      scatterFamily(),
      quantizeFamily(),
  });
  return families;
}

std::string poolKeyOf(const Problem &problem) {
  static const std::map<std::string, std::string> keys = {
      {"attention", "pages"}, {"scatter", "rows"}};
  auto found = keys.find(problem.kernel);
  return found == keys.end() ? "" : found->second;
}

} // namespace xetune
