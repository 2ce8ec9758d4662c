#include "runtime/ze/Device.h"
#include "runtime/ze/LevelZero.h"

#include <bit>

namespace xetune::runtime::ze {
namespace {

class ZeGpu : public Gpu {
public:
  explicit ZeGpu(const Device &device);
  ZeGpu(const Device &device, ze_context_handle_t adopted)
      : Gpu(device.info), device(device), context(adopted) {}

  std::string nativeCode(const Kernel &kernel) override;
  void enqueue(void *to, const Sequence &sequence) override;
  const char *whyUnusable(const Argument &memory, int64_t bytes) override;
  Handle allocate(size_t bytes) override;
  void write(const Handle &memory, std::span<const std::byte> bytes) override {
    copy(memory.get(), bytes.data(), bytes.size());
  }
  void read(const Handle &memory, std::span<std::byte> bytes) override {
    copy(bytes.data(), memory.get(), bytes.size());
  }
  void run(const Sequence &sequence) override {
    submit([&] { enqueue(list, sequence); });
  }
  std::vector<double>
  time(const std::vector<const Sequence *> &sequences) override;

protected:
  std::vector<Kernel> build(const Module &module,
                            const std::vector<std::string> &kernels) override;

private:
  /// The events are destroyed before their pool.
  struct Events {
    Handle pool;
    std::vector<Handle> owned;
    ze_event_handle_t operator[](size_t i) const {
      return ze_event_handle_t(owned[i].get());
    }
  };

  void check(ze_result_t result, const char *call);
  Handle create(const Module &module);
  Events makeTimers(size_t count);
  void submit(const std::function<void()> &record);
  void copy(void *to, const void *from, size_t bytes);
  void append(ze_command_list_handle_t to, const Command &launch,
              ze_event_handle_t done);

