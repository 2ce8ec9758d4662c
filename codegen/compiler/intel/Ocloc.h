// Intel's offline compiler, which needs no GPU.
#pragma once

#include "codegen/Candidate.h"

namespace xetune {

struct Ocloc {
  std::string path, version;

  /// `XETUNE_OCLOC` if it is set (`none` turns ocloc off); else a recent one on
  /// PATH; else the one that scripts/setup unpacked.
  static std::optional<Ocloc> find();

  /// Throws `CandidateError` if the build fails or leaves a symbol undefined.
  /// `timeout` is in seconds.
  IntelBinary compile(const std::string &spirv, const std::string &device,
                      const std::string &buildFlags, double timeout) const;

  std::string disassemble(const std::string &zebin, double timeout) const;
};

} // namespace xetune
