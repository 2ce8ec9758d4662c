// An OpenCL layer over Intel's driver in its simulation mode, where nothing
// executes. The driver still compiles, and this runs each launch on the
// simulator. It serves programs that use unified shared memory.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include "codegen/compiler/intel/Ocloc.h"
#include "measure/sim/Module.h"
#include "space/Math.h"

#include <cstring>

using namespace xetune;

static cl_icd_dispatch driver, layer;
static cl_platform_id platform;
static std::recursive_mutex mutex;
static std::map<void *, size_t> allocations;
static std::map<cl_kernel, std::map<cl_uint, std::string>> arguments;

#define EXTENSION(name)                                                        \
  reinterpret_cast<name##_fn>(                                                 \
      driver.clGetExtensionFunctionAddressForPlatform(platform, #name))

/// Every command is over by the time that it is enqueued.
static cl_int finished(cl_command_queue queue, cl_event *event) {
  if (!event)
    return CL_SUCCESS;
  cl_context context = nullptr;
  driver.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context),
                               static_cast<void *>(&context), nullptr);
  *event = driver.clCreateUserEvent(context, nullptr);
  return driver.clSetUserEventStatus(*event, CL_COMPLETE);
}

static cl_int mark(cl_command_queue queue, cl_uint, const cl_event *,
                   cl_event *event) {
  return finished(queue, event);
}

static void *allocateOnHost(cl_context context, const cl_mem_properties_intel *,
                            size_t bytes, cl_uint alignment, cl_int *status) {
  void *memory = EXTENSION(clHostMemAllocINTEL)(context, nullptr, bytes,
                                                alignment, status);
  std::lock_guard lock(mutex);
  allocations.erase(
      allocations.lower_bound(memory),
      allocations.lower_bound(static_cast<char *>(memory) + bytes));
  allocations[memory] = bytes;
  return memory;
}

static void *allocate(cl_context context, cl_device_id,
                      const cl_mem_properties_intel *, size_t bytes,
                      cl_uint alignment, cl_int *status) {
  return allocateOnHost(context, nullptr, bytes, alignment, status);
}

static cl_int release(cl_context context, void *memory) {
  std::lock_guard lock(mutex);
  allocations.erase(memory);
  return EXTENSION(clMemFreeINTEL)(context, memory);
}

static cl_int copy(cl_command_queue queue, cl_bool, void *to, const void *from,
                   size_t bytes, cl_uint, const cl_event *, cl_event *event) {
  std::memcpy(to, from, bytes);
  return finished(queue, event);
}

static cl_int fill(cl_command_queue queue, void *to, const void *pattern,
                   size_t patternBytes, size_t bytes, cl_uint, const cl_event *,
                   cl_event *event) {
  for (size_t at = 0; at < bytes; at += patternBytes)
    std::memcpy(static_cast<char *>(to) + at, pattern, patternBytes);
  return finished(queue, event);
}

static cl_int setArgument(cl_kernel kernel, cl_uint index, size_t bytes,
                          const void *value) {
  std::lock_guard lock(mutex);
  // With no value, it is the size of some SLM.
  arguments[kernel][index] =
      value ? std::string(static_cast<const char *>(value), bytes)
            : std::string(reinterpret_cast<char *>(&bytes), sizeof(bytes));
  return CL_SUCCESS;
}

static cl_int setPointer(cl_kernel kernel, cl_uint index, const void *pointer) {
  return setArgument(kernel, index, sizeof(pointer),
                     static_cast<const void *>(&pointer));
}

