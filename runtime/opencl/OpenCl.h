// OpenCL, which also reaches devices that are no Intel GPU.
#pragma once

#include "runtime/Gpu.h"

namespace xetune::runtime::opencl {

/// The devices that can load SPIR-V.
std::vector<FoundGpu> discover();
/// Takes an application's handles, which must outlive the result.
std::unique_ptr<Gpu> adopt(void *context, void *device);

} // namespace xetune::runtime::opencl
