// A bundle's kernels, for `run --bundle`.
#pragma once

#include "codegen/Candidate.h"
#include "db/encoding/Json.h"
#include "runtime/bundle/Bundle.h"
#include "space/Kernel.h"

namespace xetune {

class BundleFile {
public:
  /// Checks the whole file, and throws `InputError` if it is damaged.
  explicit BundleFile(const std::string &path);

  const runtime::Bundle &contents() const { return *bundle; }

  /// The bundle's problem that serves one of fixed sizes, pinned at those if it
  /// is a range, and with the size of pool that was asked for.
  Problem find(const Problem &problem) const;
  // These take a result of `find`, and the name of one of the bundle's targets.
  Config configOf(const Problem &problem, const std::string &target) const;
  std::string compilerOf(const Problem &problem,
                         const std::string &target) const;
  /// The problem that the bundle's code was written for.
  Problem withTunedPool(const Problem &problem) const;
  /// It has the bundle's code and launches, and no bitcode.
  Candidate candidateFor(const Kernel &kernel) const;

private:
  size_t indexOf(const Problem &problem) const;
  const Json &originOf(const Problem &problem, const std::string &target) const;

  std::optional<runtime::Bundle> bundle;
  Json origins;
  std::vector<Problem> problems;
};

} // namespace xetune
