// Runs a module that a driver was given, on the `cpu` device.
#pragma once

#include "measure/cpu/Jit.h"
#include "measure/cpu/Subgroup.h"

namespace stand_in {

class CpuModule {
public:
  /// `cpu` runs LLVM IR, so the SPIR-V must be in xetune's cache, or be that of
  /// the known-good kernel, which is never cached.
  explicit CpuModule(const std::string &spirv);

  /// Throws `CandidateError` for what is undefined on a GPU.
  void run(const xetune::Launch &launch, std::vector<uint64_t> arguments,
           std::vector<xetune::Region> regions);

private:
  std::map<std::string, xetune::PhasedKernel> kernels;
  xetune::Jit jit;
};

} // namespace stand_in
