// OpenCL, which also reaches devices that are no Intel GPU.
#pragma once

#include "runtime/Gpu.h"

namespace xetune::runtime::opencl {

/// The devices that can load SPIR-V.
std::vector<FoundGpu> discover();

} // namespace xetune::runtime::opencl
