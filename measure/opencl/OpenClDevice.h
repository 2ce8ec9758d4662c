// The Intel GPU path, which also runs on Intel's CPU OpenCL runtime.
#pragma once

#include "measure/Device.h"

namespace xetune {

std::vector<DeviceInfo> listOpenClDevices();

/// Where our built-ins stand in for Intel's, inlining them runs faster and
/// builds far slower.
std::unique_ptr<Device> openOpenClDevice(const std::string &selector,
                                         bool inlineBuiltins = false);

} // namespace xetune
