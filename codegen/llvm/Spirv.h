#pragma once

#include "codegen/Candidate.h"

namespace llvm {
class Instruction;
class Module;
} // namespace llvm

namespace xetune {

/// Mends the module, checks that it calls listed built-ins alone, and emits
/// SPIR-V that the validator accepts. Throws `CandidateError` otherwise.
LoweredModule lowerToSpirv(llvm::Module &module);

/// "file:line: " for an instruction of a user's kernel, and otherwise nothing.
std::string placeOf(const llvm::Instruction &inst);

/// The module as LLVM assembly.
std::string llvmAssembly(const LoweredModule &lowered);

} // namespace xetune
