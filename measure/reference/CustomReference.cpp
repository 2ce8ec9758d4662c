// What a user's kernel should compute, by the user's own word: a plain MLIR
// function, a .npy file, or the kernel itself at a baseline config.
#include "codegen/Compiler.h"
#include "codegen/custom/TemplateKernel.h"
#include "codegen/inspect/ReferenceFunction.h"
#include "measure/Npy.h"
#include "measure/cpu/CpuDevice.h"
#include "measure/cpu/Jit.h"
#include "measure/reference/Inputs.h"
#include "measure/reference/Reference.h"
#include "space/Error.h"
#include "space/Text.h"

#include <algorithm>
#include <cmath>

namespace xetune {

static void readInputs(const InputRequest &request) {
  CustomSpec spec(request.problem);
  for (Buffer &buffer : request.buffers)
    if (auto given = spec.reference.inputs.find(buffer.tensor().name);
        given != spec.reference.inputs.end()) {
      readNpy(given->second, buffer);
      request.given.push_back(given->first);
    }
}

static const RegisterInputs kInputs("custom", readInputs);

static Buffers copyOf(const Buffers &buffers) {
  Buffers copies;
  for (const Buffer &buffer : buffers)
    std::ranges::copy(
        buffer.bytes(),
        copies.emplace_back(buffer.tensor()).mutableBytes().begin());
  return copies;
}

static void runFunction(const TemplateKernel &kernel, Buffers &buffers) {
  Jit jit(kernel.referenceBitcode(), /*optimize=*/true);
  std::vector<void *> pointers;
  for (Buffer &buffer : buffers)
    pointers.push_back(buffer.mutableBytes().data());
  jit.find<void(void **)>(kReferenceEntry)(pointers.data());
  const std::string &own = kernel.spec.reference.file;
  if (int32_t line = *jit.find<int32_t>(kReferenceFault))
    throw InputError(cat(own.empty() ? kernel.spec.file : own, ":", line,
                         ": the reference reaches outside a memref"));
}

static void runBaseline(const TemplateKernel &kernel, Buffers &buffers) {
  Point point =
      kernel.withNeutrals(kernel.toPoint(kernel.spec.reference.baseline));
  Candidate baseline =
      Compiler(std::nullopt, Cache::fromEnvironment()).compile(kernel, point);
  openCpuDevice()->load(baseline)->run(buffers);
}

static void readOutput(const ReferenceRequest &request,
                       const CustomReference &reference, Buffers &buffers) {
  Words given;
  readInputs({request.problem, buffers, Buffer::Fill::Random, 0, given});
  for (size_t i = 0; i < buffers.size(); ++i)
    if (!std::ranges::equal(buffers[i].bytes(), request.buffers[i].bytes()))
      throw InputError(cat(reference.output, " is the result for another ",
                           buffers[i].tensor().name,
                           "; leave --input out, or use another reference"));
  readNpy(reference.output, buffers.back());
}

/// A few units in the last place of a 16-bit type, and room for sums of f32 to
/// be taken in another order.
static double usualTolerance(ElementType type) {
  if (isInteger(type))
    return 0;
  if (type == ElementType::F32)
    return 1e-4;
  return type == ElementType::F16 ? 2e-3 : 1.6e-2;
}

/// Terms cancel, so a small element may err by as much as a typical one.
static std::vector<double> tolerancesOf(const std::vector<double> &values,
                                        double relative) {
  std::vector<double> sizes;
  for (double value : values)
    if (std::isfinite(value) && value != 0)
      sizes.push_back(std::abs(value));
  auto middle = sizes.begin() + std::ssize(sizes) / 2;
  std::ranges::nth_element(sizes, middle);
  double typical = sizes.empty() ? 0 : *middle;
  sizes.clear();
  for (double value : values)
    sizes.push_back(relative * (std::abs(value) + typical));
  return sizes;
}

Expected customReference(const ReferenceRequest &request) {
  TemplateKernel kernel(request.problem, builtInTargets().front());
  const CustomReference &reference = kernel.spec.reference;
  Buffers buffers = copyOf(request.buffers);
  try {
    if (!reference.output.empty())
      readOutput(request, reference, buffers);
    else if (!reference.baseline.empty())
      runBaseline(kernel, buffers);
    else
      runFunction(kernel, buffers);
  } catch (const CandidateError &error) {
    throw InputError(cat("the reference fails: ", error.what()));
  }

  const Tensor &output = buffers.back().tensor();
  std::vector<double> values(product(output.shape));
  buffers.back().read(0, values);
  if (std::ranges::all_of(values, [&](double value) {
        return std::isnan(value) || value == poisonValue(output.type);
      }))
    throw InputError(cat("the reference gives no value for any element of ",
                         output.name, "; it must write ", output.name,
                         ", and may read it first only if the kernel does"));
  std::vector<double> tolerances = tolerancesOf(
      values, reference.tolerance.value_or(usualTolerance(output.type)));
  return {std::move(values), std::move(tolerances)};
}

} // namespace xetune
