/* Calls release 0.1.0's runtime library on linear.xtb, with memory that the
 * host can reach too. Never edit this file to suit a change: users cannot edit
 * theirs. */
#include <level_zero/ze_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <xetune-c/Runtime.h>

static ze_context_handle_t context;
static ze_device_handle_t device;

static void check(XetuneStatus status) {
  if (status == XETUNE_OK)
    return;
  printf("error %d: %s\n", status, xetuneRuntimeError());
  exit(1);
}

/* Filled with the f16 number 1. */
static void *ones(size_t bytes) {
  ze_device_mem_alloc_desc_t desc = {
      .stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  void *memory = NULL;
  if (zeMemAllocDevice(context, &desc, bytes, 64, device, &memory))
    exit(3);
  for (size_t i = 0; i < bytes / 2; ++i)
    ((uint16_t *)memory)[i] = 0x3C00;
  return memory;
}

static void launch(const XetuneKernel *kernel, void *list, int64_t rows) {
  void *tensors[3];
  size_t bytes = 0;
  for (size_t i = 0; i < 3; ++i) {
    check(xetuneTensorBytes(kernel, i, &rows, 1, &bytes));
    tensors[i] = ones(bytes);
  }
  check(xetuneScratchBytes(kernel, &rows, 1, &bytes));
  XetuneArguments arguments = {&rows, 1, tensors, 3, ones(bytes), bytes};
  check(xetuneLaunch(kernel, list, &arguments));
  int right = 0;
  for (int64_t i = 0; i < rows * 32; ++i)
    right += ((const float *)tensors[2])[i] == 64;
  printf("%d rows: %d right\n", (int)rows, right);
}

int main(int argc, char **argv) {
  uint32_t one = 1;
  ze_driver_handle_t driver = NULL;
  ze_command_list_handle_t list = NULL;
  ze_context_desc_t plain = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  ze_command_queue_desc_t waits = {.stype =
                                       ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                   .ordinal = 1,
                                   .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
  if (argc < 2 || zeInit(ZE_INIT_FLAG_GPU_ONLY) || zeDriverGet(&one, &driver) ||
      zeDeviceGet(driver, &one, &device) ||
      zeContextCreate(driver, &plain, &context) ||
      zeCommandListCreateImmediate(context, device, &waits, &list))
    return 3;

  XetuneBundle *bundle = NULL;
  XetuneModule *module = NULL;
  const XetuneKernel *named = NULL;
  const XetuneKernel *found = NULL;
  check(xetuneBundleOpen(argv[1], &bundle));
  check(xetuneBundleCheck(bundle));
  printf("%s: %s\n", xetuneBundleName(bundle, 0),
         xetuneBundleProblem(bundle, 0));
  check(xetuneLoadLevelZero(bundle, context, device, &module));
  xetuneBundleClose(bundle);
  check(xetuneKernelByName(module, "linear", &named));
  check(
      xetuneKernelByProblem(module,
                            "{\"kernel\":\"matmul\",\"m\":7,\"n\":32,\"k\":64,"
                            "\"transpose_b\":true}",
                            &found));
  int64_t from = 0;
  int64_t to = 0;
  const char *size = xetuneKernelSize(named, 0, &from, &to);
  printf("%s = %d..%d, output %s, same %d\n", size, (int)from, (int)to,
         xetuneKernelTensor(named, 2), named == found);
  for (int i = 2; i < argc; ++i)
    launch(named, list, strtoll(argv[i], NULL, 10));
  xetuneUnload(module);
  return 0;
}
