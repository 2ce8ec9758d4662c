// What discovery hands to the device that it opens.
#pragma once

#include "runtime/Library.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>

namespace xetune::runtime::opencl {

std::unique_ptr<Gpu> open(cl_device_id device, const GpuInfo &info,
                          cl_context adopted = nullptr);

/// The failed call's name and its code.
std::string describe(cl_int status, const char *call);

} // namespace xetune::runtime::opencl
