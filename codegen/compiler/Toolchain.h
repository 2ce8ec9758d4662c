// From a config to a candidate that has passed every gate but the numbers.
#pragma once

#include "codegen/compiler/Compiler.h"
#include "codegen/compiler/intel/Ocloc.h"
#include "space/Kernel.h"

namespace xetune {

/// In seconds. Even a large kernel compiles in a few.
constexpr double kCompileTimeout = 60;

class Toolchain {
public:
  /// `timeout` is the seconds allowed for ocloc and the built-in back end.
  Toolchain(std::optional<Ocloc> ocloc, Cache cache,
            double timeout = kCompileTimeout)
      : ocloc(std::move(ocloc)), timeout(timeout), cache(std::move(cache)),
        builtIn(this->cache, timeout) {}

  /// With the compiler of the kernel's target. Throws `CandidateError`. See
  /// `Lowering::lower` for what else may happen.
  Candidate compile(const Kernel &kernel, const Point &point,
                    bool withBitcode = true);
  /// With the built-in compiler.
  Candidate compile(KernelSource source, const Target &target);

  /// Whether the compiler has answered with code or launches of its own, in
  /// place of those of the kernel that it was given.
  bool isRewritten(const Kernel &kernel, const Point &point,
                   const Candidate &candidate);

  /// Valid until the next call of a method.
  Compiler &compilerFor(const CompilerSpec &spec);

  const std::optional<Ocloc> ocloc;
  const double timeout;

private:
  Candidate finish(Candidate candidate, const Target &target);

  Cache cache;
  BuiltInCompiler builtIn;
  std::unique_ptr<Compiler> external;
};

/// Fills in the version of the target's compiler, and tries it. Throws
/// `InputError` or `MachineError` if it is missing or broken.
void prepareCompiler(Target &target);

} // namespace xetune
