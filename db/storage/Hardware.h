// The hardware behind a time, as reports and exported files name it.
#pragma once

#include "space/DeviceId.h"

namespace xetune {

/// What a device's times are of: "gpu" for the target itself, "model", "cpu",
/// or "other" for another GPU, or an imported device that does not say.
std::string hardwareOf(const DeviceId &device);

/// `DeviceId::source`, and for a measurement of anything but the target, what
/// it is of, as in "measured on CPU".
std::string sourceOf(const DeviceId &device);

} // namespace xetune
