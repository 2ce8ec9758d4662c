#include "measure/Device.h"

#include "measure/cpu/CpuDevice.h"
#include "measure/opencl/OpenClDevice.h"
#include "space/Error.h"
#include "space/Text.h"

#include <algorithm>

namespace xetune {

DeviceId DeviceInfo::idFor(const Target &target) const {
  DeviceId result = id;
  if (id.kind == DeviceId::Gpu &&
      (emulated || !std::ranges::count(target.pciIds, pciId)))
    result.kind = DeviceId::Other;
  return result;
}

const Strings &deviceApis() {
  static const Strings names = {"opencl"};
  return names;
}

std::vector<DeviceInfo> listDevices() {
  std::vector<DeviceInfo> all = listOpenClDevices();
  all.insert(all.begin(), describeCpu());
  return all;
}

std::unique_ptr<Device> openDevice(const std::string &selector) {
  return selector == "cpu" ? openCpuDevice() : openOpenClDevice(selector);
}

void checkFits(const std::vector<Tensor> &tensors, const DeviceInfo &device) {
  auto refuseAbove = [](int64_t bytes, int64_t limit, const std::string &what,
                        const std::string &where) {
    if (bytes > limit)
      throw InputError(cat(what, " ", bytes >> 20, " MiB, but ", where, " ",
                           limit >> 20, " MiB; use smaller sizes"));
  };
  int64_t total = 0;
  for (const Tensor &tensor : tensors) {
    total += tensor.bytes();
    refuseAbove(tensor.bytes(), device.maxBufferBytes,
                cat("tensor ", tensor.name, " takes"),
                device.id.name + " allocates at most");
  }
  refuseAbove(total, device.memoryBytes, "the tensors take",
              device.id.name + " has");
  refuseAbove(3 * total, describeCpu().memoryBytes,
              "verifying on three sets of inputs takes", "this machine has");
}

} // namespace xetune
