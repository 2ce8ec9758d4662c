// The value of `compiler`, in a run file or a flag.
#pragma once

#include "db/encoding/Yaml.h"
#include "space/CompilerSpec.h"

#include <filesystem>

namespace xetune {

/// Paths count from `folder`. No program is run, and none need exist.
CompilerSpec readCompiler(const Yaml &value,
                          const std::filesystem::path &folder);

/// The value of `--compiler`.
CompilerSpec parseCompiler(const std::string &text);

} // namespace xetune
