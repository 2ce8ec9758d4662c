#include "codegen/Compiler.h"

#include "codegen/kernels/Generate.h"
#include "space/Text.h"
#include "space/Versions.h"

#include <cstring>

namespace xetune {

static std::string hashOf(const Candidate &candidate) {
  Words parts = {candidate.lowered.spirv, candidate.source.buildFlags};
  for (const Launch &launch : candidate.source.launches)
    parts.push_back(cat(join(launch.grid), "/", join(launch.block)));
  return hashOf(parts);
}

Candidate Compiler::compile(const Kernel &kernel, const Point &point) {
  return compile(generate(kernel, point), kernel.target);
}

Candidate Compiler::compile(KernelSource source, const Target &target) {
  Candidate candidate{std::move(source)};
  const std::string &version = builtInTools().at("lowering");
  Words modules =
      cache.getOrMake({version, builtInTools().at("llvm"),
                       candidate.source.xegpu, candidate.source.file},
                      [&] {
                        if (!lowering)
                          lowering.emplace(timeout);
                        LoweredModule lowered = lowering->lower(
                            candidate.source.xegpu, candidate.source.file);
                        return Words{lowered.bitcode, lowered.spirv};
                      });
  candidate.lowered = {modules[0], modules[1]};
  candidate.hash = hashOf(candidate);
  if (!ocloc)
    return candidate;

  const std::string &spirv = candidate.lowered.spirv;
  const std::string &flags = candidate.source.buildFlags;
  Words built = cache.getOrMake(
      {version, ocloc->version, target.oclocDevice, flags, spirv}, [&] {
        auto [zebin, info] =
            ocloc->compile(spirv, target.oclocDevice, flags, timeout);
        return Words{zebin, {reinterpret_cast<char *>(&info), sizeof(info)}};
      });
  BinaryInfo info;
  std::memcpy(&info, built[1].data(), sizeof(info));
  candidate.binary = {built[0], info};
  return candidate;
}

} // namespace xetune