static std::string binaryOf(cl_kernel kernel) {
  cl_program program = nullptr;
  driver.clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program),
                         static_cast<void *>(&program), nullptr);
  size_t bytes = 0;
  driver.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof(bytes),
                          &bytes, nullptr);
  std::string binary(bytes, 0);
  char *data = binary.data();
  driver.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(data),
                          static_cast<void *>(&data), nullptr);
  return binary;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                     const size_t *, const size_t *global, const size_t *local,
                     cl_uint, const cl_event *, cl_event *event) try {
  std::lock_guard lock(mutex);
  std::array<char, 1024> name{};
  driver.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(),
                         name.data(), nullptr);
  sim::Dispatch dispatch{name.data(), {1, 1, 1}, {1, 1, 1}};
  dispatch.isHandWritten = true;
  for (cl_uint axis = 0; axis < axes; ++axis) {
    dispatch.block[axis] = local ? local[axis] : 1;
    dispatch.grid[axis] = global[axis] / dispatch.block[axis];
  }
  for (const auto &[index, value] : arguments[kernel]) {
    dispatch.arguments.resize(index + 1);
    dispatch.arguments[index] = value;
  }
  // oneDNN reads to the end of a buffer's last cache line.
  for (auto [memory, bytes] : allocations)
    dispatch.regions.push_back(
        {static_cast<std::byte *>(memory), roundUp(int64_t(bytes), 64), true});

  std::string binary = binaryOf(kernel);
  std::string assembly = Ocloc::find().value().disassemble(binary, 600);
  Counts counts =
      sim::Module(binary, assembly)
          .run(findTarget(std::getenv("TARGET")).architecture, dispatch);
  std::printf("ran %s: %ld instructions, %ld dpas, %ld bytes loaded, %ld bytes "
              "of SLM\n",
              name.data(), counts.instructions, counts.dpas, counts.loadBytes,
              counts.l1Bytes);
  std::fflush(stdout);
  return finished(queue, event);
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  std::_Exit(1);
}

static void *findExtension(cl_platform_id from, const char *name) {
  platform = from;
  static const std::map<std::string, void *> own = {
      {"clHostMemAllocINTEL", reinterpret_cast<void *>(allocateOnHost)},
      {"clDeviceMemAllocINTEL", reinterpret_cast<void *>(allocate)},
      {"clSharedMemAllocINTEL", reinterpret_cast<void *>(allocate)},
      {"clMemFreeINTEL", reinterpret_cast<void *>(release)},
      {"clMemBlockingFreeINTEL", reinterpret_cast<void *>(release)},
      {"clEnqueueMemcpyINTEL", reinterpret_cast<void *>(copy)},
      {"clEnqueueMemFillINTEL", reinterpret_cast<void *>(fill)},
      {"clSetKernelArgMemPointerINTEL", reinterpret_cast<void *>(setPointer)}};
  return own.contains(name)
             ? own.at(name)
             : driver.clGetExtensionFunctionAddressForPlatform(from, name);
}

// NOLINTBEGIN(readability-identifier-naming)
cl_int clGetLayerInfo(cl_layer_info name, size_t, void *value, size_t *bytes) {
  if (name != CL_LAYER_API_VERSION)
    return CL_INVALID_VALUE;
  if (value)
    *static_cast<cl_layer_api_version *>(value) = CL_LAYER_API_VERSION_100;
  if (bytes)
    *bytes = sizeof(cl_layer_api_version);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint, const cl_icd_dispatch *below, cl_uint *entries,
                   const cl_icd_dispatch **table) {
  driver = layer = *below;
  layer.clGetExtensionFunctionAddressForPlatform = findExtension;
  layer.clSetKernelArg = setArgument;
  layer.clEnqueueNDRangeKernel = launch;
  layer.clEnqueueMarkerWithWaitList = layer.clEnqueueBarrierWithWaitList = mark;
  layer.clFinish = layer.clFlush = [](cl_command_queue) { return CL_SUCCESS; };
  layer.clWaitForEvents = [](cl_uint, const cl_event *) { return CL_SUCCESS; };
  *entries = sizeof(layer) / sizeof(void *);
  *table = &layer;
  return CL_SUCCESS;
}
// NOLINTEND(readability-identifier-naming)
