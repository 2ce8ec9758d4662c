// A device that a driver offers: an Intel GPU, or one that stands in for it,
// such as Intel's CPU runtime.
#pragma once

#include "measure/Device.h"

namespace xetune {

std::vector<DeviceInfo> listGpuDevices();

/// `inlineBuiltins` is for a device that needs our versions of Intel's
/// built-ins. Its kernels then run faster, and take far longer to build.
std::unique_ptr<Device> openGpuDevice(const std::string &selector,
                                      bool inlineBuiltins = false);

} // namespace xetune
