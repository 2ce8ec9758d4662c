// Level Zero. Only calls of version 1.4 of its specification are used.
#pragma once

#include "runtime/Gpu.h"

namespace xetune::runtime::ze {

std::vector<FoundGpu> discover();
/// Takes an application's handles, which must outlive the result.
std::unique_ptr<Gpu> adopt(void *context, void *device);

} // namespace xetune::runtime::ze
