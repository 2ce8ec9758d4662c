#include "runtime/ze/Device.h"
#include "runtime/ze/LevelZero.h"

namespace xetune::runtime::ze {
namespace {

class ZeGpu : public Gpu {
public:
  explicit ZeGpu(const Device &device);
  ZeGpu(const Device &device, ze_context_handle_t adopted)
      : Gpu(device.info), device(device), context(adopted) {}

  std::string nativeCode(const Kernel &kernel) override;
  void enqueue(void *queue, const Sequence &sequence) override;
  Handle allocate(size_t bytes) override;
  void write(const Handle &memory, std::span<const std::byte> bytes) override {
    copy(memory.get(), bytes.data(), bytes.size());
  }
  void read(const Handle &memory, std::span<std::byte> bytes) override {
    copy(bytes.data(), memory.get(), bytes.size());
  }
  std::vector<double>
  run(const std::vector<const Sequence *> &sequences) override;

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
  Events makeEvents(size_t count, ze_event_pool_flags_t flags,
                    ze_event_scope_flags_t scope);
  void await(ze_event_handle_t event);
  void copy(void *to, const void *from, size_t bytes);
  void append(ze_command_list_handle_t to, const Launch &launch,
              ze_event_handle_t done, ze_event_handle_t after);
  ze_kernel_timestamp_data_t timestampsOf(ze_event_handle_t event);

  Device device;
  ze_context_handle_t context = nullptr;
  ze_command_list_handle_t list = nullptr;
  Handle ownedContext, ownedList;
};

} // namespace

void ZeGpu::check(ze_result_t result, const char *call) {
  switch (result) {
  case ZE_RESULT_SUCCESS:
    return;
  case ZE_RESULT_ERROR_DEVICE_LOST:
    fail(Error::Lost, describe(result, call));
  case ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED:
  case ZE_RESULT_ERROR_INVALID_NATIVE_BINARY:
  case ZE_RESULT_ERROR_INVALID_KERNEL_NAME:
  case ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX:
  case ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE:
  case ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION:
  case ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION:
    fail(Error::Rejected, describe(result, call));
  default:
    fail(Error::Other, describe(result, call));
  }
}

ZeGpu::ZeGpu(const Device &device) : Gpu(device.info), device(device) {
  ze_context_desc_t contextDesc{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  XETUNE_CALL(zeContextCreate, device.driver, &contextDesc, &context);
  ownedContext = own(context, XETUNE_SYMBOL(zeContextDestroy));
  // A synchronous list would wait for each command, with no deadline.
  ze_command_queue_desc_t queueDesc{.stype =
                                        ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                    .ordinal = device.computeGroup,
                                    .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  XETUNE_CALL(zeCommandListCreateImmediate, context, device.handle, &queueDesc,
              &list);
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
    fail(Error::Rejected,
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
    loaded.back().spillBytes = properties.spillMemSize;
  }
  return loaded;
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
  XETUNE_CALL(zeMemAllocDevice, context, &desc, bytes, kAlignment,
              device.handle, &memory);
  return own(memory, [this, release = XETUNE_SYMBOL(zeMemFree)](void *owned) {
    release(context, owned);
  });
}

ZeGpu::Events ZeGpu::makeEvents(size_t count, ze_event_pool_flags_t flags,
                                ze_event_scope_flags_t scope) {
  ze_event_pool_desc_t poolDesc{.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                .flags =
                                    flags | ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                .count = uint32_t(count)};
  ze_event_pool_handle_t pool = nullptr;
  XETUNE_CALL(zeEventPoolCreate, context, &poolDesc, 1, &device.handle, &pool);
  Events events{.pool = own(pool, XETUNE_SYMBOL(zeEventPoolDestroy))};
  for (uint32_t i = 0; i < count; ++i) {
    ze_event_desc_t desc{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                         .index = i,
                         .signal = scope,
                         .wait = scope};
    ze_event_handle_t event = nullptr;
    XETUNE_CALL(zeEventCreate, pool, &desc, &event);
    events.owned.push_back(own(event, XETUNE_SYMBOL(zeEventDestroy)));
  }
  return events;
}

void ZeGpu::await(ze_event_handle_t event) {
  // Long enough for the driver's own check for a hang, which it makes every
  // half second of one wait.
  constexpr uint64_t kSliceNs = 600'000'000;
  waitUntil([&] {
    ze_result_t result = XETUNE_SYMBOL(zeEventHostSynchronize)(event, kSliceNs);
    if (result != ZE_RESULT_NOT_READY)
      check(result, "zeEventHostSynchronize");
    return result == ZE_RESULT_SUCCESS;
  });
}

void ZeGpu::copy(void *to, const void *from, size_t bytes) {
  Events done = makeEvents(1, 0, ZE_EVENT_SCOPE_FLAG_HOST);
  XETUNE_CALL(zeCommandListAppendMemoryCopy, list, to, from, bytes, done[0], 0,
              nullptr);
  await(done[0]);
}

/// The commands of a list may overlap, unless each waits for the one before.
void ZeGpu::append(ze_command_list_handle_t to, const Launch &launch,
                   ze_event_handle_t done, ze_event_handle_t after) {
  auto *kernel = ze_kernel_handle_t(launch.kernel.handle.get());
  for (uint32_t index = 0; const Argument &argument : launch.arguments)
    XETUNE_CALL(zeKernelSetArgumentValue, kernel, index++, argument.bytes,
                &argument.value);
  XETUNE_CALL(zeKernelSetGroupSize, kernel, launch.block[0], launch.block[1],
              launch.block[2]);
  ze_group_count_t grid{uint32_t(launch.grid[0]), uint32_t(launch.grid[1]),
                        uint32_t(launch.grid[2])};
  XETUNE_CALL(zeCommandListAppendLaunchKernel, to, kernel, &grid, done,
              after ? 1 : 0, after ? &after : nullptr);
}

void ZeGpu::enqueue(void *queue, const Sequence &sequence) {
  auto *to = ze_command_list_handle_t(queue);
  for (const Launch &launch : sequence) {
    if (&launch != sequence.data())
      XETUNE_CALL(zeCommandListAppendBarrier, to, nullptr, 0, nullptr);
    append(to, launch, nullptr, nullptr);
  }
}

/// By the wall clock, so that the gap between two launches counts.
ze_kernel_timestamp_data_t ZeGpu::timestampsOf(ze_event_handle_t event) {
  await(event);
  ze_kernel_timestamp_result_t result{};
  XETUNE_CALL(zeEventQueryKernelTimestamp, event, &result);
  return result.global;
}

std::vector<double> ZeGpu::run(const std::vector<const Sequence *> &sequences) {
  size_t count = 0;
  for (const Sequence *sequence : sequences)
    count += sequence->size();
  if (count == 0)
    return {};
  // The host's scope would flush the last-level cache after each launch.
  Events events = makeEvents(count, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP,
                             ZE_EVENT_SCOPE_FLAG_DEVICE);
  size_t queued = 0;
  try {
    for (const Sequence *sequence : sequences)
      for (const Launch &launch : *sequence) {
        append(list, launch, events[queued],
               queued > 0 ? events[queued - 1] : nullptr);
        ++queued;
      }
  } catch (const Error &error) {
    // The events must outlive the launches that signal them.
    if (queued > 0 && error.kind != Error::Lost)
      await(events[queued - 1]);
    throw;
  }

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
