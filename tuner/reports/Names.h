// How every report names a problem, and the hardware behind a time.
#pragma once

#include "db/Records.h"

namespace xetune {

/// Like `describe`, but it also takes a problem from a later release.
std::string nameOf(const Problem &problem);

/// What a device's times are of: "gpu" for the target itself, "model", "cpu",
/// or "other" for another GPU, or an imported device that does not say.
std::string hardwareOf(const DeviceId &device);

/// `DeviceId::source`, and for a measurement of anything but the target, what
/// it is of, as in "measured on CPU".
std::string sourceOf(const DeviceId &device);

/// One line without control characters, which a terminal would obey.
std::string plainLine(std::string_view text);

} // namespace xetune
