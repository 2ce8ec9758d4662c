// Reads an operand, as Intel's disassembler prints it. Each function returns
// false for text that it does not understand.
#pragma once

#include "measure/sim/Instruction.h"

#include "llvm/ADT/StringRef.h"

namespace xetune::sim {

/// Takes a number from 0 to `most` off the front of `text`.
template <typename T>
bool take(llvm::StringRef &text, T &number, unsigned most = 255) {
  unsigned value = 0;
  if (text.consumeInteger(10, value) || value > most)
    return false;
  number = T(value);
  return true;
}

/// Takes a register such as r12.3 or f1.0 off the front of `text`.
bool takeRegister(llvm::StringRef &text, int elementBytes, int32_t &offset);

bool parseOperand(llvm::StringRef text, int lanes, Operand &operand);

} // namespace xetune::sim
