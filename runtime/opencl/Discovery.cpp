#include "runtime/opencl/Device.h"
#include "runtime/opencl/OpenCl.h"

#include <algorithm>

namespace xetune::runtime::opencl {

std::string describe(cl_int status, const char *call) {
  return cat(call, " returned OpenCL error ", status);
}

static void check(cl_int status, const char *call) {
  if (status != CL_SUCCESS && status != CL_PLATFORM_NOT_FOUND_KHR &&
      status != CL_DEVICE_NOT_FOUND)
    throw MachineError(describe(status, call));
}

/// Asks for the number of objects, and then for the objects.
template <typename Object>
static std::vector<Object> objectsOf(const char *call, auto query,
                                     auto... arguments) {
  cl_uint count = 0;
  check(query(arguments..., 0, nullptr, &count), call);
  std::vector<Object> objects(count);
  if (count > 0)
    check(query(arguments..., count, objects.data(), nullptr), call);
  return objects;
}
#define XETUNE_LIST(Object, name, ...)                                         \
  objectsOf<Object>(#name, XETUNE_SYMBOL(name) __VA_OPT__(, ) __VA_ARGS__)

/// Empty if the driver does not know the query.
template <typename T>
static std::vector<T> listOf(cl_device_id device, cl_device_info query) {
  size_t bytes = 0;
  if (XETUNE_SYMBOL(clGetDeviceInfo)(device, query, 0, nullptr, &bytes) !=
      CL_SUCCESS)
    return {};
  std::vector<T> items((bytes + sizeof(T) - 1) / sizeof(T));
  if (bytes > 0)
    XETUNE_CALL(clGetDeviceInfo, device, query, bytes, items.data(), nullptr);
  return items;
}

template <typename T>
static T numberOf(cl_device_id device, cl_device_info query) {
  std::vector<T> items = listOf<T>(device, query);
  return items.empty() ? 0 : items.front();
}

static std::string textOf(cl_device_id device, cl_device_info query) {
  std::vector<char> letters = listOf<char>(device, query);
  std::string text(letters.begin(), std::ranges::find(letters, '\0'));
  return text.erase(text.find_last_not_of(' ') + 1)
      .erase(0, text.find_first_not_of(' '));
}

static bool isIntelGpu(cl_device_id device) {
  return numberOf<cl_device_type>(device, CL_DEVICE_TYPE) &
             CL_DEVICE_TYPE_GPU &&
         numberOf<cl_uint>(device, CL_DEVICE_VENDOR_ID) == kIntelVendorId;
}

/// A driver may offer a card of several stacks as one device.
static std::vector<cl_device_id> stacksOf(cl_device_id device) {
  if (!isIntelGpu(device) ||
      numberOf<cl_uint>(device, CL_DEVICE_PARTITION_MAX_SUB_DEVICES) < 2 ||
      !(numberOf<cl_device_affinity_domain>(
            device, CL_DEVICE_PARTITION_AFFINITY_DOMAIN) &
        CL_DEVICE_AFFINITY_DOMAIN_NUMA))
    return {device};
  const std::array<cl_device_partition_property, 3> byStack = {
      CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, CL_DEVICE_AFFINITY_DOMAIN_NUMA,
      0};
  return XETUNE_LIST(cl_device_id, clCreateSubDevices, device, byStack.data());
}

static GpuInfo examine(cl_device_id device) {
  auto bytes = [&](cl_device_info query) {
    return int64_t(numberOf<cl_ulong>(device, query));
  };
  auto number = [&](cl_device_info query) {
    return numberOf<cl_uint>(device, query);
  };
  GpuInfo info{.name = textOf(device, CL_DEVICE_NAME),
               .driver = textOf(device, CL_DRIVER_VERSION),
               .memoryBytes = bytes(CL_DEVICE_GLOBAL_MEM_SIZE),
               .maxAllocationBytes = bytes(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
               .cacheBytes = bytes(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
               .isIntelGpu = isIntelGpu(device)};
  if (!info.isIntelGpu)
    return info;
  std::vector<char> uuid = listOf<char>(device, CL_DEVICE_UUID_KHR);
  info.uuid.assign(uuid.begin(), uuid.end());
  info.pciId = number(CL_DEVICE_ID_INTEL);
  info.ipVersion = unpackIpVersion(number(CL_DEVICE_IP_VERSION_INTEL));
  info.cores = number(CL_DEVICE_MAX_COMPUTE_UNITS) /
               std::max(1U, number(CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL));
  info.clockMhz = number(CL_DEVICE_MAX_CLOCK_FREQUENCY);
  if (auto sizes = listOf<size_t>(device, CL_DEVICE_SUB_GROUP_SIZES_INTEL);
      !sizes.empty())
    info.narrowestSubgroup = int64_t(std::ranges::min(sizes));
  info.hasDpas = textOf(device, CL_DEVICE_EXTENSIONS)
                     .find("cl_intel_subgroup_matrix_multiply_accumulate") !=
                 std::string::npos;
  return info;
}

constexpr const char *kLoader = "libOpenCL.so.1";

std::unique_ptr<Gpu> adopt(void *context, void *device) {
  loadLibrary(kLoader);
  return open(cl_device_id(device), examine(cl_device_id(device)),
              cl_context(context));
}

std::vector<FoundGpu> discover() {
  std::vector<FoundGpu> found;
  if (!loadLibrary(kLoader))
    return found;
  for (cl_platform_id platform : XETUNE_LIST(cl_platform_id, clGetPlatformIDs))
    for (cl_device_id device : XETUNE_LIST(cl_device_id, clGetDeviceIDs,
                                           platform, CL_DEVICE_TYPE_ALL))
      if (textOf(device, CL_DEVICE_IL_VERSION).find("SPIR-V") !=
          std::string::npos)
        for (cl_device_id stack : stacksOf(device)) {
          GpuInfo info = examine(stack);
          found.push_back(
              {.info = info, .open = [=] { return open(stack, info); }});
        }
  return found;
}

} // namespace xetune::runtime::opencl
