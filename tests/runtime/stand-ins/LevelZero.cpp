// Takes the place of Level Zero's loader. It executes machine code on `sim`,
// and SPIR-V on `cpu`. It has the settings of Faults.h, and these:
//
//   STAND_IN_BUILD     the driver's build number
//   STAND_IN_MICROSECONDS  how long each launch seems to take
//   STAND_IN_CORRUPT   a part of a built-in's name; a module that calls such a
//                      one leaves a wrong bit in its last argument
#include "codegen/compiler/SpirvModule.h"
#include "space/Error.h"
#include "tests/runtime/stand-ins/CpuModule.h"
#include "tests/runtime/stand-ins/Faults.h"
#include "tests/runtime/stand-ins/Native.h"

#include <level_zero/ze_api.h>

#include <atomic>
#include <cstring>
#include <numeric>
#include <set>

using namespace stand_in;

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier)
struct _ze_device_handle_t {
  /// Absent for a card whose stacks are its sub-devices.
  std::optional<uint32_t> stack;
};

struct _ze_command_list_handle_t {
  uint32_t stack;
  bool isImmediate;
  /// Level Zero forbids two threads to use a list at once.
  std::atomic<bool> isInUse;
  /// The build flags of each launch since the last reset.
  std::vector<std::string> flags;
};

struct _ze_command_queue_handle_t {
  ze_command_list_handle_t running = nullptr;
};

struct _ze_module_handle_t {
  std::string spirv, flags;
  MachineCode native;
  std::optional<CpuModule> loaded;
};

struct _ze_kernel_handle_t {
  ze_module_handle_t module;
  xetune::Launch launch;
  std::vector<uint64_t> arguments;
};

struct _ze_event_handle_t {
  ze_kernel_timestamp_data_t times;
  ze_event_scope_flags_t scope;
};

constexpr ze_result_t kOk = ZE_RESULT_SUCCESS;
// A B580's timer.
constexpr uint64_t kTicksPerSecond = 19'200'000, kTimestampBits = 32;
/// What the host's gap before a launch on an immediate list adds to a time, and
/// so does the cache flush of an event that has a scope.
constexpr uint64_t kOverheadTicks = 192;
constexpr uint64_t kMemoryBytes = uint64_t{12} << 30;

static Fate fate = Fate::Runs;
static uint32_t ticks = 0;
static std::map<uint64_t, xetune::Region> allocations;
/// What has run since the host last wrote, and would compute the same again.
static std::set<std::pair<ze_kernel_handle_t, std::vector<uint64_t>>> repeats;

template <typename T>
static ze_result_t answer(const std::vector<T> &items, uint32_t *count,
                          T *out) {
  *count = items.size();
  if (out)
    std::ranges::copy(items, out);
  return kOk;
}

template <typename T>
static ze_result_t destroy(T *object) {
  delete object;
  return kOk;
}

static std::vector<ze_device_handle_t> stacks() {
  static std::array<_ze_device_handle_t, 4> all = {{{0}, {1}, {2}, {3}}};
  std::vector<ze_device_handle_t> handles(stackCount());
  std::iota(handles.begin(), handles.end(), all.data());
  return handles;
}

ze_result_t zeInit(ze_init_flags_t) { return kOk; }

ze_result_t zeDriverGet(uint32_t *count, ze_driver_handle_t *drivers) {
  return answer({ze_driver_handle_t(&ticks)}, count, drivers);
}

ze_result_t zeDriverGetProperties(ze_driver_handle_t,
                                  ze_driver_properties_t *properties) {
  properties->driverVersion =
      0x01030000 + std::stoi(setting("STAND_IN_BUILD", "33578"));
  return kOk;
}

ze_result_t
zeDriverGetExtensionProperties(ze_driver_handle_t, uint32_t *count,
                               ze_driver_extension_properties_t *extensions) {
  return answer({}, count, extensions);
}

ze_result_t zeDeviceGet(ze_driver_handle_t, uint32_t *count,
                        ze_device_handle_t *devices) {
  static _ze_device_handle_t card;
  return answer(setting("ZE_FLAT_DEVICE_HIERARCHY") == "COMPOSITE"
                    ? std::vector{&card}
                    : stacks(),
                count, devices);
}

ze_result_t zeDeviceGetSubDevices(ze_device_handle_t device, uint32_t *count,
                                  ze_device_handle_t *devices) {
  return answer(device->stack ? std::vector<ze_device_handle_t>() : stacks(),
                count, devices);
}

