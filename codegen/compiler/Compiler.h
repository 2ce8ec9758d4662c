// What turns a config into SPIR-V. There is one file for each kind.
#pragma once

#include "codegen/Candidate.h"
#include "codegen/compiler/Cache.h"
#include "codegen/compiler/Lowering.h"
#include "space/Kernel.h"

namespace xetune {

class Compiler {
public:
  virtual ~Compiler() = default;

  /// Throws `CandidateError`. Bitcode may cost a second run of the compiler.
  virtual Candidate compile(const Kernel &kernel, const Point &point,
                            bool withBitcode) = 0;

  /// Writes what the compiler is given for a config into `folder`. Returns the
  /// shell command that compiles it there, if the compiler is a program.
  virtual std::string writeInput(const Kernel &kernel, const Point &point,
                                 const std::string &folder) = 0;

  /// What the compiler calls its version, if it can be asked.
  virtual std::string version() { return ""; }

  /// Throws unless the compiler works at all, as far as that can be told
  /// without a candidate.
  virtual void check(const Target &) {}
};

/// MLIR 22 and our passes, in this process. The other kinds use parts of it.
class BuiltInCompiler : public Compiler {
public:
  BuiltInCompiler(Cache &cache, double timeout)
      : cache(cache), timeout(timeout) {}

  Candidate compile(const Kernel &kernel, const Point &point, bool) override;
  std::string writeInput(const Kernel &kernel, const Point &point,
                         const std::string &folder) override;

  Candidate compile(KernelSource source, const Architecture &architecture);
  /// See `Lowering::handOver`.
  std::string handOver(const KernelSource &source,
                       const Architecture &architecture, HandOver form);

  Cache &cache;

private:
  Strings getOrLower(const char *step, const KernelSource &source,
                     const Architecture &architecture,
                     const std::function<Strings(Lowering &)> &lower);

  double timeout;
  /// Made on first use, since a warm cache needs none.
  std::optional<Lowering> lowering;
};

/// A kind of program that a user may give as the compiler.
struct CompilerKind {
  /// The key of `compiler` that gives the program, and its name by default.
  std::string key, name;
  CompilerCapabilities can;
  bool takesPipeline = false, runsBesideRunFile = false;
  /// The compiler keeps references to the arguments.
  std::unique_ptr<Compiler> (*make)(const CompilerSpec &, BuiltInCompiler &);
};

CompilerKind mlirOptKind(), commandKind();

/// A bare path is a program of the first kind.
inline std::vector<CompilerKind> compilerKinds() {
  return {mlirOptKind(), commandKind()};
}

template <typename Made>
std::unique_ptr<Compiler> makeCompiler(const CompilerSpec &spec,
                                       BuiltInCompiler &builtIn) {
  return std::make_unique<Made>(spec, builtIn);
}

} // namespace xetune
