#pragma once

#include "codegen/Candidate.h"
#include "space/Kernel.h"

namespace xetune {

/// Writes the kernels of one config. It does not check that the config is
/// legal, so that tests can see what becomes of one that is not.
KernelSource generate(const Kernel &kernel, const Point &point);

} // namespace xetune
