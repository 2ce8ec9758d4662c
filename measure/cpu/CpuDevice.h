// The built-in device: the very LLVM module that becomes SPIR-V, compiled for
// this CPU.
#pragma once

#include "measure/Device.h"

namespace xetune {

DeviceInfo describeCpu();
std::unique_ptr<Device> openCpuDevice();

} // namespace xetune
