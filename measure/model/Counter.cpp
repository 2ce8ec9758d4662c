#include "measure/model/Counter.h"

#include "codegen/compiler/intel/Zebin.h"
#include "measure/reference/Inputs.h"
#include "measure/sim/Module.h"
#include "measure/sim/Survey.h"
#include "space/Versions.h"
#include "space/custom/Custom.h"

#include <cmath>
#include <cstring>

namespace xetune {

/// Offsets, lengths and indices. A larger tensor is taken for data.
static bool isTable(const Tensor &tensor) {
  constexpr int64_t kMostBytes = 16 << 20;
  return tensor.type == ElementType::I32 && tensor.access != Access::Write &&
         tensor.bytes() <= kMostBytes;
}

/// They hold what they do when the kernel is timed.
const Buffers &Counter::tablesOf(const Kernel &kernel) {
  if (problem == kernel.problem)
    return tables;
  Buffers buffers;
  if (std::vector<Tensor> tensors = kernel.tensors();
      std::ranges::any_of(tensors, isTable)) {
    for (const Tensor &tensor : tensors)
      if (Buffer &buffer = buffers.emplace_back(tensor); isTable(tensor))
        buffer.fill(Buffer::Fill::Random, buffers.size());
    Strings given;
    shapeInputs({.kernel = kernel,
                 .problem = kernel.problem,
                 .buffers = buffers,
                 .fill = Buffer::Fill::Random,
                 .seed = 0,
                 .draw = 0,
                 .given = given});
  }
  tables.clear();
  for (Buffer &buffer : buffers)
    if (isTable(buffer.tensor()))
      tables.push_back(std::move(buffer));
  problem = kernel.problem;
  return tables;
}

std::vector<Counts> Counter::count(const CountRequest &request) {
  const Candidate &candidate = request.candidate;
  const Signature &signature = candidate.signature;
  std::map<std::string, std::span<const std::byte>> contents;
  for (const Buffer &table : tablesOf(request.kernel))
    contents[table.tensor().name] = table.bytes();
  // The tuner holds the deadline.
  sim::Module module(candidate.native,
                     request.ocloc->disassemble(candidate.native, INFINITY));
  std::vector<Counts> counts;
  for (const Launch &launch : signature.launches) {
    sim::Survey survey;
    std::map<std::string, uint64_t> values;
    for (const Tensor &tensor : signature.buffers())
      values[tensor.name] =
          survey.addTensor(tensor.bytes(), contents[tensor.name]);
    for (const Scalar &scalar : signature.scalars)
      values[scalar.name] = scalar.bits();
    sim::Dispatch dispatch{.kernel = launch.kernel,
                           .grid = launch.workgroups(),
                           .block = launch.block};
    for (const std::string &name : launch.arguments)
      dispatch.arguments.push_back(sim::bytesOf(values.at(name)));
    counts.push_back(
        module.survey(candidate.architecture, std::move(dispatch), survey));
  }
  return counts;
}

std::optional<BinaryInfo> Counter::describe(const CountRequest &request,
                                            Cache &cache) {
  const Candidate &candidate = request.candidate;
  const Problem &own = request.kernel.problem;
  bool isRewritten = request.isRewritten || hasSignature(own);
  bool isNeeded = isRewritten && request.isForEstimate;
  std::optional<BinaryInfo> binary = candidate.binary;
  if (!request.ocloc && isNeeded)
    throw InputError(
        cat("the compiler '", request.kernel.target.compiler.name,
            "' has answered with a kernel of its own, which the cost model "
            "can price only with a recent ocloc; run scripts/setup, or tune "
            "on a device that measures"));
  if (!request.ocloc || candidate.native.empty())
    return binary;
  try {
    if (!binary)
      binary = inspectZebin(candidate.native);
    Strings key = {"counts", builtInTools().at("verifier"), candidate.hash,
                   candidate.native, xetune::describe(own)};
    for (const Tensor &tensor : candidate.signature.tensors)
      key.push_back(cat(tensor.bytes()));
    Strings launches = cache.getOrMake(key, [&] {
      Strings all;
      for (const Counts &counts : count(request))
        all.push_back(sim::bytesOf(counts));
      return all;
    });
    for (const std::string &bytes : launches)
      std::memcpy(&binary->counts.emplace_back(), bytes.data(), sizeof(Counts));
    binary->isRewritten = isRewritten;
  } catch (const std::runtime_error &) {
    // Verifying it meets the same fault, and says whose that is.
    if (isNeeded)
      throw;
  }
  return binary;
}

} // namespace xetune
