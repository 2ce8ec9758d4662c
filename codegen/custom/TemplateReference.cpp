// The part of `TemplateKernel` that knows what the kernel should compute.
#include "codegen/custom/TemplateKernel.h"

#include "codegen/custom/SourceHash.h"
#include "space/Text.h"

#include <algorithm>

namespace xetune {

void TemplateKernel::checkVerifiable() const {
  if (!spec.hasReference())
    throw InputError(
        cat("to verify ", spec.file,
            ", the problem needs a 'reference': {function: NAME} or {file: "
            "ref.mlir}; {inputs: {A: a.npy}, output: c.npy}; or {config: {}}"));
}

void TemplateKernel::checkRunnable() const {
  std::scoped_lock lock(mutex);
  if (isRunnable)
    return;
  if (!spec.hasReference())
    if (Instance strict = read(first, /*willRun=*/true); !strict.isRead())
      throw InputError(strict.broken.front().message);
  // A stored problem may name any path, so the hash decides what may be read.
  if ((spec.reference.isFiles() || !spec.reference.inputs.empty()) &&
      sourceHash(problem) != problem.get<std::string>("hash"))
    throw InputError(cat("the .npy files of the reference of ", spec.file,
                         " are not those that the problem was stored with; "
                         "give its run file"));
  isRunnable = true;
}

std::map<std::string, std::string> TemplateKernel::outputFiles() const {
  if (spec.reference.output.empty())
    return spec.reference.outputs;
  return {{outputsOf(signature.tensors).front().name, spec.reference.output}};
}

void TemplateKernel::checkReference() const {
  const CustomReference &reference = spec.reference;
  Strings inputs;
  Strings outputs;
  for (const Tensor &tensor : signature.tensors) {
    if (tensor.access != Access::Write)
      inputs.push_back(tensor.name);
    if (tensor.isOutput())
      outputs.push_back(tensor.name);
  }
  for (const auto &[name, path] : reference.outputs)
    if (!std::ranges::count(outputs, name))
      throw InputError(unknownName("output", name, outputs),
                       "reference.outputs." + name);
  if (reference.isFiles() && outputFiles().size() < outputs.size())
    throw InputError(
        cat("the kernel writes ", join(outputs, " and "),
            ", so the reference's 'outputs' needs a file for each"),
        "reference");
  for (const auto &[name, path] : reference.inputs)
    if (!std::ranges::count(inputs, name))
      throw InputError(unknownName("input", name, inputs),
                       "reference.inputs." + name);
  for (const std::string &name : inputs)
    if (reference.isFiles() && !reference.inputs.contains(name))
      throw InputError(cat("the kernel reads ", name,
                           ", so the reference's 'inputs' needs a file for it"),
                       "reference");
  if (reference.baseline.empty())
    return;
  blamingKey("reference.config", [&] {
    Point point = baseline();
    for (size_t i = 0; i < knobs.size(); ++i)
      if (point[i] == kUnset)
        throw InputError(
            cat("the baseline config needs '", knobs[i].name, "'"));
    for (const Violation &broken : violations(point))
      throw InputError(cat("the baseline config is illegal [", broken.rule,
                           "]: ", broken.message));
  });
}

Point TemplateKernel::baseline() const {
  Point point = toPoint(spec.reference.baseline);
  // The baseline runs on the CPU, so it serves a target with other modes too.
  if (!std::ranges::count(target.architecture.registerModes, point[kGrf]))
    point[kGrf] = kUnset;
  point = withNeutrals(point);
  // The smaller register mode admits larger workgroups.
  if (!unsetKnobs(point) && !violations(point).empty())
    point[kGrf] = target.architecture.fewestRegisters();
  return point;
}

const LoweredReference &TemplateKernel::referenceFunction() const {
  std::scoped_lock lock(mutex);
  const CustomReference &reference = spec.reference;
  if (loweredReference)
    return *loweredReference;
  if (reference.file.empty())
    return loweredReference.emplace(
        lowerReference(reader.plainFunctions(text.fill(first)), spec.file,
                       reference.function.empty() ? firstInstance().hostFunction
                                                  : reference.function,
                       signature));
  return loweredReference.emplace(lowerReference(
      Template(reference.text, reference.file, {.sizes = spec.sizes}).fill({}),
      reference.file, reference.function, signature));
}

const Arithmetic &TemplateKernel::referenceArithmetic() const {
  if (spec.reference.isFiles() || !spec.hasReference())
    return firstInstance().arithmetic;
  return spec.reference.baseline.empty() ? referenceFunction().arithmetic
                                         : instance(baseline()).arithmetic;
}

std::map<std::string, int64_t> TemplateKernel::indexExtents() const {
  std::map<std::string, int64_t> extents;
  if (spec.hasReference() && spec.reference.baseline.empty() &&
      !spec.reference.isFiles())
    extents = referenceFunction().indexExtents;
  for (const auto &[name, extent] : firstInstance().indexExtents)
    extents.try_emplace(name, extent);
  return extents;
}

} // namespace xetune
