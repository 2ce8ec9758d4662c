// Usage: real-memory-tests BUNDLE, under scripts/with-real-driver, with the
// released bundle. Intel's driver takes any pointer, so the library must ask.
#include "tests/runtime/Application.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <gmock/gmock.h>

#include <array>

using testing::HasSubstr;

static const char *path;
/// Of each tensor, at the 40 rows that are launched.
constexpr size_t kBytes = size_t{40} * 64 * 2;
alignas(64) static std::array<char, kBytes> heap;

static std::string verdictOn(XetuneModule *module, void *queue,
                             std::array<void *, 2> tensors,
                             decltype(&xetuneLaunch) launch = xetuneLaunch) {
  const XetuneKernel *kernel = nullptr;
  xetuneKernelByName(module, "rows", &kernel);
  int64_t rows = 40;
  XetuneArguments arguments{.sizes = &rows,
                            .sizeCount = 1,
                            .tensors = tensors.data(),
                            .tensorCount = 2};
  XetuneStatus status = launch(kernel, queue, &arguments);
  return status == XETUNE_BAD_MEMORY ? xetuneRuntimeError()
                                     : std::to_string(status);
}

TEST(RealMemory, LevelZero) {
  ZeApplication app(path);
  void *x = app.allocate(kBytes);
  auto with = [&](void *y) { return verdictOn(app.module, app.list, {x, y}); };
  auto *large = static_cast<char *>(app.allocate(2 * kBytes));
  EXPECT_EQ(with(large + kBytes), "0");
  EXPECT_EQ(with(large + kBytes + 64), "Y is too small");
  EXPECT_THAT(with(heap.data()), HasSubstr("Y is not in memory that the GPU"));

  ze_host_mem_alloc_desc_t host{.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void *pinned = nullptr;
  zeMemAllocHost(app.context, &host, kBytes, 64, &pinned);
  EXPECT_EQ(with(pinned), "0");
  zeMemFree(app.context, pinned);
  EXPECT_THAT(with(pinned), HasSubstr("Y is not in memory that the GPU"));
}

/// As an allocator with expandable segments lays it out.
TEST(RealMemory, ATensorMaySpanMappings) {
  ZeApplication app(path);
  size_t page = 0;
  zeVirtualMemQueryPageSize(app.context, app.device, 2 << 20, &page);
  void *reserved = nullptr;
  zeVirtualMemReserve(app.context, nullptr, 3 * page, &reserved);
  auto *start = static_cast<char *>(reserved);
  for (char *at : {start, start + page}) {
    ze_physical_mem_desc_t desc{.stype = ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC,
                                .size = page};
    ze_physical_mem_handle_t memory = nullptr;
    zePhysicalMemCreate(app.context, app.device, &desc, &memory);
    // The simulation records the mapping, and then fails to make it resident.
    zeVirtualMemMap(app.context, at, page, memory, 0,
                    ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE);
  }
  EXPECT_EQ(verdictOn(app.module, app.list, {start, start + page - 64}), "0");
  EXPECT_EQ(verdictOn(app.module, app.list, {start, start + 2 * page - 64}),
            "Y is too small");
}

TEST(RealMemory, OpenCl) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, nullptr);
  auto newContext = [&] {
    return clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  };
  cl_context context = newContext();
  cl_command_queue queue =
      clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
  XetuneBundle *bundle = nullptr;
  XetuneModule *module = nullptr;
  xetuneBundleOpen(path, &bundle);
  ASSERT_EQ(xetuneLoadOpenCl(bundle, context, device, &module), XETUNE_OK);

  cl_mem whole = clCreateBuffer(context, 0, 4 * kBytes, nullptr, nullptr);
  auto withBuffer = [&](cl_mem y) {
    return verdictOn(module, queue, {whole, y}, xetuneLaunchBuffers);
  };
  auto part = [&](cl_buffer_region region) {
    return clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region,
                             nullptr);
  };
  EXPECT_EQ(withBuffer(part({kBytes, kBytes})), "0");
  EXPECT_EQ(withBuffer(part({kBytes, kBytes - 4})), "Y is too small");
  EXPECT_THAT(withBuffer(part({4, kBytes})), HasSubstr("multiple of 64"));
  EXPECT_EQ(
      withBuffer(clCreateBuffer(newContext(), 0, kBytes, nullptr, nullptr)),
      "Y belongs to another context");

  auto *shared = static_cast<char *>(
      clSVMAlloc(context, CL_MEM_READ_WRITE, 2 * kBytes, 64));
  auto with = [&](void *y) { return verdictOn(module, queue, {shared, y}); };
  EXPECT_EQ(with(shared + kBytes), "0");
  EXPECT_EQ(with(shared + kBytes + 64), "Y is too small");
  EXPECT_THAT(with(heap.data()), HasSubstr("Y is not in memory that the GPU"));
}

int main(int count, char **arguments) {
  testing::InitGoogleMock(&count, arguments);
  path = arguments[1];
  return RUN_ALL_TESTS();
}