ze_result_t zeDeviceGetProperties(ze_device_handle_t device,
                                  ze_device_properties_t *properties) {
  bool inHertz = properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
  if (auto *extension = static_cast<ze_base_properties_t *>(properties->pNext))
    std::memcpy(extension + 1, &kIpVersion, sizeof(kIpVersion));
  properties->type = ZE_DEVICE_TYPE_GPU;
  properties->vendorId = kVendorId;
  properties->deviceId = deviceId();
  properties->coreClockRate = 2850;
  properties->maxMemAllocSize = uint64_t{4} << 30;
  properties->numSlices = 1;
  properties->numSubslicesPerSlice = kCores;
  properties->numEUsPerSubslice = kEnginesPerCore;
  properties->timerResolution =
      inHertz ? kTicksPerSecond : 1'000'000'000 / kTicksPerSecond;
  properties->kernelTimestampValidBits = kTimestampBits;
  std::ranges::copy(uuidOf(device->stack.value_or(0)), properties->uuid.id);
  std::ranges::copy(std::string_view(kName), properties->name);
  return kOk;
}

ze_result_t
zeDeviceGetComputeProperties(ze_device_handle_t,
                             ze_device_compute_properties_t *properties) {
  return answer({16, 32}, &properties->numSubGroupSizes,
                properties->subGroupSizes);
}

ze_result_t zeDeviceGetModuleProperties(ze_device_handle_t,
                                        ze_device_module_properties_t *) {
  return kOk;
}

ze_result_t zeDeviceGetCommandQueueGroupProperties(
    ze_device_handle_t, uint32_t *count,
    ze_command_queue_group_properties_t *groups) {
  return answer({{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES,
                  .flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY},
                 {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES,
                  .flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE}},
                count, groups);
}

ze_result_t
zeDeviceGetMemoryProperties(ze_device_handle_t, uint32_t *count,
                            ze_device_memory_properties_t *memories) {
  return answer({{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES,
                  .totalSize = kMemoryBytes}},
                count, memories);
}

ze_result_t zeDeviceGetCacheProperties(ze_device_handle_t, uint32_t *count,
                                       ze_device_cache_properties_t *caches) {
  return answer({{.stype = ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES,
                  .cacheSize = 18 << 20}},
                count, caches);
}

ze_result_t
zeDeviceGetMemoryAccessProperties(ze_device_handle_t,
                                  ze_device_memory_access_properties_t *) {
  return kOk;
}

ze_result_t zeContextCreate(ze_driver_handle_t, const ze_context_desc_t *,
                            ze_context_handle_t *context) {
  *context = ze_context_handle_t(&ticks);
  return kOk;
}

ze_result_t zeContextDestroy(ze_context_handle_t) { return kOk; }

static ze_result_t createList(ze_device_handle_t device, uint32_t group,
                              bool isImmediate,
                              ze_command_list_handle_t *list) {
  if (!device->stack || group != 1)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  *list = new _ze_command_list_handle_t{*device->stack, isImmediate};
  return kOk;
}

ze_result_t zeCommandListCreateImmediate(ze_context_handle_t,
                                         ze_device_handle_t device,
                                         const ze_command_queue_desc_t *desc,
                                         ze_command_list_handle_t *list) {
  return createList(device, desc->ordinal, true, list);
}

/// Its commands take effect as they are appended, too.
ze_result_t zeCommandListCreate(ze_context_handle_t, ze_device_handle_t device,
                                const ze_command_list_desc_t *desc,
                                ze_command_list_handle_t *list) {
  return createList(device, desc->commandQueueGroupOrdinal, false, list);
}

ze_result_t zeCommandListClose(ze_command_list_handle_t) { return kOk; }

ze_result_t zeCommandListReset(ze_command_list_handle_t list) {
  list->flags.clear();
  return kOk;
}

ze_result_t zeCommandQueueCreate(ze_context_handle_t, ze_device_handle_t,
                                 const ze_command_queue_desc_t *,
                                 ze_command_queue_handle_t *queue) {
  *queue = new _ze_command_queue_handle_t;
  return kOk;
}

ze_result_t zeCommandQueueDestroy(ze_command_queue_handle_t queue) {
  return destroy(queue);
}

ze_result_t zeCommandQueueExecuteCommandLists(ze_command_queue_handle_t queue,
                                              uint32_t,
                                              ze_command_list_handle_t *lists,
                                              ze_fence_handle_t) {
  queue->running = lists[0];
  return kOk;
}

ze_result_t zeCommandListDestroy(ze_command_list_handle_t list) {
  return destroy(list);
}

