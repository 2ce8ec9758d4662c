#include "gpu.h"

#include <level_zero/ze_api.h>
#include <stdio.h>
#include <stdlib.h>

static ze_device_handle_t device;
static ze_context_handle_t context;
static ze_command_list_handle_t list;

static void check(ze_result_t result) {
  if (result == ZE_RESULT_SUCCESS)
    return;
  fprintf(stderr, "Level Zero error 0x%x\n", result);
  exit(3);
}

static uint32_t computeGroup(void) {
  ze_command_queue_group_properties_t groups[16];
  uint32_t count = 16;
  for (uint32_t i = 0; i < count; ++i)
    groups[i] = (ze_command_queue_group_properties_t){
        .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES};
  check(zeDeviceGetCommandQueueGroupProperties(device, &count, groups));
  uint32_t group = 0;
  while (group + 1 < count &&
         !(groups[group].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE))
    ++group;
  return group;
}

XetuneStatus gpuLoad(const XetuneBundle *bundle, XetuneModule **module) {
  uint32_t one = 1;
  ze_driver_handle_t driver = NULL;
  check(zeInit(ZE_INIT_FLAG_GPU_ONLY));
  check(zeDriverGet(&one, &driver));
  check(zeDeviceGet(driver, &one, &device));
  ze_context_desc_t contextDesc = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  check(zeContextCreate(driver, &contextDesc, &context));
  /* For brevity, each command of this list ends before the next is added. */
  ze_command_queue_desc_t queueDesc = {
      .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
      .ordinal = computeGroup(),
      .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
  check(zeCommandListCreateImmediate(context, device, &queueDesc, &list));
  return xetuneLoadLevelZero(bundle, context, device, module);
}

void *gpuAllocate(size_t bytes) {
  ze_device_mem_alloc_desc_t desc = {
      .stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  void *memory = NULL;
  check(zeMemAllocDevice(context, &desc, bytes, 64, device, &memory));
  return memory;
}

void gpuFree(void *memory) { check(zeMemFree(context, memory)); }

void gpuWrite(void *to, const void *from, size_t bytes) {
  check(zeCommandListAppendMemoryCopy(list, to, from, bytes, NULL, 0, NULL));
}

void gpuRead(void *to, void *from, size_t bytes) { gpuWrite(to, from, bytes); }

XetuneStatus gpuLaunch(const XetuneKernel *kernel,
                       const XetuneArguments *arguments) {
  return xetuneLaunch(kernel, list, arguments);
}
