#include "tuner/worker/DeviceChoice.h"

#include "db/storage/Records.h"
#include "measure/gpu/GpuTarget.h"
#include "space/Text.h"

namespace xetune {

static std::optional<DeviceInfo> findBuiltIn(const std::string &selector) {
  for (DeviceInfo &info : builtInDevices())
    if (info.selector == selector) {
      // Times of the host's processor are stored under its name.
      if (!info.estimates())
        info.id.identity = cpuDevice().identity;
      return info;
    }
  return std::nullopt;
}

/// The first usable device of a driver that goes by this name. `refusals` gets
/// the reasons against those before it.
static std::optional<DeviceInfo> findInDrivers(const std::string &device,
                                               Strings &refusals) {
  bool anyGpu = device == "auto" || device == "gpu";
  for (const DeviceInfo &info : listDevices()) {
    if (anyGpu ? !info.hasOwnProcessor()
               : info.selector != device && info.selector != device + ":0" &&
                     info.id.name != device)
      continue;
    if (!info.refusal)
      return info;
    if (!std::ranges::count(refusals, *info.refusal))
      refusals.push_back(*info.refusal);
  }
  return std::nullopt;
}

DeviceInfo chooseDevice(const std::string &device) {
  if (std::optional<DeviceInfo> own = findBuiltIn(device))
    return *own;
  Strings refusals;
  if (std::optional<DeviceInfo> found = findInDrivers(device, refusals))
    return *found;
  if (device == "auto")
    return chooseDevice("cpu");
  if (!refusals.empty())
    throw MachineError(join(refusals, "; "));
  throw MachineError(
      cat("there is no ", device == "gpu" ? "Intel GPU" : "device " + device,
          "; 'xetune devices' lists those that the drivers offer"));
}

Strings whyNoGpu(const std::string &device) {
  Strings refusals;
  return device != "auto" || findInDrivers(device, refusals) ? Strings()
                                                             : refusals;
}

std::vector<DeviceInfo> chooseDevices(const std::string &device) {
  const DeviceInfo first = chooseDevice(device);
  std::vector<DeviceInfo> all = {first};
  if (!first.hasOwnProcessor() || first.selector == device)
    return all;
  for (const DeviceInfo &info : listDevices())
    if (info.id == first.id && info.id.api() == first.id.api() &&
        info.driver == first.driver &&
        info.details.cores == first.details.cores && info.unit != first.unit)
      all.push_back(info);
  return all;
}

Target defaultTarget(const std::string &device) {
  DeviceInfo gpu =
      chooseDevice(findBuiltIn(device) || device == "gpu" ? "auto" : device);
  return gpu.isUsableGpu() ? targetOfGpu(gpu.details)
                           : findTarget(kDefaultTarget);
}

} // namespace xetune
