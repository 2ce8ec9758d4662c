#include "codegen/compiler/Compiler.h"

#include "codegen/compiler/Builtins.h"
#include "codegen/compiler/intel/RegisterMode.h"
#include "codegen/kernels/Generate.h"
#include "space/Error.h"
#include "space/Rules.h"
#include "space/Versions.h"

#include <cstring>

namespace xetune {

static std::string hashOf(const Candidate &candidate) {
  Strings parts = {candidate.lowered.spirv, candidate.source.buildFlags()};
  for (const Launch &launch : candidate.source.launches)
    parts.push_back(cat(join(launch.grid), "/", join(launch.block)));
  return hashOf(parts);
}

/// The last gate: what the lowered kernel asks of the GPU.
static void checkArchitecture(const Candidate &candidate) {
  const Architecture &architecture = candidate.architecture;
  int64_t grf = candidate.source.grf;
  for (const Launch &launch : candidate.source.launches) {
    int64_t lanes = launch.block[0] * launch.block[1] * launch.block[2];
    if (lanes % kLanes != 0 || lanes > architecture.maxSubgroups(grf) * kLanes)
      throw CandidateError(Status::CompileError,
                           cat("the GPU cannot launch a workgroup of ", lanes,
                               " lanes with ", grf, " registers"));
  }
  for (const auto &[symbol, builtin] : builtinsOf(candidate.lowered.spirv))
    if (const auto *message = std::get_if<BlockMessage>(&builtin);
        message && !architecture.has(*message))
      throw CandidateError(Status::CompileError,
                           cat("the GPU has no message for ",
                               splitMangledName(symbol).first, "; ",
                               describeBlockLimits(architecture)));
}

Candidate Compiler::compile(const Kernel &kernel, const Point &point) {
  return compile(generate(kernel, point), kernel.target);
}

Candidate Compiler::compile(KernelSource source, const Target &target) {
  Candidate candidate{.source = std::move(source),
                      .architecture = target.architecture};
  const Architecture &architecture = target.architecture;
  const std::string &version = builtInTools().at("lowering");
  Strings modules = cache.getOrMake(
      {version, builtInTools().at("llvm"), candidate.source.xegpu,
       candidate.source.file, cat(int(architecture.checksBoundsByWord))},
      [&] {
        if (!lowering)
          lowering.emplace(timeout);
        LoweredModule lowered = lowering->lower(
            candidate.source.xegpu, architecture, candidate.source.file);
        return Strings{lowered.bitcode, lowered.spirv};
      });
  candidate.lowered = {
      .bitcode = modules[0],
      .spirv = withThreadsPerEngine(
          modules[1], architecture.registersPerEngine / candidate.source.grf)};
  checkArchitecture(candidate);
  candidate.hash = hashOf(candidate);
  if (!ocloc)
    return candidate;

  const std::string &spirv = candidate.lowered.spirv;
  std::string flags = candidate.source.buildFlags();
  Strings built = cache.getOrMake(
      {version, ocloc->version, target.oclocDevice, flags, spirv}, [&] {
        auto [zebin, info] =
            ocloc->compile(spirv, target.oclocDevice, flags, timeout);
        return Strings{zebin, {reinterpret_cast<char *>(&info), sizeof(info)}};
      });
  BinaryInfo info;
  std::memcpy(&info, built[1].data(), sizeof(info));
  candidate.binary = {built[0], info};
  return candidate;
}

} // namespace xetune
