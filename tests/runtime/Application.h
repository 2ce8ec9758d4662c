// An application that loads a bundle on the first GPU of Level Zero, and keeps
// it until the process ends.
#pragma once

#include "xetune-c/Runtime.h"

#include <level_zero/ze_api.h>

#include <stdexcept>

struct ZeApplication {
  explicit ZeApplication(const char *path) {
    uint32_t one = 1;
    ze_driver_handle_t driver = nullptr;
    zeInit(ZE_INIT_FLAG_GPU_ONLY);
    zeDriverGet(&one, &driver);
    zeDeviceGet(driver, &one, &device);
    ze_context_desc_t contextDesc{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    zeContextCreate(driver, &contextDesc, &context);
    ze_command_list_desc_t desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
    zeCommandListCreate(context, device, &desc, &list);
    if (xetuneBundleOpen(path, &bundle) ||
        xetuneLoadLevelZero(bundle, context, device, &module))
      throw std::runtime_error(xetuneRuntimeError());
  }

  void *allocate(size_t bytes) const {
    ze_device_mem_alloc_desc_t desc{
        .stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    void *memory = nullptr;
    zeMemAllocDevice(context, &desc, bytes, 64, device, &memory);
    return memory;
  }

  ze_device_handle_t device = nullptr;
  ze_context_handle_t context = nullptr;
  ze_command_list_handle_t list = nullptr;
  XetuneBundle *bundle = nullptr;
  XetuneModule *module = nullptr;
};
