// The part of `TemplateKernel` that lets one kernel serve a range of sizes.
#include "codegen/custom/Screen.h"
#include "codegen/custom/TemplateKernel.h"

#include <algorithm>

namespace xetune {

void TemplateKernel::checkServesRange(const std::string &name) const {
  auto mention = [](const std::vector<Expression> &all,
                    const std::string &word) {
    return std::ranges::any_of(
        all, [&](const Expression &each) { return each.mentions(word); });
  };
  blamingKey("file", [&] { checkIndependentOf(name, text, spec.file); });
  if (!spec.scheduleText.empty() &&
      (schedule.mentions(name) || text.mentions(name)))
    throw InputError(whyNotOnRange("a schedule and its payload", name),
                     "schedule");
  if (mention(block, name))
    throw InputError(whyNotOnRange("the block", name), "launch.block");
  if (mention(constraints, name))
    throw InputError(cat("a constraint cannot depend on ", name,
                         ", since a config must suit its whole range"),
                     "constraints");
  for (const Scalar &scalar : signature.scalars) {
    auto given = spec.arguments.find(scalar.name);
    bool isGiven = given != spec.arguments.end();
    if (isGiven ? !Expression(given->second, scope).mentions(name)
                : scalar.name != name)
      continue;
    if (!scalar.type.starts_with('i'))
      throw InputError(whyNotOnRange("the float " + scalar.name, name),
                       "arguments." + scalar.name);
    if (isGiven && mention(grid, scalar.name))
      throw InputError(cat("write the grid in terms of ", name, ", and not of ",
                           scalar.name),
                       "launch");
  }
}

void TemplateKernel::followRanges() {
  sizedTensors = signature.tensors;
  if (problem.ranges.empty())
    return;
  if (grid.empty())
    throw InputError("a kernel with a range needs its grid as expressions, as "
                     "in launch: {grid: ['ceildiv(M, wg_m)']}",
                     "sizes");
  for (const auto &[name, range] : problem.ranges)
    checkServesRange(name);
  for (const Expression &size : grid)
    blamingKey("launch", [&] { return overRanges(size.text(), first); });
  for (Tensor &tensor : sizedTensors)
    tensor = overRanges(tensor);
}

Tensor TemplateKernel::overRanges(const Tensor &tensor) const {
  if (!spec.shapes.contains(tensor.name))
    return tensor;
  Extents extents;
  for (const std::string &size : spec.shapes.at(tensor.name))
    extents.push_back(blamingKey("arguments." + tensor.name,
                                 [&] { return overRanges(size, first); }));
  return Tensor::of(tensor.name, tensor.type, extents, tensor.access);
}

} // namespace xetune
