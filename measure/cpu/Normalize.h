// Brings any compiler's LLVM IR to the form that `makeResumable` takes.
#pragma once

#include "codegen/Candidate.h"

namespace llvm {
class Module;
} // namespace llvm

namespace xetune {

/// Afterwards the launched kernels are the only functions, and they call only
/// intrinsics and what `parseBuiltin` knows. Throws `CandidateError` otherwise.
void normalize(llvm::Module &module, const std::vector<Launch> &launches);

} // namespace xetune
