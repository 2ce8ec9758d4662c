// The device that runs a kernel's machine code on the host.
#pragma once

#include "measure/Device.h"

namespace xetune {

DeviceInfo describeSim();

/// Its `load` throws `sim::Refusal` for a binary that it cannot run.
std::unique_ptr<Device> openSimDevice();

} // namespace xetune
