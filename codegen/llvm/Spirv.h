#pragma once

#include "codegen/Candidate.h"

namespace llvm {
class Module;
} // namespace llvm

namespace xetune {

/// Mends the module, checks that it calls listed built-ins alone, and emits
/// SPIR-V that the validator accepts. Throws `CandidateError` otherwise.
LoweredModule lowerToSpirv(llvm::Module &module);

/// The module as LLVM assembly.
std::string llvmAssembly(const LoweredModule &lowered);

} // namespace xetune
