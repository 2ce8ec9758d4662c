// What discovery hands to the device that it opens.
#pragma once

#include "runtime/Library.h"

#include <level_zero/ze_api.h>

namespace xetune::runtime::ze {

struct Device {
  ze_driver_handle_t driver;
  ze_device_handle_t handle;
  GpuInfo info;
  /// The queue group that runs kernels.
  uint32_t computeGroup = 0;
  double ticksPerSecond = 0;
  /// A kernel's timestamps wrap around after this many bits.
  uint32_t timestampBits = 0;
  bool takesCompressionHints = false;
  /// Whether kernels can use any memory of the process, as from malloc.
  bool reachesSystemMemory = false;
};

std::unique_ptr<Gpu> open(const Device &device);
/// Fills in only what launching on an application's device needs.
Device identify(ze_device_handle_t handle);

/// The failed call's name and its code.
std::string describe(ze_result_t result, const char *call);

} // namespace xetune::runtime::ze
