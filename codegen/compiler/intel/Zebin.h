// Reads the format of Intel's machine code, which IGC/ZEBinWriter/zebin/spec in
// Intel's compiler describes. A damaged binary is a `MachineError`.
#pragma once

#include "space/BinaryInfo.h"
#include "space/Problem.h"

namespace xetune {

/// Throws `CandidateError` if it leaves a symbol undefined.
BinaryInfo inspectZebin(const std::string &zebin);

Strings kernelsOfZebin(const std::string &zebin);

/// The architecture and the release of the GPU that it was built for, as in
/// "20.1", if it says.
std::optional<std::string> gpuOfZebin(const std::string &zebin);

} // namespace xetune
