// Lowers a custom kernel's plain MLIR reference for the CPU, with upstream's
// passes alone. None of them is on XeGPU's way to the GPU's lanes.
#pragma once

#include "codegen/custom/inspect/Arithmetic.h"
#include "space/Problem.h"

namespace xetune {

/// The bitcode defines `void entry(void **tensors)`. It calls `malloc`, `free`,
/// and `void fault(int32_t line)` for an index out of bounds.
constexpr const char *kReferenceEntry = "xetune_entry",
                     *kReferenceFault = "xetune_fault";

struct LoweredReference {
  std::string bitcode;
  Arithmetic arithmetic;
  /// By name; see `indexArguments`.
  std::map<std::string, int64_t> indexExtents;
};

/// With no `function` named, the file must have one public function. Throws
/// `InputError`, with the line.
LoweredReference lowerReference(const std::string &text,
                                const std::string &file,
                                const std::string &function,
                                const Signature &signature);

} // namespace xetune
