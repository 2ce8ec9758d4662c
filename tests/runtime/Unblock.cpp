// Preloaded in front of Intel's driver in its simulation mode. Nothing executes
// there, so OpenCL's copies and waits would never return, and no timestamp is
// ever written. This answers those, and leaves every other call to the driver.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <level_zero/ze_api.h>

#include <cstring>
#include <dlfcn.h>

#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

static cl_int skipCopy(cl_command_queue queue, cl_event *done) {
  return REAL(clEnqueueMarkerWithWaitList)(queue, 0, nullptr, done);
}

// NOLINTBEGIN(readability-identifier-naming)
ze_result_t zeEventQueryKernelTimestamp(ze_event_handle_t event,
                                        ze_kernel_timestamp_result_t *times) {
  ze_result_t result = REAL(zeEventQueryKernelTimestamp)(event, times);
  return result == ZE_RESULT_NOT_READY ? ZE_RESULT_SUCCESS : result;
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem, cl_bool, size_t,
                            size_t, const void *, cl_uint, const cl_event *,
                            cl_event *done) {
  return skipCopy(queue, done);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem, cl_bool, size_t,
                           size_t, void *, cl_uint, const cl_event *,
                           cl_event *done) {
  return skipCopy(queue, done);
}

cl_int clGetEventInfo(cl_event, cl_event_info, size_t bytes, void *state,
                      size_t *) {
  static_assert(CL_COMPLETE == 0);
  std::memset(state, 0, bytes);
  return CL_SUCCESS;
}

cl_int clGetEventProfilingInfo(cl_event, cl_profiling_info, size_t bytes,
                               void *time, size_t *) {
  std::memset(time, 0, bytes);
  return CL_SUCCESS;
}

cl_int clWaitForEvents(cl_uint, const cl_event *) { return CL_SUCCESS; }

// These wait for the queue's work, too.
cl_int clReleaseCommandQueue(cl_command_queue) { return CL_SUCCESS; }
cl_int clReleaseContext(cl_context) { return CL_SUCCESS; }
// NOLINTEND(readability-identifier-naming)
