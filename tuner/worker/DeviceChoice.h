// What `--device` comes to on this machine.
#pragma once

#include "measure/Device.h"

namespace xetune {

/// Takes the result of `parseDevice`.
DeviceInfo chooseDevice(const std::string &device);

/// That device, and unless it was given by number, every other GPU like it.
std::vector<DeviceInfo> chooseDevices(const std::string &device);

/// Why `auto` did not choose each of this machine's Intel GPUs, if it chose
/// none.
Strings whyNoGpu(const std::string &device);

/// The target of a device, or of the first Intel GPU when the device is none;
/// else b580.
Target defaultTarget(const std::string &device);

} // namespace xetune
