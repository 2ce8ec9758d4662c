#include "measure/Device.h"

#include "measure/cpu/CpuDevice.h"
#include "measure/gpu/GpuDevice.h"
#include "measure/gpu/GpuTarget.h"
#include "space/Error.h"
#include "space/Text.h"

#include <algorithm>
#include <cstring>

namespace xetune {

DeviceId DeviceInfo::idFor(const Target &target) const {
  DeviceId result = id;
  if (id.kind == DeviceId::Gpu && !describesGpu(target, details))
    result.kind = DeviceId::Other;
  return result;
}

uint64_t bitsOf(const Scalar &scalar) {
  uint64_t bits = 0;
  std::memcpy(&bits, scalar.bytes.data(), scalar.bytes.size());
  return bits;
}

const Strings &deviceApis() {
  static const Strings names = [] {
    Strings all;
    for (const runtime::Api &api : runtime::apis())
      all.push_back(api.name);
    return all;
  }();
  return names;
}

std::vector<DeviceInfo> listDevices() {
  std::vector<DeviceInfo> all = listGpuDevices();
  all.insert(all.begin(), describeCpu());
  return all;
}

std::optional<Target> findGuessedTarget(const std::string &name) {
  for (const DeviceInfo &info : listGpuDevices())
    if (info.isUsableGpu())
      if (Target target = makeTarget(guessTarget(info.details));
          target.name == name)
        return target;
  return std::nullopt;
}

std::unique_ptr<Device> openDevice(const std::string &selector) {
  return selector == "cpu" ? openCpuDevice() : openGpuDevice(selector);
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