  Device device;
  ze_context_handle_t context = nullptr;
  ze_command_queue_handle_t queue = nullptr;
  ze_command_list_handle_t list = nullptr;
  Handle ownedContext, ownedQueue, ownedList;
};

} // namespace

void ZeGpu::check(ze_result_t result, const char *call) {
  switch (result) {
  case ZE_RESULT_SUCCESS:
    return;
  case ZE_RESULT_ERROR_DEVICE_LOST:
    fail(Status::Crash, describe(result, call));
  case ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED:
  case ZE_RESULT_ERROR_INVALID_NATIVE_BINARY:
  case ZE_RESULT_ERROR_INVALID_KERNEL_NAME:
  case ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX:
  case ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE:
  case ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION:
  case ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION:
    fail(Status::CompileError, describe(result, call));
  default:
    throw MachineError(describe(result, call));
  }
}

ZeGpu::ZeGpu(const Device &device) : Gpu(device.info), device(device) {
  ze_context_desc_t contextDesc{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  XETUNE_CALL(zeContextCreate, device.driver, &contextDesc, &context);
  ownedContext = own(context, XETUNE_SYMBOL(zeContextDestroy));
  // A synchronous queue would wait for each command, with no deadline.
  ze_command_queue_desc_t queueDesc{.stype =
                                        ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                    .ordinal = device.computeGroup,
                                    .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  XETUNE_CALL(zeCommandQueueCreate, context, device.handle, &queueDesc, &queue);
  ownedQueue = own(queue, XETUNE_SYMBOL(zeCommandQueueDestroy));
  ze_command_list_desc_t listDesc{.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                  .commandQueueGroupOrdinal =
                                      device.computeGroup};
  XETUNE_CALL(zeCommandListCreate, context, device.handle, &listDesc, &list);
  ownedList = own(list, XETUNE_SYMBOL(zeCommandListDestroy));
}

Handle ZeGpu::create(const Module &module) {
  std::string_view code = module.native.empty() ? module.spirv : module.native;
  ze_module_desc_t desc{
      .stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
      .format = module.native.empty() ? ZE_MODULE_FORMAT_IL_SPIRV
                                      : ZE_MODULE_FORMAT_NATIVE,
      .inputSize = code.size(),
      .pInputModule = reinterpret_cast<const uint8_t *>(code.data()),
      .pBuildFlags = module.buildFlags.c_str()};
  ze_module_handle_t built = nullptr;
  ze_module_build_log_handle_t log = nullptr;
  ze_result_t result = XETUNE_SYMBOL(zeModuleCreate)(context, device.handle,
                                                     &desc, &built, &log);
  Handle ownedLog =
      log ? own(log, XETUNE_SYMBOL(zeModuleBuildLogDestroy)) : nullptr;
  if (log && (result == ZE_RESULT_ERROR_MODULE_BUILD_FAILURE ||
              result == ZE_RESULT_ERROR_MODULE_LINK_FAILURE)) {
    size_t size = 0;
    XETUNE_CALL(zeModuleBuildLogGetString, log, &size, nullptr);
    std::vector<char> text(size + 1);
    XETUNE_CALL(zeModuleBuildLogGetString, log, &size, text.data());
    fail(Status::CompileError,
         describe(result, "zeModuleCreate") + ": " + text.data());
  }
  check(result, "zeModuleCreate");
  return own(built, XETUNE_SYMBOL(zeModuleDestroy));
}

std::string ZeGpu::nativeCode(const Kernel &kernel) {
  auto *module = ze_module_handle_t(kernel.module.get());
  size_t size = 0;
  XETUNE_CALL(zeModuleGetNativeBinary, module, &size, nullptr);
  std::string code(size, 0);
  XETUNE_CALL(zeModuleGetNativeBinary, module, &size,
              reinterpret_cast<uint8_t *>(code.data()));
  return code;
}

std::vector<Kernel> ZeGpu::build(const Module &module,
                                 const std::vector<std::string> &kernels) {
  Handle built = create(module);
  std::vector<Kernel> loaded;
  for (const std::string &name : kernels) {
    ze_kernel_desc_t desc{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC,
                          .pKernelName = name.c_str()};
    ze_kernel_handle_t kernel = nullptr;
    XETUNE_CALL(zeKernelCreate, ze_module_handle_t(built.get()), &desc,
                &kernel);
    loaded.push_back({.module = built,
                      .handle = own(kernel, XETUNE_SYMBOL(zeKernelDestroy))});
    ze_kernel_properties_t properties{.stype =
                                          ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
    XETUNE_CALL(zeKernelGetProperties, kernel, &properties);
    loaded.back().argumentCount = properties.numKernelArgs;
    loaded.back().spillBytes = properties.spillMemSize;
  }
  return loaded;
}

const char *ZeGpu::whyUnusable(const Argument &memory, int64_t bytes) {
  if (memory.value % kTensorAlignment != 0)
    return kMisaligned;
  auto *start = std::bit_cast<const char *>(memory.value);
  ze_memory_allocation_properties_t properties{
      .stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  ze_device_handle_t owner = nullptr;
  XETUNE_CALL(zeMemGetAllocProperties, context, start, &properties, &owner);
  if (properties.type == ZE_MEMORY_TYPE_UNKNOWN)
    return device.reachesSystemMemory ? nullptr : kUnreachable;
  if (properties.type == ZE_MEMORY_TYPE_DEVICE && owner != device.handle) {
    ze_bool_t isPeer = false;
    XETUNE_CALL(zeDeviceCanAccessPeer, device.handle, owner, &isPeer);
    if (!isPeer)
      return "is in the memory of another GPU";
  }
  // In a reservation of virtual addresses, a tensor may span several mappings.
  for (const char *at = start;;) {
    void *base = nullptr;
    size_t size = 0;
    if (XETUNE_SYMBOL(zeMemGetAddressRange)(context, at, &base, &size) !=
        ZE_RESULT_SUCCESS)
      return at == start ? kUnreachable : kTooSmall;
    const char *end = static_cast<const char *>(base) + size;
    if (end - start >= bytes)
      return nullptr;
    ze_memory_access_attribute_t access{};
    if (end <= at ||
        XETUNE_SYMBOL(zeVirtualMemGetAccessAttribute)(
            context, base, size, &access, &size) != ZE_RESULT_SUCCESS)
      return kTooSmall;
    at = end;
  }
}

Handle ZeGpu::allocate(size_t bytes) {
  ze_device_mem_alloc_desc_t desc{.stype =
                                      ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  ze_memory_compression_hints_ext_desc_t uncompressed{
      .stype = ZE_STRUCTURE_TYPE_MEMORY_COMPRESSION_HINTS_EXT_DESC,
      .flags = ZE_MEMORY_COMPRESSION_HINTS_EXT_FLAG_UNCOMPRESSED};
  if (device.takesCompressionHints)
    desc.pNext = &uncompressed;
  ze_relaxed_allocation_limits_exp_desc_t relaxed{
      .stype = ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
      .pNext = desc.pNext,
      .flags = ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};
  if (int64_t(bytes) > info.maxAllocationBytes)
    desc.pNext = &relaxed;
  void *memory = nullptr;
  XETUNE_CALL(zeMemAllocDevice, context, &desc, bytes, kTensorAlignment,
              device.handle, &memory);
  return own(memory, [this, release = XETUNE_SYMBOL(zeMemFree)](void *owned) {
    release(context, owned);
  });
}

/// The events have no scope. On Lunar Lake and Panther Lake, any scope makes
/// the driver flush the last-level cache before it writes the end timestamp.
ZeGpu::Events ZeGpu::makeTimers(size_t count) {
  ze_event_pool_desc_t poolDesc{.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                .flags = ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP |
                                         ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                .count = uint32_t(count)};
  ze_event_pool_handle_t pool = nullptr;
  XETUNE_CALL(zeEventPoolCreate, context, &poolDesc, 1, &device.handle, &pool);
  Events events{.pool = own(pool, XETUNE_SYMBOL(zeEventPoolDestroy))};
  for (uint32_t i = 0; i < count; ++i) {
    ze_event_desc_t desc{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC, .index = i};
    ze_event_handle_t event = nullptr;
    XETUNE_CALL(zeEventCreate, pool, &desc, &event);
    events.owned.push_back(own(event, XETUNE_SYMBOL(zeEventDestroy)));
  }
  return events;
}

/// The device gets all that `record` appends to `list` at once. An immediate
/// list would submit each command as it comes, and the device would wait for
/// the host between two short launches.
void ZeGpu::submit(const std::function<void()> &record) {
  // Long enough for the driver's own check for a hang, which it makes every
  // half second of one wait.
  constexpr uint64_t kSliceNs = 600'000'000;
  XETUNE_CALL(zeCommandListReset, list);
  record();
  XETUNE_CALL(zeCommandListClose, list);
  XETUNE_CALL(zeCommandQueueExecuteCommandLists, queue, 1, &list, nullptr);
  waitUntil([&] {
    ze_result_t result =
        XETUNE_SYMBOL(zeCommandQueueSynchronize)(queue, kSliceNs);
    if (result != ZE_RESULT_NOT_READY)
      check(result, "zeCommandQueueSynchronize");
    return result == ZE_RESULT_SUCCESS;
  });
  // The list must not refer to memory, kernels or events that are freed later.
  XETUNE_CALL(zeCommandListReset, list);
}

void ZeGpu::copy(void *to, const void *from, size_t bytes) {
  submit([&] {
    XETUNE_CALL(zeCommandListAppendMemoryCopy, list, to, from, bytes, nullptr,
                0, nullptr);
  });
}

void ZeGpu::append(ze_command_list_handle_t to, const Command &launch,
                   ze_event_handle_t done) {
  auto *kernel = ze_kernel_handle_t(launch.kernel.handle.get());
  for (uint32_t index = 0; const Argument &argument : launch.arguments)
    XETUNE_CALL(zeKernelSetArgumentValue, kernel, index++, argument.bytes,
                &argument.value);
  XETUNE_CALL(zeKernelSetGroupSize, kernel, launch.block[0], launch.block[1],
              launch.block[2]);
  ze_group_count_t grid{uint32_t(launch.grid[0]), uint32_t(launch.grid[1]),
                        uint32_t(launch.grid[2])};
  XETUNE_CALL(zeCommandListAppendLaunchKernel, to, kernel, &grid, done, 0,
              nullptr);
}

/// The commands of a list may overlap, unless a barrier parts them.
void ZeGpu::enqueue(void *to, const Sequence &sequence) {
  auto *own = ze_command_list_handle_t(to);
  for (const Command &launch : sequence) {
    if (&launch != sequence.data())
      XETUNE_CALL(zeCommandListAppendBarrier, own, nullptr, 0, nullptr);
    append(own, launch, nullptr);
  }
}

std::vector<double>
ZeGpu::time(const std::vector<const Sequence *> &sequences) {
  size_t count = 0;
  for (const Sequence *sequence : sequences)
    count += sequence->size();
  Events events = makeTimers(count);
  submit([&] {
    for (size_t i = 0; const Sequence *sequence : sequences)
      for (const Command &launch : *sequence) {
        append(list, launch, events[i++]);
        XETUNE_CALL(zeCommandListAppendBarrier, list, nullptr, 0, nullptr);
      }
  });

  // `global` is the wall clock, so that the gap between two launches counts.
  auto timestampsOf = [&](ze_event_handle_t event) {
    ze_kernel_timestamp_result_t result{};
    XETUNE_CALL(zeEventQueryKernelTimestamp, event, &result);
    return result.global;
  };
  uint64_t mask = device.timestampBits < 64
                      ? (uint64_t{1} << device.timestampBits) - 1
                      : ~uint64_t{0};
  std::vector<double> times;
  for (size_t first = 0; const Sequence *sequence : sequences) {
    uint64_t start = timestampsOf(events[first]).kernelStart;
    first += sequence->size();
    uint64_t ticks = (timestampsOf(events[first - 1]).kernelEnd - start) & mask;
    times.push_back(double(ticks) * 1e6 / device.ticksPerSecond);
  }
  return times;
}

std::unique_ptr<Gpu> open(const Device &device) {
  return std::make_unique<ZeGpu>(device);
}

std::unique_ptr<Gpu> adopt(void *context, void *device) {
  return std::make_unique<ZeGpu>(identify(ze_device_handle_t(device)),
                                 ze_context_handle_t(context));
}

} // namespace xetune::runtime::ze
