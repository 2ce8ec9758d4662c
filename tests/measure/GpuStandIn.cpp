// Preloaded in front of the CPU OpenCL runtime, this poses as an Arc B580, so
// that tests reach the code that otherwise only a GPU does. Its times mean
// nothing.
//
//   STAND_IN_LOG       a file to which the build flags are added
//   STAND_IN_LOSE      a file; while it exists, each wait for a candidate
//                      removes it and loses the device. A folder cannot be
//                      removed, so it loses every time.
//   STAND_IN_ONLY      a build flag; only the program built last, and with this
//                      flag, can lose the device
//   STAND_IN_BROKEN_TIMER   every launch seems to take no time
//   STAND_IN_STACKS    how many stacks the card has
//   STAND_IN_LAUNCHES  a file that gets the stack, the process and the lanes of
//                      each launch of a candidate
//   STAND_IN_HOLD      a file; launches on the stack that it names wait
//   STAND_IN_GONE      a file; launches on the stack that it names fail
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>

#include "measure/opencl/Emulation.h"

#include <array>
#include <cstring>
#include <dlfcn.h>
#include <fstream>
#include <map>
#include <unistd.h>

#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

static std::map<cl_program, std::string> modules;
static std::map<cl_program, cl_program> linked;
static std::map<cl_device_id, cl_uint> stacks;
static std::string lastFlags;

static cl_uint stackCount() {
  const char *count = std::getenv("STAND_IN_STACKS");
  return count ? std::stoi(count) : 1;
}

static bool fileNames(const char *variable, cl_uint stack) {
  const char *path = std::getenv(variable);
  cl_uint named = 0;
  return path && std::ifstream(path) >> named && named == stack;
}

template <typename T>
static cl_int answer(const T &value, size_t room, void *out, size_t *size) {
  if (size)
    *size = sizeof(value);
  if (out && room < sizeof(value))
    return CL_INVALID_VALUE;
  if (out)
    std::memcpy(out, &value, sizeof(value));
  return CL_SUCCESS;
}

// NOLINTBEGIN(readability-identifier-naming)
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room,
                       void *out, size_t *size) {
  switch (name) {
  case CL_DEVICE_TYPE:
    return answer<cl_device_type>(CL_DEVICE_TYPE_GPU, room, out, size);
  case CL_DEVICE_VENDOR_ID:
    return answer<cl_uint>(0x8086, room, out, size);
  case CL_DEVICE_ID_INTEL:
    return answer<cl_uint>(0xE20B, room, out, size);
  case CL_DEVICE_NAME:
    return answer("Stand-in", room, out, size);
  case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
    return answer(stackCount(), room, out, size);
  case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
    return answer<cl_device_affinity_domain>(CL_DEVICE_AFFINITY_DOMAIN_NUMA,
                                             room, out, size);
  case CL_DEVICE_UUID_KHR:
    return answer(std::array<cl_uint, 4>{stacks[device]}, room, out, size);
  case CL_DEVICE_EXTENSIONS:
    return answer(
        "cl_intel_device_attribute_query cl_intel_required_subgroup_size "
        "cl_intel_subgroup_2d_block_io cl_khr_device_uuid "
        "cl_intel_subgroup_matrix_multiply_accumulate",
        room, out, size);
  default:
    return REAL(clGetDeviceInfo)(device, name, room, out, size);
  }
}

/// Each stack is a device of one core, which the runtime tells from the others.
cl_int clCreateSubDevices(cl_device_id device,
                          const cl_device_partition_property *, cl_uint room,
                          cl_device_id *out, cl_uint *count) {
  const std::array<cl_device_partition_property, 4> oneCore = {
      CL_DEVICE_PARTITION_BY_COUNTS, 1, CL_DEVICE_PARTITION_BY_COUNTS_LIST_END,
      0};
  if (count)
    *count = stackCount();
  for (cl_uint i = 0; i < room; ++i) {
    if (cl_int error = REAL(clCreateSubDevices)(device, oneCore.data(), 1,
                                                &out[i], nullptr))
      return error;
    stacks[out[i]] = i;
  }
  return CL_SUCCESS;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel,
                              cl_uint rank, const size_t *offset,
                              const size_t *global, const size_t *local,
                              cl_uint count, const cl_event *after,
                              cl_event *event) {
  cl_device_id device = nullptr;
  clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id),
                        static_cast<void *>(&device), nullptr);
  cl_uint stack = stacks[device];
  if (const char *log = std::getenv("STAND_IN_LAUNCHES"); log && rank == 3)
    std::ofstream(log, std::ios::app)
        << stack << " " << getpid() << " " << global[0] * global[1] * global[2]
        << "\n";
  while (fileNames("STAND_IN_HOLD", stack))
    usleep(50'000);
  if (fileNames("STAND_IN_GONE", stack))
    return CL_OUT_OF_RESOURCES;
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, global,
                                      local, count, after, event);
}

cl_program clCreateProgramWithIL(cl_context context, const void *il,
                                 size_t bytes, cl_int *error) {
  cl_program program = REAL(clCreateProgramWithIL)(context, il, bytes, error);
  clRetainProgram(program); // So that its address is never another program's.
  modules[program].assign(static_cast<const char *>(il), bytes);
  return program;
}

cl_int clBuildProgram(cl_program program, cl_uint count,
                      const cl_device_id *devices, const char *flags,
                      void (*notify)(cl_program, void *), void *data) {
  if (!modules.contains(program))
    return REAL(clBuildProgram)(program, count, devices, flags, notify, data);
  lastFlags = flags;
  if (const char *log = std::getenv("STAND_IN_LOG"))
    std::ofstream(log, std::ios::app) << flags << "\n";

  cl_context context = nullptr;
  clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof(cl_context),
                   static_cast<void *>(&context), nullptr);
  std::string source = xetune::emulatedBuiltins(modules[program], false);
  const char *text = source.c_str();
  std::array parts = {
      program, clCreateProgramWithSource(context, 1, &text, nullptr, nullptr)};
  for (cl_program part : parts)
    clCompileProgram(part, count, devices,
                     part == program ? "" : "-cl-std=CL2.0", 0, nullptr,
                     nullptr, nullptr, nullptr);
  cl_int error = CL_SUCCESS;
  linked[program] = clLinkProgram(context, count, devices, "", 2, parts.data(),
                                  nullptr, nullptr, &error);
  return error;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *error) {
  return REAL(clCreateKernel)(
      linked.contains(program) ? linked[program] : program, name, error);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info name, size_t room,
                                void *out, size_t *size) {
  if (name == CL_KERNEL_SPILL_MEM_SIZE_INTEL)
    return answer<cl_ulong>(192, room, out, size);
  return REAL(clGetKernelWorkGroupInfo)(kernel, device, name, room, out, size);
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events) {
  cl_int result = REAL(clWaitForEvents)(count, events);
  const char *trigger = std::getenv("STAND_IN_LOSE");
  const char *only = std::getenv("STAND_IN_ONLY");
  if (!trigger || access(trigger, F_OK) != 0 ||
      (only && lastFlags.find(only) == std::string::npos))
    return result;
  unlink(trigger);
  return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name,
                               size_t room, void *out, size_t *size) {
  if (std::getenv("STAND_IN_BROKEN_TIMER"))
    return answer<cl_ulong>(0, room, out, size);
  return REAL(clGetEventProfilingInfo)(event, name, room, out, size);
}
// NOLINTEND(readability-identifier-naming)
