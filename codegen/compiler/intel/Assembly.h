#pragma once

#include "space/CostModel.h"

#include <string_view>

namespace xetune {

/// Counts the instructions of the loop with the most dpas in Xe assembly, as
/// `ocloc disasm` prints it. All zero if no loop has a dpas.
LoopMix mainLoopMix(std::string_view assembly);

} // namespace xetune
