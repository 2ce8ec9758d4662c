// From a config to a candidate that has passed every gate but the numbers.
#pragma once

#include "codegen/compiler/Cache.h"
#include "codegen/compiler/Lowering.h"
#include "codegen/compiler/intel/Ocloc.h"
#include "space/Kernel.h"

namespace xetune {

/// In seconds. Even a large kernel compiles in a few.
constexpr double kCompileTimeout = 60;

class Compiler {
public:
  /// `timeout` is the seconds allowed for each child process.
  Compiler(std::optional<Ocloc> ocloc, Cache cache,
           double timeout = kCompileTimeout)
      : ocloc(std::move(ocloc)), timeout(timeout), cache(std::move(cache)) {}

  /// Throws `CandidateError`. See `Lowering::lower` for what else may happen.
  Candidate compile(const Kernel &kernel, const Point &point);
  Candidate compile(KernelSource source, const Target &target);

  const std::optional<Ocloc> ocloc;
  const double timeout;

private:
  Cache cache;
  /// Made on first use, since a warm cache needs none.
  std::optional<Lowering> lowering;
};

} // namespace xetune
