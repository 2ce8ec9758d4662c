#pragma once

#include <map>
#include <string>

namespace xetune {

/// Tool name to version.
using Tools = std::map<std::string, std::string>;

/// The versions fixed when this program was built: `xetune`, `llvm`, and
/// `lowering`, a hash of the code generator's sources.
const Tools &builtInTools();

} // namespace xetune
