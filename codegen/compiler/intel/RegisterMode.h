#pragma once

#include <cstdint>
#include <string>

namespace xetune {

/// Marks each kernel of a valid module with the threads that share a vector
/// engine. Intel's compiler takes the register mode from that, over any flag,
/// so the mode also holds under a runtime that passes none.
std::string withThreadsPerEngine(const std::string &spirv, int64_t threads);

} // namespace xetune
