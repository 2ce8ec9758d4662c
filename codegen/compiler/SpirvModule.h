// Reads, assembles and validates SPIR-V. Each function throws `CandidateError`
// for what is no SPIR-V.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace xetune {

/// What xetune needs to know of a binary module.
struct SpirvModule {
  explicit SpirvModule(std::string_view binary);

  struct Kernel {
    uint32_t id = 0;
    /// The bytes of each parameter that is a number, and 0 for a pointer.
    std::vector<size_t> parameters;
    /// The texts of its `UserSemantic` decorations.
    std::vector<std::string> semantics;
    bool hasSubgroupSize = false;
  };
  std::map<std::string, Kernel> kernels;
  /// The symbols that it imports, such as the built-ins that it calls.
  std::vector<std::string> symbols;
  /// The words at which an execution mode and a decoration may be inserted.
  size_t modes = 0, annotations = 0;
};

/// Marks each kernel with the threads that share a vector engine. Intel's
/// compiler takes the register mode from that, over any flag, so the mode also
/// holds under a runtime that passes none.
std::string withThreadsPerEngine(const std::string &binary, int64_t threads);

/// Requires subgroups of `lanes` of each kernel that states no size. MLIR 23
/// keeps the size of only a module's first kernel.
std::string withSubgroupSize(const std::string &binary, uint32_t lanes);

/// Returns a binary module as it is, and assembles one in the text form.
std::string asBinarySpirv(const std::string &module);

void validateSpirv(std::string_view binary);

} // namespace xetune
