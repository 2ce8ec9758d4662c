// From a config to a candidate that has passed every gate but the numbers.
#pragma once

#include "codegen/Cache.h"
#include "codegen/Lowering.h"
#include "codegen/intel/Ocloc.h"
#include "space/Kernel.h"

namespace xetune {

class Compiler {
public:
  Compiler(std::optional<Ocloc> ocloc, Cache cache)
      : ocloc(std::move(ocloc)), cache(std::move(cache)) {}

  /// Throws `CandidateError`. See `Lowering::lower` for what else may happen.
  Candidate compile(const Kernel &kernel, const Point &point);
  Candidate compile(KernelSource source, const Target &target);

  const std::optional<Ocloc> ocloc;

private:
  Cache cache;
  /// Made on first use, since a warm cache needs none.
  std::optional<Lowering> lowering;
};

} // namespace xetune