ze_result_t zeModuleCreate(ze_context_handle_t, ze_device_handle_t,
                           const ze_module_desc_t *desc,
                           ze_module_handle_t *module,
                           ze_module_build_log_handle_t *) {
  std::string code(reinterpret_cast<const char *>(desc->pInputModule),
                   desc->inputSize);
  MachineCode native(code);
  if (desc->format == ZE_MODULE_FORMAT_NATIVE)
    code = spirvInside(code);
  else
    delay("STAND_IN_COMPILE_MS");

  if (code.empty())
    return ZE_RESULT_ERROR_INVALID_NATIVE_BINARY;
  noteBuild(desc->pBuildFlags);
  *module = new _ze_module_handle_t{
      .spirv = code, .flags = desc->pBuildFlags, .native = std::move(native)};
  return kOk;
}

ze_result_t zeModuleGetNativeBinary(ze_module_handle_t module, size_t *size,
                                    uint8_t *bytes) {
  std::string code = std::string(kOwnCode) + module->spirv;
  *size = code.size();
  if (bytes)
    std::ranges::copy(code, bytes);
  return kOk;
}

ze_result_t zeModuleDestroy(ze_module_handle_t module) {
  return destroy(module);
}

ze_result_t zeKernelCreate(ze_module_handle_t module,
                           const ze_kernel_desc_t *desc,
                           ze_kernel_handle_t *kernel) {
  *kernel = new _ze_kernel_handle_t{.module = module,
                                    .launch = {.kernel = desc->pKernelName}};
  return kOk;
}

ze_result_t zeKernelDestroy(ze_kernel_handle_t kernel) {
  repeats.clear();
  return destroy(kernel);
}

ze_result_t zeKernelGetProperties(ze_kernel_handle_t kernel,
                                  ze_kernel_properties_t *properties) {
  properties->numKernelArgs = xetune::SpirvModule(kernel->module->spirv)
                                  .kernels[kernel->launch.kernel]
                                  .parameters.size();
  properties->spillMemSize = kSpillBytes;
  return kOk;
}

ze_result_t zeKernelSetArgumentValue(ze_kernel_handle_t kernel, uint32_t index,
                                     size_t size, const void *value) {
  kernel->arguments.resize(
      std::max<size_t>(kernel->arguments.size(), index + 1));
  std::memcpy(&kernel->arguments[index], value, size);
  return kOk;
}

ze_result_t zeKernelSetGroupSize(ze_kernel_handle_t kernel, uint32_t x,
                                 uint32_t y, uint32_t z) {
  kernel->launch.block = {x, y, z};
  return kOk;
}

ze_result_t zeMemAllocDevice(ze_context_handle_t,
                             const ze_device_mem_alloc_desc_t *, size_t bytes,
                             size_t alignment, ze_device_handle_t,
                             void **memory) {
  if (posix_memalign(memory, alignment, bytes) != 0)
    return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  allocations[uint64_t(*memory)] = {.data = static_cast<std::byte *>(*memory),
                                    .bytes = int64_t(bytes),
                                    .writable = true};
  return kOk;
}

ze_result_t zeMemFree(ze_context_handle_t, void *memory) {
  allocations.erase(uint64_t(memory));
  std::free(memory);
  return kOk;
}

