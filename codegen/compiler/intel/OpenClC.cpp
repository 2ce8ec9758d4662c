#include "codegen/compiler/intel/OpenClC.h"

#include "codegen/compiler/SpirvModule.h"
#include "codegen/compiler/external/Convention.h"
#include "codegen/compiler/intel/Ocloc.h"
#include "codegen/compiler/intel/Zebin.h"
#include "space/Error.h"

#include <utility>

namespace xetune {

Candidate compileOpenClC(KernelSource source, const Target &target,
                         Cache &cache, double timeout) {
  // A worker that only loads code is given no ocloc, and needs the SPIR-V too.
  static thread_local const std::optional<Ocloc> ocloc = Ocloc::find();
  if (!ocloc)
    throw MachineError(cat("compiling ", source.file,
                           " needs a recent ocloc; run scripts/setup, or put "
                           "one on PATH"));
  std::string text = std::exchange(source.xegpu, "");
  Strings made = cache.getOrMake(
      {"opencl", ocloc->version, target.oclocDevice, text}, [&] {
        return Strings{ocloc->translate(text, target.oclocDevice, timeout)};
      });
  for (Launch &launch : source.signature.launches)
    launch.memrefs.clear();
  Candidate candidate(source, {.spirv = made.front()});
  takeFirstKernel(candidate);
  adoptConvention(candidate.signature, candidate.spirv);
  return candidate;
}

static std::string firstKernelOf(const Candidate &candidate) {
  Strings names;
  if (candidate.spirv.empty()) {
    names = kernelsOfZebin(candidate.native);
  } else {
    std::map<uint32_t, std::string> byId;
    for (const auto &[name, kernel] : SpirvModule(candidate.spirv).kernels)
      byId[kernel.id] = name;
    for (const auto &[id, name] : byId)
      names.push_back(name);
  }
  if (names.empty())
    throw CandidateError(Status::CompileError, "the code has no kernel");
  return names.front();
}

void takeFirstKernel(Candidate &candidate) {
  for (Launch &launch : candidate.signature.launches)
    if (launch.kernel.empty())
      launch.kernel = firstKernelOf(candidate);
}

} // namespace xetune
