#pragma once

#include "space/Target.h"

namespace xetune {

bool isTargetFile(const std::string &nameOrPath);

/// A built-in target by its name, or the target in a file.
Target loadTarget(const std::string &nameOrPath);

} // namespace xetune
