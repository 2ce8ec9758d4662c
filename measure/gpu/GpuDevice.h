// A device that a driver offers: an Intel GPU, or one that stands in for it,
// such as Intel's CPU runtime.
#pragma once

#include "measure/Device.h"

namespace xetune {

std::vector<DeviceInfo> listGpuDevices();

/// Where our built-ins stand in for Intel's, inlining them runs faster and
/// builds far slower.
std::unique_ptr<Device> openGpuDevice(const std::string &selector,
                                      bool inlineBuiltins = false);

} // namespace xetune
