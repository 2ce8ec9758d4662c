// Khronos's C++ bindings, set up alike for each file that uses them.
#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 300
#define CL_HPP_MINIMUM_OPENCL_VERSION 210
#include <CL/opencl.hpp>

#include "measure/Device.h"

namespace xetune {

/// The devices that can load SPIR-V, Intel's GPUs first.
std::vector<std::pair<cl::Device, DeviceInfo>> discoverOpenClDevices();

bool hasExtension(const cl::Device &device, const std::string &name);

/// The failed call's name and its code.
std::string describe(const cl::Error &error);

} // namespace xetune
