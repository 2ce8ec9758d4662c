// The list of the families. docs/adding-a-family.md says how to add one.
#include "space/Family.h"

namespace xetune {

Family attentionFamily();
Family customFamily();
Family convolutionFamily();
Family groupedMatmulFamily();
Family matmulFamily();
Family scaledMatmulFamily();
Family layernormFamily();
Family rmsnormFamily();
Family softmaxFamily();
Family concatFamily();
Family elementwiseFamily();
Family gatherFamily();
Family packFamily();
Family ropeFamily();
Family unpackFamily();

const std::vector<Family> &allFamilies() {
  static const std::vector<Family> families = {
      attentionFamily(),     customFamily(),      convolutionFamily(),
      groupedMatmulFamily(), matmulFamily(),      scaledMatmulFamily(),
      layernormFamily(),     rmsnormFamily(),     softmaxFamily(),
      concatFamily(),        elementwiseFamily(), gatherFamily(),
      packFamily(),          ropeFamily(),        unpackFamily(),
  };
  return families;
}

} // namespace xetune
