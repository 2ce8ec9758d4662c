// Preloaded in front of the CPU OpenCL runtime, this makes it pose as a GPU,
// with the settings of Faults.h. It executes machine code on `sim`, and leaves
// SPIR-V to the runtime.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>

#include "measure/gpu/Emulation.h"
#include "tests/runtime/stand-ins/Faults.h"
#include "tests/runtime/stand-ins/Native.h"

#include <cstring>
#include <dlfcn.h>
#include <map>
#include <set>

using namespace stand_in;

#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

static std::map<cl_program, std::string> modules;
static std::map<cl_program, cl_program> linked;
static std::map<cl_device_id, cl_uint> stacks;
static std::string lastFlags;

static std::map<cl_program, MachineCode> natives;
static std::map<cl_kernel, MachineCode *> simulated;
static std::map<cl_kernel, std::vector<uint64_t>> arguments;
static std::set<uint64_t> buffers;
/// The events of simulated launches.
static std::set<cl_event> markers;

static Fate fate = Fate::Runs;

/// Runs a launch at once, after all that is in its queue.
static void simulate(cl_command_queue queue, cl_kernel kernel,
                     const xetune::Launch &launch) {
  clFinish(queue);
  std::vector<uint64_t> values = arguments[kernel];
  std::vector<xetune::Region> regions;
  std::vector<cl_mem> mapped;
  for (uint64_t &value : values) {
    if (!buffers.contains(value))
      continue;
    cl_mem buffer = mapped.emplace_back(std::bit_cast<cl_mem>(value));
    size_t bytes = 0;
    clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof(bytes), &bytes, nullptr);
    void *data =
        clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                           0, bytes, 0, nullptr, nullptr, nullptr);
    regions.push_back({static_cast<std::byte *>(data), int64_t(bytes), true});
    value = reinterpret_cast<uint64_t>(data);
  }
  try {
    simulated.at(kernel)->run(launch, values, regions);
  } catch (const xetune::CandidateError &) {
    fate = Fate::Lost;
  }
  for (size_t i = 0; i < mapped.size(); ++i)
    clEnqueueUnmapMemObject(queue, mapped[i], regions[i].data, 0, nullptr,
                            nullptr);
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
    return answer(kVendorId, room, out, size);
  case CL_DEVICE_ID_INTEL:
    return answer(deviceId(), room, out, size);
  case CL_DEVICE_IP_VERSION_INTEL:
    return answer(kIpVersion, room, out, size);
  case CL_DEVICE_MAX_COMPUTE_UNITS:
    return answer(kCores * kEnginesPerCore, room, out, size);
  case CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL:
    return answer(kEnginesPerCore, room, out, size);
  case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
    return answer(std::array<size_t, 2>{16, 32}, room, out, size);
  case CL_DRIVER_VERSION:
    return answer("25.18.33578", room, out, size);
  case CL_DEVICE_NAME:
    return answer(kName, room, out, size);
  case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
    return answer(stackCount(), room, out, size);
  case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
    return answer<cl_device_affinity_domain>(CL_DEVICE_AFFINITY_DOMAIN_NUMA,
                                             room, out, size);
  case CL_DEVICE_UUID_KHR:
    return answer(uuidOf(stacks[device]), room, out, size);
  case CL_DEVICE_EXTENSIONS:
    return answer(
        "cl_intel_device_attribute_query cl_intel_required_subgroup_size "
        "cl_intel_subgroup_2d_block_io cl_khr_device_uuid "
        "cl_intel_subgroup_matrix_multiply_accumulate "
        "cl_intel_unified_shared_memory cl_khr_fp16",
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
  std::array<char, 256> name{};
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(),
                  nullptr);
  if (!startLaunch(name.data(), stacks[device],
                   global[0] * global[1] * global[2]))
    return CL_OUT_OF_RESOURCES;
  if (fate == Fate::Runs)
    fate = fateOf(lastFlags);
  if (simulated[kernel]) {
    xetune::Launch launch{.kernel = name.data()};
    for (size_t axis = 0; axis < launch.grid.size(); ++axis) {
      launch.grid[axis] = int64_t(global[axis] / local[axis]);
      launch.block[axis] = int64_t(local[axis]);
    }
    simulate(queue, kernel, launch);
    cl_int status = clEnqueueMarkerWithWaitList(queue, count, after, event);
    if (event && markers.insert(*event).second)
      clRetainEvent(*event); // So that its address is never another event's.
    return status;
  }
  cl_int status = REAL(clEnqueueNDRangeKernel)(
      queue, kernel, rank, offset, global, local, count, after, event);
  // Like Intel's GPU driver, it submits each launch at once.
  clFlush(queue);
  static bool hasFlushed = false;
  hasFlushed |= name.data() == kFlushKernel;
  if (hasFlushed && name.data() != kDelayKernel)
    delay("STAND_IN_GAP_MS");
  return status;
}

