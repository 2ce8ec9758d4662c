#include "runtime/opencl/Device.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <thread>

namespace xetune::runtime::opencl {
namespace {

// From the compute runtime's cl_ext_private.h.
constexpr cl_mem_flags kUncompressed = 1 << 22, kUnrestrictedSize = 1 << 23;

class OpenClGpu : public Gpu {
public:
  OpenClGpu(cl_device_id device, const GpuInfo &info, cl_context adopted);

  std::string nativeCode(const Kernel &kernel) override;
  void enqueue(void *to, const Sequence &sequence) override;
  const char *whyUnusable(const Argument &memory, int64_t bytes) override;
  Handle allocate(size_t bytes) override;
  void write(const Handle &memory, std::span<const std::byte> bytes) override;
  void read(const Handle &memory, std::span<std::byte> bytes) override;
  void run(const Sequence &sequence) override {
    await(queueAll(sequence).back());
  }
  std::vector<double>
  time(const std::vector<const Sequence *> &sequences) override;

protected:
  std::vector<Kernel> build(const Module &module,
                            const std::vector<std::string> &kernels) override;

private:
  void check(cl_int status, const char *call);
  void checkBuilt(cl_int status, const char *call, cl_program program);
  /// Calls a function that returns an object, and its status in a last
  /// argument.
  template <typename Create, typename Release, typename... Arguments>
  Handle create(const char *call, Create make, Release release,
                Arguments... arguments) {
    cl_int status = CL_SUCCESS;
    auto *object = make(arguments..., &status);
    check(status, call);
    return own(object, release);
  }
  /// Calls one of the clGet...Info functions for an answer of a fixed size.
  template <typename Answer>
  Answer ask(const char *call, auto query, auto... arguments) {
    Answer answer{};
    check(query(arguments..., sizeof(Answer), static_cast<void *>(&answer),
                nullptr),
          call);
    return answer;
  }
  Handle program(const Module &module);
  Handle link(const Module &module);
  void append(cl_command_queue to, const Command &launch, cl_event *done);
  Handle owned(cl_event event) {
    return own(event, XETUNE_SYMBOL(clReleaseEvent));
  }
  void await(const Handle &event);
  /// Gives each launch's event.
  std::vector<Handle> queueAll(const Sequence &sequence);
  Handle queueDelay(uint64_t steps);
  const char *whyUnusableAddress(uint64_t address, int64_t bytes);

  cl_device_id device;
  Handle ownedContext, ownedQueue;
  cl_context context;
  cl_command_queue queue = nullptr;
  Kernel delay;
  Handle delayResult;

