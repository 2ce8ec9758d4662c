// What a user's kernel should compute, as the user states it: a plain MLIR
// function, a .npy file, or the kernel itself at a baseline config.
#include "codegen/compiler/Toolchain.h"
#include "codegen/custom/TemplateKernel.h"
#include "measure/Npy.h"
#include "measure/cpu/Confined.h"
#include "measure/cpu/CpuDevice.h"
#include "measure/reference/CustomFunction.h"
#include "measure/reference/CustomTolerance.h"
#include "measure/reference/Inputs.h"
#include "measure/sim/SimDevice.h"
#include "space/Error.h"
#include "space/Text.h"

#include <algorithm>
#include <cmath>

namespace xetune {

static Strings readInputs(const CustomReference &reference, Buffers &buffers) {
  Strings given;
  for (Buffer &buffer : buffers)
    if (auto file = reference.inputs.find(buffer.tensor().name);
        file != reference.inputs.end()) {
      readNpy(file->second, buffer);
      given.push_back(file->first);
    }
  return given;
}

/// Draws floats from as wide a range as still lets the result be judged.
static void drawWideFloats(const TemplateKernel &kernel, Buffer &buffer,
                           uint64_t seed, int64_t draw) {
  const Arithmetic &arithmetic = kernel.referenceArithmetic();
  bool byDefault = !kernel.spec.reference.tolerance;
  if (byDefault && !arithmetic.computesOnFloats)
    return buffer.fillBits(seed);
  // A function such as an exponential has other code for arguments at which it
  // saturates. Sums of products of these get there, and are exact in any order,
  // so the function has no error to magnify.
  if (byDefault && !arithmetic.isAlgebraic && draw % 4 == 1)
    return buffer.generate(seed, [](int64_t, RandomStream &random) {
      return double(random.between(-128, 128)) / 16;
    });
  bool scalable = byDefault && arithmetic.isAlgebraic &&
                  !kernel.firstInstance().arithmetic.roundsForDpas;
  if (scalable && arithmetic.error == 0)
    return;
  // All inputs share one scale, which keeps the tolerance meaningful. It is
  // past f16's range, to catch a bf16 or an f32 that goes through f16.
  constexpr int kPastHalf = 17;
  for (const Tensor &tensor : kernel.tensors())
    scalable &= -leastExponentOf(tensor.type) > kPastHalf &&
                (tensor.access == Access::Read || !isInteger(tensor.type));
  buffer.generate(seed, [&](int64_t, RandomStream &random) {
    return std::ldexp(random.nearOne(), scalable ? kPastHalf : 0);
  });
}

void drawCustomInputs(const InputRequest &request) {
  const auto &kernel = static_cast<const TemplateKernel &>(request.kernel);
  kernel.checkRunnable();
  std::map<std::string, int64_t> indices = kernel.indexExtents();
  bool isWide = request.fill == Buffer::Fill::Wide;
  for (uint64_t seed = request.seed; Buffer &buffer : request.buffers) {
    const Tensor &tensor = buffer.tensor();
    ++seed;
    if (tensor.access == Access::Write)
      continue;
    auto index = indices.find(tensor.name);
    if (index != indices.end() && index->second > 0)
      buffer.fillBetween(0, index->second - 1, seed);
    else if (isWide && index != indices.end())
      buffer.fill(Buffer::Fill::Random, seed);
    else if (isWide && !isInteger(tensor.type))
      drawWideFloats(kernel, buffer, seed, request.draw);
  }
  request.given = readInputs(kernel.spec.reference, request.buffers);
}

/// Whatever goes wrong in it is the fault of the input, and not of a candidate.
static void runReference(const TemplateKernel &kernel, Buffers &buffers,
                         double seconds) {
  const CustomReference &reference = kernel.spec.reference;
  const std::string &file =
      reference.file.empty() ? kernel.spec.file : reference.file;
  try {
    if (reference.baseline.empty())
      return runReferenceFunction(kernel.referenceFunction().bitcode, file,
                                  buffers, seconds);
    Candidate candidate = Toolchain(std::nullopt, Cache::fromEnvironment())
                              .compile(kernel, kernel.baseline());
    bool needsMachineCode = candidate.bitcode.empty();
    if (needsMachineCode)
      candidate = Toolchain(Ocloc::find(), Cache::fromEnvironment())
                      .compile(kernel, kernel.baseline());
    std::unique_ptr<Device> device =
        needsMachineCode ? openSimDevice() : openCpuDevice();
    std::unique_ptr<Program> baseline = device->load(candidate);
    runConfined("it", buffers, seconds, [&] {
      baseline->run(buffers);
      return "";
    });
  } catch (const CandidateError &error) {
    throw InputError(cat(
        "the reference", reference.baseline.empty() ? "" : " config", " of ",
        file, " fails: ", error.what(),
        error.status == Status::Timeout ? "; raise --timeout if it is only slow"
                                        : ""));
  }
}

static void readOutputs(const ReferenceRequest &request,
                        const TemplateKernel &kernel, Buffers &buffers) {
  std::map<std::string, std::string> files = kernel.outputFiles();
  readInputs(kernel.spec.reference, buffers);
  for (size_t i = 0; i < buffers.size(); ++i) {
    const Tensor &tensor = buffers[i].tensor();
    if (!std::ranges::equal(buffers[i].bytes(), request.buffers[i].bytes()))
      throw InputError(cat(files.begin()->second, " is the result for another ",
                           tensor.name,
                           "; leave --input out, or use another reference"));
    if (tensor.isOutput())
      readNpy(files.at(tensor.name), buffers[i]);
  }
}

static Expected expectedOf(const Buffer &buffer, const TemplateKernel &kernel,
                           Buffer::Fill fill) {
  const Tensor &output = buffer.tensor();
  std::vector<double> values(product(output.shape));
  buffer.read(0, values);
  double poison = poisonValue(output.type);
  if (fill != Buffer::Fill::Wide &&
      std::ranges::all_of(values, [&](double value) {
        return std::isnan(value) || value == poison;
      }))
    throw InputError(cat("the reference gives no value for any element of ",
                         output.name, "; it must write ", output.name,
                         ", and may read it first only if the kernel does"));
  return withTolerances(std::move(values), output.type, kernel, fill);
}

ExpectedOutputs customReference(const ReferenceRequest &request) {
  const auto &kernel = static_cast<const TemplateKernel &>(request.kernel);
  const CustomReference &reference = kernel.spec.reference;
  if (!kernel.spec.hasReference())
    return {};
  Buffers buffers;
  for (const Buffer &buffer : request.buffers)
    buffers.push_back(buffer.clone());
  ExpectedOutputs expected;
  if (reference.isFiles()) {
    readOutputs(request, kernel, buffers);
    expected.caveat = "only against the reference's files, for their one input";
  } else {
    runReference(kernel, buffers, request.seconds);
  }
  if (!reference.baseline.empty())
    expected.caveat = "only against the kernel's own baseline config";

  for (size_t i = 0; i < buffers.size(); ++i)
    if (buffers[i].tensor().isOutput())
      expected.push_back(expectedOf(buffers[i], kernel, request.fill));
    else if (!std::ranges::equal(buffers[i].bytes(),
                                 request.buffers[i].bytes()))
      throw CandidateError(Status::WrongResult,
                           cat("the reference writes ",
                               buffers[i].tensor().name,
                               ", and the kernel never does"));
  return expected;
}

} // namespace xetune