cl_program clCreateProgramWithIL(cl_context context, const void *il,
                                 size_t bytes, cl_int *error) {
  cl_program program = REAL(clCreateProgramWithIL)(context, il, bytes, error);
  clRetainProgram(program); // So that its address is never another program's.
  modules[program].assign(static_cast<const char *>(il), bytes);
  return program;
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t room,
                        void *out, size_t *size) {
  std::string code = std::string(kOwnCode) +
                     (modules.contains(program) ? modules[program] : "");
  if (name == CL_PROGRAM_BINARY_SIZES)
    return answer(code.size(), room, out, size);
  if (name != CL_PROGRAM_BINARIES)
    return REAL(clGetProgramInfo)(program, name, room, out, size);
  std::ranges::copy(code, *static_cast<char **>(out));
  return CL_SUCCESS;
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint,
                                     const cl_device_id *, const size_t *sizes,
                                     const unsigned char **binaries, cl_int *,
                                     cl_int *error) {
  std::string code(reinterpret_cast<const char *>(binaries[0]), sizes[0]);
  std::string spirv = spirvInside(code);
  *error = CL_INVALID_BINARY;
  if (spirv.empty())
    return nullptr;
  // The runtime's own build of it answers the questions about its kernels.
  cl_program program =
      clCreateProgramWithIL(context, spirv.data(), spirv.size(), error);
  natives[program] = MachineCode(code);
  // ocloc runs under a C library of its own, which cannot find this file.
  if (code.starts_with("\177ELF"))
    unsetenv("LD_PRELOAD");
  return program;
}

cl_int clBuildProgram(cl_program program, cl_uint count,
                      const cl_device_id *devices, const char *flags,
                      void (*notify)(cl_program, void *), void *data) {
  if (!modules.contains(program))
    return REAL(clBuildProgram)(program, count, devices, flags, notify, data);
  lastFlags = flags;
  noteBuild(flags);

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
  cl_kernel kernel = REAL(clCreateKernel)(
      linked.contains(program) ? linked[program] : program, name, error);
  simulated[kernel] = natives[program].load() ? &natives[program] : nullptr;
  arguments.erase(kernel);
  return kernel;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t bytes,
                      const void *value) {
  std::vector<uint64_t> &own = arguments[kernel];
  own.resize(std::max<size_t>(own.size(), index + 1));
  std::memcpy(&own[index], value, std::min(bytes, sizeof(uint64_t)));
  return REAL(clSetKernelArg)(kernel, index, bytes, value);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info name, size_t room,
                                void *out, size_t *size) {
  if (name == CL_KERNEL_SPILL_MEM_SIZE_INTEL)
    return answer<cl_ulong>(kSpillBytes, room, out, size);
  return REAL(clGetKernelWorkGroupInfo)(kernel, device, name, room, out, size);
}

/// The CPU runtime knows none of the GPU's hints.
cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes,
                      void *host, cl_int *error) {
  cl_mem buffer =
      REAL(clCreateBuffer)(context, flags & 0xFFFF, bytes, host, error);
  buffers.insert(reinterpret_cast<uint64_t>(buffer));
  return buffer;
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t room,
                      void *out, size_t *size) {
  return fate == Fate::Hung
             ? answer<cl_int>(CL_RUNNING, room, out, size)
             : REAL(clGetEventInfo)(event, name, room, out, size);
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events) {
  cl_int result = REAL(clWaitForEvents)(count, events);
  return fate == Fate::Lost ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
                            : result;
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name,
                               size_t room, void *out, size_t *size) {
  if (hasBrokenTimer())
    return answer<cl_ulong>(0, room, out, size);
  cl_int status = REAL(clGetEventProfilingInfo)(event, name, room, out, size);
  constexpr cl_ulong kSimulatedNanoseconds = 2'500'000;
  if (name == CL_PROFILING_COMMAND_END && markers.contains(event))
    *static_cast<cl_ulong *>(out) += kSimulatedNanoseconds;
  return status;
}
// NOLINTEND(readability-identifier-naming)
