#include "measure/Device.h"

#include "measure/cpu/CpuDevice.h"
#include "measure/gpu/GpuDevice.h"
#include "measure/gpu/GpuTarget.h"
#include "measure/model/ModelDevice.h"
#include "measure/sim/SimDevice.h"
#include "space/Error.h"
#include "space/Text.h"

#include <algorithm>
#include <unistd.h>

namespace xetune {
namespace {

struct BuiltInDevice {
  DeviceInfo (*describe)();
  std::unique_ptr<Device> (*open)();
};

constexpr BuiltInDevice kBuiltInDevices[] = {
    {describeCpu, openCpuDevice},
    {describeModel, openModelDevice},
    {describeSim, openSimDevice},
};

} // namespace

static int64_t hostMemoryBytes() {
  return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE);
}

DeviceInfo describeBuiltIn(const DeviceId &id, const std::string &description) {
  return {.selector = id.name,
          .id = id,
          .driver = kBuiltInDriver,
          .description = description,
          .memoryBytes = hostMemoryBytes(),
          .maxBufferBytes = hostMemoryBytes()};
}

DeviceId DeviceInfo::idFor(const Target &target) const {
  DeviceId result = id;
  if (id.isTarget() && !describesGpu(target, details))
    result.kind = DeviceId::Other;
  return result;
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

std::vector<DeviceInfo> builtInDevices() {
  std::vector<DeviceInfo> all;
  for (const BuiltInDevice &device : kBuiltInDevices)
    all.push_back(device.describe());
  return all;
}

std::vector<DeviceInfo> listDevices() {
  std::vector<DeviceInfo> all = builtInDevices();
  std::ranges::move(listGpuDevices(), std::back_inserter(all));
  std::ranges::stable_partition(all, std::not_fn(&DeviceInfo::estimates));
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
  for (const BuiltInDevice &device : kBuiltInDevices)
    if (device.describe().selector == selector)
      return device.open();
  return openGpuDevice(selector);
}

void checkFits(const std::vector<Tensor> &tensors, const DeviceInfo &device) {
  auto refuseAbove = [](int64_t bytes, int64_t limit, const std::string &what,
                        const std::string &where) {
    if (bytes > limit)
      throw InputError(cat(what, " ", bytes >> 20, " MiB, but ", where, " ",
                           limit >> 20, " MiB; use smaller sizes"));
  };
  int64_t total = 0;
  for (const Tensor &tensor : tensors)
    total += tensor.bytes();
  if (device.hasDriver()) {
    for (const Tensor &tensor : tensors)
      refuseAbove(tensor.bytes(), device.maxBufferBytes,
                  cat("tensor ", tensor.name, " takes"),
                  device.id.name + " allocates at most");
    refuseAbove(total, device.memoryBytes, "the tensors take",
                device.id.name + " has");
  }
  // The verifier holds three sets, each with a second copy of what a kernel
  // both reads and writes. The last quarter is for the reference and for the
  // system.
  for (const Tensor &tensor : tensors)
    total += tensor.access == Access::ReadWrite ? tensor.bytes() : 0;
  refuseAbove(total, hostMemoryBytes() / 4, "the tensors take",
              "a quarter of this machine's memory, which verifying allows, is");
}

} // namespace xetune
