#include "runtime/ze/Device.h"
#include "runtime/ze/LevelZero.h"

#include <algorithm>
#include <sstream>

namespace xetune::runtime::ze {
namespace {

/// An extension that holds one number. Neither of these two is in the headers
/// of version 1.4, and a driver that does not know one leaves it alone.
struct NumberExtension {
  uint32_t type;
  void *next;
  uint32_t value;
};
/// ZE_extension_device_ip_version.
constexpr uint32_t kIpVersion = 0x1000F;
/// ZE_intel_experimental_device_module_dp_properties, and its flag for dpas.
constexpr uint32_t kDotProducts = 0x30013, kDpas = 2;

} // namespace

std::string describe(ze_result_t result, const char *call) {
  std::ostringstream text;
  text << call << " returned Level Zero error 0x" << std::hex
       << uint32_t(result);
  return text.str();
}

static void check(ze_result_t result, const char *call) {
  if (result != ZE_RESULT_SUCCESS)
    throw MachineError(describe(result, call));
}

/// Asks for the number of items, and then for the items.
template <typename Item, typename Query, typename... Owner>
static std::vector<Item> listOf(Item blank, Query query, const char *call,
                                Owner... owner) {
  uint32_t count = 0;
  check(query(owner..., &count, nullptr), call);
  std::vector<Item> items(count, blank);
  if (count > 0)
    check(query(owner..., &count, items.data()), call);
  return items;
}
#define XETUNE_LIST(blank, name, ...)                                          \
  listOf(blank, XETUNE_SYMBOL(name), #name __VA_OPT__(, ) __VA_ARGS__)

static bool hasExtension(ze_driver_handle_t driver, std::string_view name) {
  return std::ranges::any_of(
      XETUNE_LIST(ze_driver_extension_properties_t{},
                  zeDriverGetExtensionProperties, driver),
      [&](const auto &extension) { return extension.name == name; });
}

/// Intel's driver adds its build to 1.3.0, packed in 8, 8 and 16 bits.
static std::string versionOf(ze_driver_handle_t driver) {
  constexpr uint32_t kFirstVersion = 0x01030000;
  ze_driver_properties_t properties{.stype =
                                        ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
  XETUNE_CALL(zeDriverGetProperties, driver, &properties);
  uint32_t version = properties.driverVersion;
  return version < kFirstVersion
             ? std::to_string(version)
             : "1.3." + std::to_string(version - kFirstVersion);
}

static void addInstructions(Device &device) {
  ze_device_compute_properties_t compute{
      .stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
  XETUNE_CALL(zeDeviceGetComputeProperties, device.handle, &compute);
  if (compute.numSubGroupSizes > 0)
    device.info.narrowestSubgroup = std::ranges::min(
        std::span(compute.subGroupSizes, compute.numSubGroupSizes));

  NumberExtension dotProducts{.type = kDotProducts, .value = kDpas};
  ze_device_module_properties_t module{
      .stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES,
      .pNext = &dotProducts};
  XETUNE_CALL(zeDeviceGetModuleProperties, device.handle, &module);
  device.info.hasDpas = dotProducts.value & kDpas;

  auto groups = XETUNE_LIST(
      ze_command_queue_group_properties_t{
          .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES},
      zeDeviceGetCommandQueueGroupProperties, device.handle);
  device.computeGroup =
      std::ranges::find_if(
          groups,
          [](const auto &group) {
            return group.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
          }) -
      groups.begin();
}

static void addMemory(Device &device) {
  GpuInfo &info = device.info;
  for (const auto &memory : XETUNE_LIST(
           ze_device_memory_properties_t{
               .stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES},
           zeDeviceGetMemoryProperties, device.handle))
    info.memoryBytes = std::max(info.memoryBytes, int64_t(memory.totalSize));
  for (const auto &cache : XETUNE_LIST(
           ze_device_cache_properties_t{
               .stype = ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES},
           zeDeviceGetCacheProperties, device.handle))
    info.cacheBytes = std::max(info.cacheBytes, int64_t(cache.cacheSize));
  device.takesCompressionHints =
      hasExtension(device.driver, ZE_MEMORY_COMPRESSION_HINTS_EXT_NAME);
}

static std::optional<Device> examine(ze_driver_handle_t driver,
                                     ze_device_handle_t handle) {
  NumberExtension ipVersion{.type = kIpVersion};
  // With this type, `timerResolution` is in ticks per second. With the older
  // one it is in nanoseconds per tick, rounded to a whole number.
  ze_device_properties_t properties{.stype =
                                        ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2,
                                    .pNext = &ipVersion,
                                    .type = ZE_DEVICE_TYPE_GPU};
  XETUNE_CALL(zeDeviceGetProperties, handle, &properties);
  if (properties.type != ZE_DEVICE_TYPE_GPU ||
      properties.vendorId != kIntelVendorId)
    return std::nullopt;
  Device device{
      .driver = driver,
      .handle = handle,
      .info = {.name = properties.name,
               .driver = versionOf(driver),
               .maxAllocationBytes = int64_t(properties.maxMemAllocSize),
               .isIntelGpu = true,
               .uuid = {std::begin(properties.uuid.id),
                        std::end(properties.uuid.id)},
               .pciId = properties.deviceId,
               .ipVersion = unpackIpVersion(ipVersion.value),
               .cores = int64_t{properties.numSlices} *
                        properties.numSubslicesPerSlice,
               .clockMhz = properties.coreClockRate},
      .ticksPerSecond = double(properties.timerResolution),
      .timestampBits = properties.kernelTimestampValidBits};
  // Slices times subslices also counts the cores that are fused off.
  if (hasExtension(driver, ZE_EU_COUNT_EXT_NAME) &&
      properties.numEUsPerSubslice > 0) {
    ze_eu_count_ext_t engines{.stype = ZE_STRUCTURE_TYPE_EU_COUNT_EXT};
    properties.pNext = &engines;
    XETUNE_CALL(zeDeviceGetProperties, handle, &properties);
    device.info.cores = engines.numTotalEUs / properties.numEUsPerSubslice;
  }
  addInstructions(device);
  addMemory(device);
  return device;
}

/// Under ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE a card is one device, with its
/// stacks as sub-devices. In the other modes each stack is a device, and has
/// none.
static std::vector<ze_device_handle_t> stacksOf(ze_device_handle_t device) {
  auto stacks =
      XETUNE_LIST(ze_device_handle_t{}, zeDeviceGetSubDevices, device);
  return stacks.empty() ? std::vector{device} : stacks;
}

constexpr const char *kLoader = "libze_loader.so.1";

Device identify(ze_device_handle_t handle) {
  loadLibrary(kLoader);
  ze_device_properties_t properties{
      .stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, .type = ZE_DEVICE_TYPE_GPU};
  XETUNE_CALL(zeDeviceGetProperties, handle, &properties);
  ze_device_memory_access_properties_t access{
      .stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES};
  XETUNE_CALL(zeDeviceGetMemoryAccessProperties, handle, &access);
  return {.handle = handle,
          .info = {.name = properties.name,
                   .isIntelGpu = properties.type == ZE_DEVICE_TYPE_GPU &&
                                 properties.vendorId == kIntelVendorId,
                   .pciId = properties.deviceId},
          .reachesSystemMemory = (access.sharedSystemAllocCapabilities &
                                  ZE_MEMORY_ACCESS_CAP_FLAG_RW) != 0};
}

std::vector<FoundGpu> discover() {
  std::vector<FoundGpu> found;
  // With no driver or no GPU, this fails.
  if (!loadLibrary(kLoader) ||
      XETUNE_SYMBOL(zeInit)(ZE_INIT_FLAG_GPU_ONLY) != ZE_RESULT_SUCCESS)
    return found;
  for (ze_driver_handle_t driver :
       XETUNE_LIST(ze_driver_handle_t{}, zeDriverGet))
    for (ze_device_handle_t card :
         XETUNE_LIST(ze_device_handle_t{}, zeDeviceGet, driver))
      for (ze_device_handle_t stack : stacksOf(card))
        if (std::optional<Device> device = examine(driver, stack))
          found.push_back({.info = device->info,
                           .open = [device] { return open(*device); }});
  return found;
}

} // namespace xetune::runtime::ze
