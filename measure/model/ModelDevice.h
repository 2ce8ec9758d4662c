// The device whose times are the cost model's. It has other devices verify.
#pragma once

#include "measure/Device.h"

namespace xetune {

DeviceInfo describeModel();
std::unique_ptr<Device> openModelDevice();

} // namespace xetune
