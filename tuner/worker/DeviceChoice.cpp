#include "tuner/worker/DeviceChoice.h"

#include "db/storage/Records.h"
#include "measure/cpu/CpuDevice.h"
#include "space/Text.h"

namespace xetune {

DeviceChoice chooseDevice(const std::string &device) {
  DeviceChoice cpu{describeCpu(), device == "model"};
  cpu.info.id = cpuDevice();
  if (device == "cpu" || device == "model")
    return cpu;
  for (const DeviceInfo &info : listDevices())
    if (device == "auto" || device == "gpu"
            ? info.id.kind == DeviceId::Gpu
            : info.selector == device || info.selector == device + ":0" ||
                  info.id.name == device)
      return {info};
  if (device == "auto")
    return cpu;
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
    if (info.id == first.id && info.driver == first.driver &&
        info.unit != first.unit)
      all.push_back({info});
  return all;
}

Target defaultTarget(const std::string &device) {
  DeviceInfo gpu =
      chooseDevice(device == "cpu" || device == "model" || device == "gpu"
                       ? "auto"
                       : device)
          .info;
  for (const Target &target : builtInTargets())
    if (std::ranges::count(target.pciIds, gpu.pciId))
      return target;
  return findTarget(kDefaultTarget);
}

} // namespace xetune
