// Lowers a custom kernel's plain MLIR reference for the CPU, with upstream's
// passes alone. None of them is on XeGPU's way to the GPU's lanes.
#pragma once

#include "space/Problem.h"

namespace xetune {

/// The bitcode defines `void entry(void **tensors)`, and an `int32_t` that is
/// set to the line of an access out of bounds.
constexpr const char *kReferenceEntry = "xetune_entry",
                     *kReferenceFault = "xetune_fault";

/// With no `function` named, the file must have one public function. Throws
/// `InputError`, with the line.
std::string lowerReference(const std::string &text, const std::string &file,
                           const std::string &function,
                           const std::vector<Tensor> &tensors);

} // namespace xetune
