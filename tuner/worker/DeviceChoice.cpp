#include "tuner/worker/DeviceChoice.h"

#include "db/storage/Records.h"
#include "measure/cpu/CpuDevice.h"
#include "measure/gpu/GpuTarget.h"
#include "space/Text.h"

namespace xetune {

DeviceChoice chooseDevice(const std::string &device) {
  DeviceChoice cpu{.info = describeCpu(), .isModel = device == "model"};
  cpu.info.id = cpuDevice();
  if (device == "cpu" || device == "model")
    return cpu;
  bool anyGpu = device == "auto" || device == "gpu";
  for (const DeviceInfo &info : listDevices()) {
    if (anyGpu ? info.id.kind != DeviceId::Gpu
               : info.selector != device && info.selector != device + ":0" &&
                     info.id.name != device)
      continue;
    if (!info.refusal)
      return {.info = info};
    if (!std::ranges::count(cpu.passedOver, *info.refusal))
      cpu.passedOver.push_back(*info.refusal);
  }
  if (device == "auto")
    return cpu;
  if (!cpu.passedOver.empty())
    throw MachineError(join(cpu.passedOver, "; "));
  throw MachineError(
      cat("there is no ", device == "gpu" ? "Intel GPU" : "device " + device,
          "; 'xetune devices' lists those that the drivers offer"));
}

std::vector<DeviceChoice> chooseDevices(const std::string &device) {
  std::vector<DeviceChoice> all = {chooseDevice(device)};
  const DeviceInfo first = all.front().info;
  if (first.id.kind != DeviceId::Gpu || first.selector == device)
    return all;
  for (const DeviceInfo &info : listDevices())
    if (info.id == first.id && info.id.api() == first.id.api() &&
        info.driver == first.driver &&
        info.details.cores == first.details.cores && info.unit != first.unit)
      all.push_back({.info = info});
  return all;
}

Target defaultTarget(const std::string &device) {
  bool isOwn = device == "cpu" || device == "model" || device == "gpu";
  DeviceInfo gpu = chooseDevice(isOwn ? "auto" : device).info;
  return gpu.isUsableGpu() ? targetOfGpu(gpu.details)
                           : findTarget(kDefaultTarget);
}

} // namespace xetune
