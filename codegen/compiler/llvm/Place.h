#pragma once

#include "space/Text.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Instruction.h"

namespace xetune {

/// "file:line: " for an instruction of a user's kernel, and otherwise nothing.
inline std::string placeOf(const llvm::Instruction &inst) {
  const llvm::DebugLoc &at = inst.getDebugLoc();
  return at && at.getLine() > 0
             ? cat(at->getFilename().str(), ":", at.getLine(), ": ")
             : "";
}

} // namespace xetune