  /// For an application's context. The query is null if the driver lacks
  /// cl_intel_unified_shared_memory.
  clGetMemAllocInfoINTEL_fn queryAllocation = nullptr;
  bool reachesSystemMemory = false;
};

} // namespace

#define XETUNE_CREATE(name, release, ...)                                      \
  create(#name, XETUNE_SYMBOL(name), XETUNE_SYMBOL(release), __VA_ARGS__)
#define XETUNE_ASK(Answer, name, ...)                                          \
  ask<Answer>(#name, XETUNE_SYMBOL(name), __VA_ARGS__)

void OpenClGpu::check(cl_int status, const char *call) {
  switch (status) {
  case CL_SUCCESS:
    return;
  // Intel's driver returns these after a hang or a page fault.
  case CL_OUT_OF_RESOURCES:
  case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
    fail(Status::Crash, describe(status, call));
  case CL_INVALID_VALUE:
  case CL_INVALID_BINARY:
  case CL_INVALID_KERNEL_NAME:
  case CL_INVALID_ARG_INDEX:
  case CL_INVALID_ARG_SIZE:
  case CL_INVALID_WORK_GROUP_SIZE:
  case CL_INVALID_PROGRAM_EXECUTABLE:
  case CL_LINK_PROGRAM_FAILURE:
    fail(Status::CompileError, describe(status, call));
  default:
    throw MachineError(describe(status, call));
  }
}

void OpenClGpu::checkBuilt(cl_int status, const char *call,
                           cl_program program) {
  if (status != CL_BUILD_PROGRAM_FAILURE &&
      status != CL_COMPILE_PROGRAM_FAILURE)
    return check(status, call);
  size_t size = 0;
  XETUNE_CALL(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG, 0,
              nullptr, &size);
  std::vector<char> log(size + 1);
  XETUNE_CALL(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG,
              size, log.data(), nullptr);
  fail(Status::CompileError, describe(status, call) + ": " + log.data());
}

OpenClGpu::OpenClGpu(cl_device_id device, const GpuInfo &info,
                     cl_context adopted)
    : Gpu(info), device(device), context(adopted) {
  if (adopted) {
    auto *platform =
        XETUNE_ASK(cl_platform_id, clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
    queryAllocation = clGetMemAllocInfoINTEL_fn(
        XETUNE_SYMBOL(clGetExtensionFunctionAddressForPlatform)(
            platform, "clGetMemAllocInfoINTEL"));
    if (queryAllocation)
      reachesSystemMemory =
          XETUNE_ASK(cl_bitfield, clGetDeviceInfo, device,
                     CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL) &
          CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL;
    return;
  }
  ownedContext = XETUNE_CREATE(clCreateContext, clReleaseContext, nullptr, 1,
                               &device, nullptr, nullptr);
  context = cl_context(ownedContext.get());
  const std::array<cl_queue_properties, 3> timed = {
      CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
  ownedQueue =
      XETUNE_CREATE(clCreateCommandQueueWithProperties, clReleaseCommandQueue,
                    context, device, timed.data());
  queue = cl_command_queue(ownedQueue.get());
}

Handle OpenClGpu::program(const Module &module) {
  std::string_view code = module.native.empty() ? module.spirv : module.native;
  const auto *bytes = reinterpret_cast<const unsigned char *>(code.data());
  size_t size = code.size();
  if (module.native.empty())
    return XETUNE_CREATE(clCreateProgramWithIL, clReleaseProgram, context,
                         bytes, size);
  return XETUNE_CREATE(clCreateProgramWithBinary, clReleaseProgram, context, 1,
                       &device, &size, &bytes, nullptr);
}

Handle OpenClGpu::link(const Module &module) {
  Handle kernels = program(module);
  std::array parts = {cl_program(kernels.get()), cl_program()};
  if (module.library.empty()) {
    checkBuilt(XETUNE_SYMBOL(clBuildProgram)(parts[0], 1, &device,
                                             module.buildFlags.c_str(), nullptr,
                                             nullptr),
               "clBuildProgram", parts[0]);
    return kernels;
  }
  const char *source = module.library.c_str();
  Handle library = XETUNE_CREATE(clCreateProgramWithSource, clReleaseProgram,
                                 context, 1, &source, nullptr);
  parts[1] = cl_program(library.get());
  for (cl_program part : parts)
    checkBuilt(
        XETUNE_SYMBOL(clCompileProgram)(
            part, 1, &device,
            part == parts[0] ? module.buildFlags.c_str() : "-cl-std=CL2.0", 0,
            nullptr, nullptr, nullptr, nullptr),
        "clCompileProgram", part);
  return XETUNE_CREATE(clLinkProgram, clReleaseProgram, context, 1, &device, "",
                       2, parts.data(), nullptr, nullptr);
}

std::string OpenClGpu::nativeCode(const Kernel &kernel) {
  auto *program = cl_program(kernel.module.get());
  size_t size =
      XETUNE_ASK(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
  std::string code(size, 0);
  char *bytes = code.data();
  XETUNE_CALL(clGetProgramInfo, program, CL_PROGRAM_BINARIES, sizeof(bytes),
              static_cast<void *>(&bytes), nullptr);
  return code;
}

std::vector<Kernel> OpenClGpu::build(const Module &module,
                                     const std::vector<std::string> &kernels) {
  Handle built = link(module);
  std::vector<Kernel> loaded;
  for (const std::string &name : kernels) {
    Handle handle = XETUNE_CREATE(clCreateKernel, clReleaseKernel,
                                  cl_program(built.get()), name.c_str());
    auto *kernel = cl_kernel(handle.get());
    size_t count =
        XETUNE_ASK(cl_uint, clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
    loaded.push_back(
        {.module = built, .handle = handle, .argumentCount = count});
    if (info.isIntelGpu)
      loaded.back().spillBytes =
          XETUNE_ASK(cl_ulong, clGetKernelWorkGroupInfo, kernel, device,
                     CL_KERNEL_SPILL_MEM_SIZE_INTEL);
  }
  return loaded;
}

Handle OpenClGpu::allocate(size_t bytes) {
  cl_mem_flags flags = CL_MEM_READ_WRITE;
  if (info.isIntelGpu)
    flags |= kUncompressed |
             (int64_t(bytes) > info.maxAllocationBytes ? kUnrestrictedSize : 0);
  return XETUNE_CREATE(clCreateBuffer, clReleaseMemObject, context, flags,
                       bytes, nullptr);
}

/// OpenCL's waits have no deadline, so this polls the event until it is done.
void OpenClGpu::await(const Handle &event) {
  auto *awaited = cl_event(event.get());
  XETUNE_CALL(clFlush, queue);
  waitUntil([&] {
    cl_int state = XETUNE_ASK(cl_int, clGetEventInfo, awaited,
                              CL_EVENT_COMMAND_EXECUTION_STATUS);
    if (state > CL_COMPLETE)
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    return state <= CL_COMPLETE;
  });
  XETUNE_CALL(clWaitForEvents, 1, &awaited);
}

void OpenClGpu::write(const Handle &memory, std::span<const std::byte> bytes) {
  cl_event done = nullptr;
  XETUNE_CALL(clEnqueueWriteBuffer, queue, cl_mem(memory.get()), CL_FALSE, 0,
              bytes.size(), bytes.data(), 0, nullptr, &done);
  await(owned(done));
}

void OpenClGpu::read(const Handle &memory, std::span<std::byte> bytes) {
  cl_event done = nullptr;
  XETUNE_CALL(clEnqueueReadBuffer, queue, cl_mem(memory.get()), CL_FALSE, 0,
              bytes.size(), bytes.data(), 0, nullptr, &done);
  await(owned(done));
}

void OpenClGpu::append(cl_command_queue to, const Command &launch,
                       cl_event *done) {
  auto *kernel = cl_kernel(launch.kernel.handle.get());
  for (cl_uint index = 0; const Argument &argument : launch.arguments)
    if (argument.isAddress)
      XETUNE_CALL(clSetKernelArgSVMPointer, kernel, index++,
                  std::bit_cast<void *>(argument.value));
    else
      XETUNE_CALL(clSetKernelArg, kernel, index++, argument.bytes,
                  &argument.value);
  std::array<size_t, 3> global{};
  std::array<size_t, 3> local{};
  for (size_t axis = 0; axis < local.size(); ++axis) {
    local[axis] = launch.block[axis];
    global[axis] = launch.grid[axis] * launch.block[axis];
  }
  XETUNE_CALL(clEnqueueNDRangeKernel, to, kernel, 3, nullptr, global.data(),
              local.data(), 0, nullptr, done);
}

/// An application's queue may be out of order, so barriers part the launches.
void OpenClGpu::enqueue(void *to, const Sequence &sequence) {
  for (const Command &launch : sequence) {
    if (&launch != sequence.data())
      XETUNE_CALL(clEnqueueBarrierWithWaitList, cl_command_queue(to), 0,
                  nullptr, nullptr);
    append(cl_command_queue(to), launch, nullptr);
  }
}

const char *OpenClGpu::whyUnusableAddress(uint64_t address, int64_t bytes) {
  if (address % kTensorAlignment != 0)
    return kMisaligned;
  if (!queryAllocation)
    return nullptr;
  auto answer = [&](cl_mem_info_intel query) {
    return ask<uint64_t>("clGetMemAllocInfoINTEL", queryAllocation, context,
                         std::bit_cast<void *>(address), query);
  };
  uint64_t base = answer(CL_MEM_ALLOC_BASE_PTR_INTEL);
  if (base == 0)
    return reachesSystemMemory ? nullptr : kUnreachable;
  return address + bytes > base + answer(CL_MEM_ALLOC_SIZE_INTEL) ? kTooSmall
                                                                  : nullptr;
}

const char *OpenClGpu::whyUnusable(const Argument &memory, int64_t bytes) {
  if (memory.isAddress)
    return whyUnusableAddress(memory.value, bytes);
  auto answer = [&](cl_mem_info query) {
    return XETUNE_ASK(uint64_t, clGetMemObjectInfo,
                      std::bit_cast<cl_mem>(memory.value), query);
  };
  if (answer(CL_MEM_CONTEXT) != reinterpret_cast<uint64_t>(context))
    return "belongs to another context";
  if (answer(CL_MEM_SIZE) < uint64_t(bytes))
    return kTooSmall;
  // A driver aligns its own buffers. But it may use the host's memory as it is,
  // and Intel's lets a sub-buffer start at any multiple of 4 bytes.
  uint64_t start = answer(CL_MEM_HOST_PTR) | answer(CL_MEM_OFFSET);
  return start % kTensorAlignment == 0 ? nullptr : kMisaligned;
}

std::vector<Handle> OpenClGpu::queueAll(const Sequence &sequence) {
  std::vector<Handle> events;
  for (const Command &launch : sequence) {
    cl_event done = nullptr;
    append(queue, launch, &done);
    events.push_back(owned(done));
  }
  return events;
}

/// Keeps the queue busy for a time that grows with `steps`, and leaves the
/// caches as they are.
Handle OpenClGpu::queueDelay(uint64_t steps) {
  if (!delay.handle) {
    const char *source = R"(
      kernel void delay(global uint *result, uint steps) {
        uint x = steps;
        for (uint i = 0; i < steps; ++i)
          x = x * x + i;
        *result = x;
      })";
    Handle built = XETUNE_CREATE(clCreateProgramWithSource, clReleaseProgram,
                                 context, 1, &source, nullptr);
    auto *program = cl_program(built.get());
    checkBuilt(XETUNE_SYMBOL(clBuildProgram)(program, 1, &device, "", nullptr,
                                             nullptr),
               "clBuildProgram", program);
    delayResult = allocate(sizeof(cl_uint));
    delay = {.module = built,
             .handle = XETUNE_CREATE(clCreateKernel, clReleaseKernel, program,
                                     "delay")};
  }
  // No one launch may run for so long that the driver takes it for a hang.
  constexpr uint64_t kMostAtOnce = 1 << 24;
  Command part = {.kernel = delay,
                  .grid = {1, 1, 1},
                  .block = {1, 1, 1},
                  .arguments = {argumentFor(delayResult),
                                {.value = std::min(steps, kMostAtOnce),
                                 .bytes = sizeof(cl_uint)}}};
  return queueAll(Sequence((steps - 1) / kMostAtOnce + 1, part)).back();
}

/// OpenCL submits each launch as it comes, so a GPU could wait for the host
/// between two short launches of a sequence. A delay therefore goes first. If
/// it ends before the last launch is queued, all is repeated with a longer one.
std::vector<double>
OpenClGpu::time(const std::vector<const Sequence *> &sequences) {
  // A step takes some nanoseconds.
  constexpr uint64_t kStepsPerSequence = 1 << 13, kMostSteps = 1U << 31;
  bool needsDelay =
      info.isIntelGpu && std::ranges::any_of(sequences, [](const Sequence *s) {
        return s->size() > 1;
      });
  auto timeOf = [&](const Handle &event, cl_profiling_info point) {
    return XETUNE_ASK(cl_ulong, clGetEventProfilingInfo, cl_event(event.get()),
                      point);
  };
  std::vector<std::vector<Handle>> events;
  for (uint64_t steps = kStepsPerSequence * sequences.size();; steps *= 8) {
    Handle delayed =
        needsDelay ? queueDelay(std::min(steps, kMostSteps)) : nullptr;
    events.clear();
    for (const Sequence *sequence : sequences)
      events.push_back(queueAll(*sequence));
    const Handle &last = events.back().back();
    await(last);
    if (!delayed || timeOf(last, CL_PROFILING_COMMAND_QUEUED) <=
                        timeOf(delayed, CL_PROFILING_COMMAND_END))
      break;
    if (steps >= kMostSteps)
      throw MachineError("the host is too busy to keep ahead of the device, "
                         "so a time would include the host's");
  }
  std::vector<double> times;
  for (const std::vector<Handle> &each : events)
    times.push_back(double(timeOf(each.back(), CL_PROFILING_COMMAND_END) -
                           timeOf(each.front(), CL_PROFILING_COMMAND_START)) /
                    1e3);
  return times;
}

std::unique_ptr<Gpu> open(cl_device_id device, const GpuInfo &info,
                          cl_context adopted) {
  return std::make_unique<OpenClGpu>(device, info, adopted);
}

} // namespace xetune::runtime::opencl
