// Preloaded in front of the CPU OpenCL runtime, this poses as an Arc B580, so
// that tests reach the code that otherwise only a GPU does. Its times mean
// nothing.
//
//   STAND_IN_LOG     a file to which the build flags are added
//   STAND_IN_LOSE    a file; while it exists, each wait removes it and loses
//   the
//                    device. A folder cannot be removed, so it loses every
//                    time.
//   STAND_IN_BROKEN_TIMER   every launch seems to take no time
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
  case CL_DEVICE_EXTENSIONS:
    return answer(
        "cl_intel_device_attribute_query cl_intel_required_subgroup_size "
        "cl_intel_subgroup_2d_block_io "
        "cl_intel_subgroup_matrix_multiply_accumulate",
        room, out, size);
  default:
    return REAL(clGetDeviceInfo)(device, name, room, out, size);
  }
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
  if (!trigger || access(trigger, F_OK) != 0)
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
