#include "gpu.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static cl_context context;
static cl_command_queue queue;

static void check(cl_int status) {
  if (status == CL_SUCCESS)
    return;
  fprintf(stderr, "OpenCL error %d\n", status);
  exit(3);
}

/* The first GPU of any platform, or else the first device. */
static cl_device_id findDevice(void) {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  check(clGetPlatformIDs(16, platforms, &count));
  cl_device_id device = NULL;
  for (cl_uint i = 0; i < count && i < 16; ++i)
    if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, 1, &device, NULL) ==
        CL_SUCCESS)
      return device;
  check(clGetDeviceIDs(platforms[0], CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  return device;
}

XetuneStatus gpuLoad(const XetuneBundle *bundle, XetuneModule **module) {
  cl_device_id device = findDevice();
  cl_int status = CL_SUCCESS;
  context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status);
  queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
  check(status);
  return xetuneLoadOpenCl(bundle, context, device, module);
}

void *gpuAllocate(size_t bytes) {
  cl_int status = CL_SUCCESS;
  cl_mem memory =
      clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &status);
  check(status);
  return memory;
}

void gpuFree(void *memory) { check(clReleaseMemObject(memory)); }

void gpuWrite(void *to, const void *from, size_t bytes) {
  cl_event done = NULL;
  check(
      clEnqueueWriteBuffer(queue, to, CL_TRUE, 0, bytes, from, 0, NULL, &done));
  check(clReleaseEvent(done));
}

void gpuRead(void *to, void *from, size_t bytes) {
  cl_event done = NULL;
  check(
      clEnqueueReadBuffer(queue, from, CL_TRUE, 0, bytes, to, 0, NULL, &done));
  check(clReleaseEvent(done));
}

XetuneStatus gpuLaunch(const XetuneKernel *kernel,
                       const XetuneArguments *arguments) {
  return xetuneLaunchBuffers(kernel, queue, arguments);
}
