// Level Zero. Only calls of version 1.4 of its specification are used.
#pragma once

#include "runtime/Gpu.h"

namespace xetune::runtime::ze {

std::vector<FoundGpu> discover();

} // namespace xetune::runtime::ze
