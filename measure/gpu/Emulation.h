#pragma once

#include <string>

namespace xetune {

/// OpenCL C versions of the block I/O and dpas built-ins that a module calls,
/// for a driver that lacks them. They are written from the specifications'
/// formulas, and share no code with the CPU device, so that each checks the
/// other.
std::string emulatedBuiltins(std::string_view spirv, bool inlined);

} // namespace xetune