ze_result_t zeMemGetAddressRange(ze_context_handle_t, const void *address,
                                 void **base, size_t *size) {
  for (const auto &[start, region] : allocations)
    if (uint64_t(address) - start < uint64_t(region.bytes)) {
      *base = region.data;
      *size = region.bytes;
      return kOk;
    }
  return ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

ze_result_t zeMemGetAllocProperties(ze_context_handle_t context,
                                    const void *address,
                                    ze_memory_allocation_properties_t *found,
                                    ze_device_handle_t *) {
  void *base = nullptr;
  size_t size = 0;
  found->type = zeMemGetAddressRange(context, address, &base, &size) == kOk
                    ? ZE_MEMORY_TYPE_SHARED
                    : ZE_MEMORY_TYPE_UNKNOWN;
  return kOk;
}

ze_result_t zeVirtualMemGetAccessAttribute(ze_context_handle_t, const void *,
                                           size_t,
                                           ze_memory_access_attribute_t *,
                                           size_t *) {
  return ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

/// The timer wraps around during the first launch that the pool serves.
ze_result_t zeEventPoolCreate(ze_context_handle_t, const ze_event_pool_desc_t *,
                              uint32_t, ze_device_handle_t *,
                              ze_event_pool_handle_t *pool) {
  ticks = UINT32_MAX - 9;
  *pool = ze_event_pool_handle_t(&ticks);
  return kOk;
}

ze_result_t zeEventPoolDestroy(ze_event_pool_handle_t) { return kOk; }

ze_result_t zeEventCreate(ze_event_pool_handle_t, const ze_event_desc_t *desc,
                          ze_event_handle_t *event) {
  *event = new _ze_event_handle_t{.scope = desc->signal};
  return kOk;
}

ze_result_t zeEventDestroy(ze_event_handle_t event) { return destroy(event); }

ze_result_t zeCommandListAppendMemoryCopy(ze_command_list_handle_t, void *to,
                                          const void *from, size_t bytes,
                                          ze_event_handle_t, uint32_t,
                                          ze_event_handle_t *) {
  std::memcpy(to, from, bytes);
  repeats.clear();
  return kOk;
}

static void execute(_ze_kernel_handle_t &kernel) try {
  std::vector<xetune::Region> regions;
  // A tensor may be a slice, which starts within its allocation.
  for (uint64_t argument : kernel.arguments)
    for (const auto &[start, region] : allocations)
      if (argument - start < uint64_t(region.bytes))
        regions.push_back(region);
  _ze_module_handle_t &module = *kernel.module;
  if (module.native.load()) {
    module.native.run(kernel.launch, kernel.arguments, regions);
  } else {
    if (!module.loaded)
      module.loaded.emplace(module.spirv);
    module.loaded->run(kernel.launch, kernel.arguments, regions);
  }
  if (std::string name = setting("STAND_IN_CORRUPT");
      !name.empty() && module.spirv.find(name) != std::string::npos)
    regions.back().data[3] ^= std::byte{0x40};
} catch (const xetune::CandidateError &) {
  fate = Fate::Lost;
}

ze_result_t zeCommandListAppendLaunchKernel(ze_command_list_handle_t list,
                                            ze_kernel_handle_t kernel,
                                            const ze_group_count_t *grid,
                                            ze_event_handle_t done, uint32_t,
                                            ze_event_handle_t *) {
  xetune::Launch &launch = kernel->launch;
  launch.grid = {grid->groupCountX, grid->groupCountY, grid->groupCountZ};
  size_t lanes = 1;
  for (size_t axis = 0; axis < launch.grid.size(); ++axis)
    lanes *= launch.grid[axis].value * launch.block[axis];
  if (fate == Fate::Lost || !startLaunch(launch.kernel, list->stack, lanes))
    return ZE_RESULT_ERROR_DEVICE_LOST;
  if (list->isInUse.exchange(true))
    return ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE;
  if (launch.kernel != kFlushKernel &&
      repeats.emplace(kernel, kernel->arguments).second)
    execute(*kernel);
  list->flags.push_back(kernel->module->flags);
  list->isInUse = false;
  if (!done)
    return kOk;
  if (static std::set<std::string> timed;
      launch.kernel != kFlushKernel &&
      timed.insert(kernel->module->spirv).second)
    delay("STAND_IN_TIME_MS");
  ticks += list->isImmediate ? kOverheadTicks : 0;
  done->times.kernelStart = ticks;
  ticks += done->scope ? kOverheadTicks : 0;
  if (!hasBrokenTimer())
    ticks += (std::stoull(setting("STAND_IN_MICROSECONDS", "2500")) +
              std::hash<std::string>()(kernel->module->spirv) %
                  std::stoull(setting("STAND_IN_SPREAD", "1"))) *
             kTicksPerSecond / 1'000'000;
  done->times.kernelEnd = ticks;
  return kOk;
}

ze_result_t zeCommandListAppendBarrier(ze_command_list_handle_t,
                                       ze_event_handle_t, uint32_t,
                                       ze_event_handle_t *) {
  return fate == Fate::Lost ? ZE_RESULT_ERROR_DEVICE_LOST : kOk;
}

ze_result_t zeCommandQueueSynchronize(ze_command_queue_handle_t queue,
                                      uint64_t nanoseconds) {
  for (const std::string &flags : queue->running->flags)
    if (fate == Fate::Runs)
      fate = fateOf(flags);
  if (fate != Fate::Hung)
    return fate == Fate::Lost ? ZE_RESULT_ERROR_DEVICE_LOST : kOk;
  usleep(nanoseconds / 1000);
  return ZE_RESULT_NOT_READY;
}

ze_result_t zeEventQueryKernelTimestamp(ze_event_handle_t event,
                                        ze_kernel_timestamp_result_t *result) {
  *result = {.global = event->times, .context = event->times};
  return kOk;
}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)
