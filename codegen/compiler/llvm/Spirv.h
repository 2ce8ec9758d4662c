#pragma once

#include "codegen/Candidate.h"

namespace llvm {
class Module;
} // namespace llvm

namespace xetune {

/// Mends the module, checks that it calls listed built-ins alone, and emits
/// SPIR-V that the validator accepts. Throws `CandidateError` otherwise, or if
/// the back end takes more than `timeout` seconds.
LoweredModule lowerToSpirv(llvm::Module &module, double timeout);

/// The module as LLVM assembly.
std::string llvmAssembly(const std::string &bitcode);

} // namespace xetune
