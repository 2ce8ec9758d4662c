#include "measure/opencl/Api.h"
#include "measure/opencl/OpenClDevice.h"
#include "space/Error.h"
#include "space/Text.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>

namespace xetune {

constexpr cl_uint kIntel = 0x8086;

std::string describe(const cl::Error &error) {
  return cat(error.what(), " returned OpenCL error ", error.err());
}

bool hasExtension(const cl::Device &device, const std::string &name) {
  return cat(" ", device.getInfo<CL_DEVICE_EXTENSIONS>(), " ")
             .find(cat(" ", name, " ")) != std::string::npos;
}

/// A driver older than OpenCL 2.1 does not know the query.
static bool loadsSpirv(const cl::Device &device) {
  std::string formats;
  try {
    device.getInfo(CL_DEVICE_IL_VERSION, &formats);
  } catch (const cl::Error &) {
    return false;
  }
  return formats.find("SPIR-V") != std::string::npos;
}

static bool isIntelGpu(const cl::Device &device) {
  return device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU &&
         device.getInfo<CL_DEVICE_VENDOR_ID>() == kIntel &&
         hasExtension(device, "cl_intel_device_attribute_query");
}

/// A driver may offer a card of several stacks as one device, but a target
/// describes one stack.
static std::vector<cl::Device> stacksOf(cl::Device device) {
  if (!isIntelGpu(device) ||
      device.getInfo<CL_DEVICE_PARTITION_MAX_SUB_DEVICES>() < 2 ||
      !(device.getInfo<CL_DEVICE_PARTITION_AFFINITY_DOMAIN>() &
        CL_DEVICE_AFFINITY_DOMAIN_NUMA))
    return {device};
  const std::array<cl_device_partition_property, 3> byStack = {
      CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, CL_DEVICE_AFFINITY_DOMAIN_NUMA,
      0};
  std::vector<cl::Device> stacks;
  device.createSubDevices(byStack.data(), &stacks);
  return stacks;
}

/// Without a UUID, all GPUs of one model count as one, which is slow but safe.
static std::string unitOf(const cl::Device &device, const DeviceId &id) {
  if (!hasExtension(device, "cl_khr_device_uuid"))
    return id.identity;
  return llvm::toHex(device.getInfo<CL_DEVICE_UUID_KHR>(), true);
}

static DeviceInfo describe(const cl::Device &device) {
  std::string name =
      llvm::StringRef(device.getInfo<CL_DEVICE_NAME>()).trim().str();
  DeviceInfo info{
      .id = {DeviceId::Other, "opencl:" + name, name},
      .driver = device.getInfo<CL_DRIVER_VERSION>(),
      .emulated =
          !hasExtension(device, "cl_intel_subgroup_2d_block_io") ||
          !hasExtension(device, "cl_intel_subgroup_matrix_multiply_accumulate"),
      .memoryBytes = int64_t(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>()),
      .maxBufferBytes =
          int64_t(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>())};
  if (isIntelGpu(device)) {
    device.getInfo(CL_DEVICE_ID_INTEL, &info.pciId);
    info.id.kind = DeviceId::Gpu;
    info.id.identity = "8086:" + llvm::utohexstr(info.pciId, true, 4);
    info.unit = unitOf(device, info.id);
  }
  return info;
}

std::vector<std::pair<cl::Device, DeviceInfo>> discoverOpenClDevices() {
  std::vector<std::pair<cl::Device, DeviceInfo>> found;
  try {
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    for (const cl::Platform &platform : platforms) {
      std::vector<cl::Device> devices;
      platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
      for (const cl::Device &device : devices)
        if (loadsSpirv(device))
          for (const cl::Device &stack : stacksOf(device))
            found.emplace_back(stack, describe(stack));
    }
  } catch (const cl::Error &error) {
    if (error.err() != CL_PLATFORM_NOT_FOUND_KHR)
      throw MachineError(describe(error));
  }
  std::ranges::stable_sort(found, {}, [](const auto &entry) {
    return std::pair(entry.second.id.kind, entry.second.emulated);
  });
  for (size_t i = 0; i < found.size(); ++i)
    found[i].second.selector = cat("opencl:", i);
  return found;
}

std::vector<DeviceInfo> listOpenClDevices() {
  std::vector<DeviceInfo> all;
  for (auto &entry : discoverOpenClDevices())
    all.push_back(entry.second);
  return all;
}

} // namespace xetune
