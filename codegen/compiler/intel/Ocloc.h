// Intel's offline compiler, which needs no GPU.
#pragma once

#include "codegen/Candidate.h"

#include <memory>

namespace xetune {

class ResidentOcloc;

struct Ocloc {
  std::string path, version;
  /// The command of a process that stays for the next call. Without one, each
  /// call runs `path`.
  Strings server;
  /// That process, once it is started. One thread at a time may use it.
  mutable std::shared_ptr<ResidentOcloc> resident;

  /// `XETUNE_OCLOC` if it is set (`none` turns ocloc off); else a recent one on
  /// PATH; else the one that scripts/setup unpacked, which is kept resident by
  /// the xetune-ocloc that lies beside `program`.
  static std::optional<Ocloc>
  find(const std::string &program = "/proc/self/exe");

  /// Returns a zebin. Throws `CandidateError` if the build fails or leaves a
  /// symbol undefined. `timeout` is in seconds.
  std::string compile(const std::string &spirv, const std::string &device,
                      const std::string &buildFlags, double timeout) const;
  /// From OpenCL C to SPIR-V.
  std::string translate(const std::string &source, const std::string &device,
                        double timeout) const;
  /// Throws `InputError` if the zebin says that it is for another GPU.
  void checkDevice(const std::string &zebin, const std::string &device,
                   double timeout) const;

  std::string disassemble(const std::string &zebin, double timeout) const;
};

} // namespace xetune
