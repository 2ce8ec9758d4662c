// The runtime library on the Level Zero stand-in, with the bundle that
// bundle.test writes into the current folder.
#include "xetune-c/Runtime.h"

#include <array>

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <level_zero/ze_api.h>
#include <numeric>
#include <thread>

#define ZE(name) reinterpret_cast<decltype(&(name))>(dlsym(loader, #name))

using testing::HasSubstr;

namespace {

class Runtime : public testing::Test {
protected:
  void SetUp() override {
    uint32_t one = 1;
    ZE(zeDeviceGet)(nullptr, &one, &device);
    ZE(zeContextCreate)(nullptr, nullptr, &context);
    list = newList();
    for (void *&tensor : tensors)
      tensor = allocate();
    ASSERT_EQ(xetuneBundleOpen("all.xtb", &bundle), XETUNE_OK);
    ASSERT_EQ(xetuneBundleCheck(bundle), XETUNE_OK);
    ASSERT_EQ(xetuneLoadLevelZero(bundle, context, device, &module), XETUNE_OK);
    ASSERT_EQ(xetuneKernelByName(module, "relu", &relu), XETUNE_OK);
  }

  void TearDown() override {
    xetuneUnload(module);
    xetuneBundleClose(bundle);
    for (ze_command_list_handle_t each : lists)
      ZE(zeCommandListDestroy)(each);
  }

  ze_command_list_handle_t newList() {
    ze_command_queue_desc_t desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                 .ordinal = 1};
    ZE(zeCommandListCreateImmediate)(context, device, &desc,
                                     &lists.emplace_back());
    return lists.back();
  }

  void *allocate() {
    void *memory = nullptr;
    ZE(zeMemAllocDevice)(context, nullptr, 1 << 20, 64, device, &memory);
    return memory;
  }

  XetuneStatus launch(int64_t rows, std::array<void *, 2> pair,
                      ze_command_list_handle_t own = nullptr) {
    XetuneArguments arguments{.sizes = &rows,
                              .sizeCount = 1,
                              .tensors = pair.data(),
                              .tensorCount = 2};
    return xetuneLaunch(relu, own ? own : list, &arguments);
  }

  void *loader = dlopen("libze_loader.so.1", RTLD_NOW);
  ze_device_handle_t device = nullptr;
  ze_context_handle_t context = nullptr;
  ze_command_list_handle_t list = nullptr;
  std::vector<ze_command_list_handle_t> lists;
  std::array<void *, 2> tensors{};
  XetuneBundle *bundle = nullptr;
  XetuneModule *module = nullptr;
  const XetuneKernel *relu = nullptr;
};

TEST_F(Runtime, FindsAProblemHoweverItsDefaultsAreSpelled) {
  const XetuneKernel *named = nullptr;
  const XetuneKernel *found = nullptr;
  ASSERT_EQ(xetuneKernelByName(module, "linear", &named), XETUNE_OK);
  for (
      const char *problem :
      {R"({"kernel":"matmul","m":7,"n":48,"k":512})",
       R"({"kernel":"matmul","m":"1..300","n":48,"k":512,"dtype":"f16","batch":1})"}) {
    EXPECT_EQ(xetuneKernelByProblem(module, problem, &found), XETUNE_OK);
    EXPECT_EQ(found, named);
  }
  auto statusOf = [&](const char *problem) {
    return xetuneKernelByProblem(module, problem, &found);
  };
  EXPECT_EQ(statusOf(R"({"kernel":"matmul","m":301,"n":48,"k":512})"),
            XETUNE_OUT_OF_RANGE);
  EXPECT_EQ(statusOf(R"({"kernel":"matmul","m":7,"n":48,"k":512,"out":"f16"})"),
            XETUNE_NOT_FOUND);
  EXPECT_EQ(statusOf("[1"), XETUNE_INVALID_ARGUMENT);
  std::string deep = R"({"kernel":)" + std::string(200'000, '[') +
                     std::string(200'000, ']') + "}";
  EXPECT_EQ(statusOf(deep.c_str()), XETUNE_INVALID_ARGUMENT);
  EXPECT_EQ(xetuneKernelByName(module, "lineal", &found), XETUNE_NOT_FOUND);
}

TEST_F(Runtime, GivesATensorsShape) {
  int64_t rows = 5;
  std::array<int64_t, 3> shape{};
  size_t rank = 1;
  ASSERT_EQ(xetuneTensorShape(relu, 1, &rows, 1, shape.data(), &rank),
            XETUNE_OK);
  EXPECT_THAT(shape, testing::ElementsAre(5, 0, 0));
  ASSERT_EQ(rank, 2);
  xetuneTensorShape(relu, 1, &rows, 1, shape.data(), &rank);
  EXPECT_THAT(shape, testing::ElementsAre(5, 64, 0));
}

TEST_F(Runtime, FindsAProblemByItsStrides) {
  const XetuneKernel *found = nullptr;
  auto statusOf = [&](const std::string &problem, const std::string &strides) {
    return xetuneKernelByProblem(
        module, (problem + R"(,"strides":)" + strides + "}").c_str(), &found);
  };
  std::string store = R"({"kernel":"scatter","rows":8192,"cols":64,"count":3)";
  EXPECT_EQ(statusOf(store, R"({"X":[192,1],"Y":[128,1]})"), XETUNE_OK);
  EXPECT_EQ(statusOf(store, R"({"X":[192,1],"Y":[256,1]})"), XETUNE_NOT_FOUND);
  EXPECT_EQ(statusOf(store, R"({"X":[192,1]})"), XETUNE_NOT_FOUND);
  std::string larger = R"({"kernel":"scatter","rows":9000,"cols":64,"count":3)";
  EXPECT_EQ(statusOf(larger, R"({"X":[192,1],"Y":[128,1]})"), XETUNE_OK);
  std::string linear = R"({"kernel":"matmul","m":7,"n":48,"k":512)";
  EXPECT_EQ(statusOf(linear, R"({"A":[512,1]})"), XETUNE_OK);
  for (const char *other : {R"({"A":[640,1]})", R"({"Z":[1]})", "[1]"})
    EXPECT_EQ(statusOf(linear, other), XETUNE_NOT_FOUND) << other;
}

TEST_F(Runtime, ChecksViewsAndPools) {
  const XetuneKernel *store = nullptr;
  ASSERT_EQ(xetuneKernelByName(module, "store", &store), XETUNE_OK);
  using Pair = std::array<int64_t, 2>;
  Pair strides{};
  size_t rank = 2;
  xetuneTensorStrides(store, 0, nullptr, 0, strides.data(), &rank);
  EXPECT_EQ(strides, (Pair{192, 1}));
  EXPECT_FALSE(xetuneTensorIsPool(store, 0));
  EXPECT_TRUE(xetuneTensorIsPool(store, 2));
  auto check = [&](size_t index, Pair shape, Pair own) {
    return xetuneTensorCheck(store, index, nullptr, 0, shape.data(), own.data(),
                             2) == XETUNE_OK
               ? std::string()
               : xetuneRuntimeError();
  };
  EXPECT_EQ(check(2, {5, 64}, {128, 1}), "");
  EXPECT_THAT(check(2, {5, 64}, {64, 1}), HasSubstr("strides of Y"));
  EXPECT_THAT(check(0, {5, 64}, {192, 1}), HasSubstr("X is [5, 64]"));

  // The pool has half of the size that was tuned, and X ends with its buffer.
  std::array<int32_t, 3> rows = {4095, -1, 0};
  void *index = allocate();
  ZE(zeCommandListAppendMemoryCopy)(list, index, rows.data(), sizeof(rows),
                                    nullptr, 0, nullptr);
  auto launchFrom = [&](int64_t bytesLeft) {
    std::array<void *, 3> three = {static_cast<char *>(tensors[0]) + (1 << 20) -
                                       bytesLeft,
                                   index, tensors[1]};
    XetuneArguments arguments{.tensors = three.data(), .tensorCount = 3};
    return xetuneLaunch(store, list, &arguments);
  };
  auto *x = static_cast<uint16_t *>(tensors[0]) + ((1 << 20) - 896) / 2;
  auto *y = static_cast<uint16_t *>(tensors[1]);
  std::iota(x, x + 896 / 2, 1);
  std::vector<uint16_t> wanted(1 << 19);
  std::ranges::copy(wanted, y);
  std::copy_n(x, 64, &wanted[size_t{4095} * 128]);
  std::copy_n(x + 384, 64, wanted.begin());
  EXPECT_EQ(launchFrom(896), XETUNE_OK) << xetuneRuntimeError();
  EXPECT_TRUE(std::equal(wanted.begin(), wanted.end(), y));
  EXPECT_EQ(launchFrom(832), XETUNE_BAD_MEMORY);
  EXPECT_THAT(xetuneRuntimeError(), HasSubstr("X is too small"));
}

TEST_F(Runtime, RefusesWhatWouldGiveAWrongResult) {
  EXPECT_EQ(launch(1, tensors), XETUNE_OUT_OF_RANGE);
  EXPECT_EQ(launch(71, tensors), XETUNE_OUT_OF_RANGE);
  EXPECT_EQ(launch(5, {tensors[0], nullptr}), XETUNE_INVALID_ARGUMENT);
  EXPECT_EQ(launch(5, {tensors[0], static_cast<char *>(tensors[1]) + 32}),
            XETUNE_BAD_MEMORY);
  EXPECT_THAT(xetuneRuntimeError(),
              HasSubstr("Y does not start at a multiple of 64"));

  const XetuneKernel *linear = nullptr;
  xetuneKernelByName(module, "linear", &linear);
  int64_t rows = 1;
  size_t needed = 0;
  ASSERT_EQ(xetuneScratchBytes(linear, &rows, 1, &needed), XETUNE_OK);
  std::array three = {tensors[0], tensors[0], tensors[1]};
  XetuneArguments arguments{.sizes = &rows,
                            .sizeCount = 1,
                            .tensors = three.data(),
                            .tensorCount = 3,
                            .scratch = allocate(),
                            .scratchBytes = needed - 1};
  EXPECT_EQ(xetuneLaunch(linear, list, &arguments), XETUNE_BAD_MEMORY);
  arguments.tensorCount = 2;
  EXPECT_EQ(xetuneLaunch(linear, list, &arguments), XETUNE_INVALID_ARGUMENT);
}

TEST_F(Runtime, HandsItsLaunchesToAnotherLayer) {
  XetuneSubmit append = [](const XetuneCommand *command, void *queue) {
    void *loader = dlopen("libze_loader.so.1", RTLD_NOW);
    auto *kernel = ze_kernel_handle_t(command->kernel);
    for (uint32_t i = 0; i < command->argumentCount; ++i) {
      const XetuneValue &value = command->arguments[i];
      EXPECT_EQ(bool(value.isAddress), i < 2);
      ZE(zeKernelSetArgumentValue)(kernel, i, value.bytes, &value.bits);
    }
    auto [x, y, z] = command->block;
    ZE(zeKernelSetGroupSize)(kernel, x, y, z);
    ze_group_count_t grid{uint32_t(command->grid[0]),
                          uint32_t(command->grid[1]),
                          uint32_t(command->grid[2])};
    ZE(zeCommandListAppendLaunchKernel)(ze_command_list_handle_t(queue), kernel,
                                        &grid, nullptr, 0, nullptr);
    return XETUNE_OK;
  };
  constexpr int64_t kColumns = 64, kAll = 70 * kColumns;
  auto *y = static_cast<float *>(tensors[1]);
  std::fill_n(static_cast<float *>(tensors[0]), kAll, 3.0F);
  std::fill_n(y, kAll, 0.0F);
  int64_t rows = 67;
  XetuneArguments arguments{.sizes = &rows,
                            .sizeCount = 1,
                            .tensors = tensors.data(),
                            .tensorCount = 2};
  ASSERT_EQ(xetuneLaunchWith(relu, append, list, &arguments), XETUNE_OK);
  EXPECT_EQ(std::count(y, y + kAll, 3.0F), rows * kColumns);

  XetuneSubmit fail = [](const XetuneCommand *, void *) {
    return XETUNE_DRIVER_ERROR;
  };
  EXPECT_EQ(xetuneLaunchWith(relu, fail, nullptr, &arguments),
            XETUNE_DRIVER_ERROR);
  EXPECT_EQ(xetuneLaunchWith(relu, nullptr, nullptr, &arguments),
            XETUNE_INVALID_ARGUMENT);
  tensors[1] = y + 1;
  EXPECT_EQ(xetuneLaunchWith(relu, fail, nullptr, &arguments),
            XETUNE_BAD_MEMORY);
}

/// The problem has one kernel, so its lock also keeps the stand-in to one
/// thread.
TEST_F(Runtime, KeepsEachThreadsArgumentsApart) {
  constexpr int64_t kThreads = 4, kColumns = 64, kMostRows = 70;
  std::vector<std::array<void *, 2>> own;
  for (int64_t i = 0; i < kThreads; ++i) {
    own.push_back({allocate(), allocate()});
    std::fill_n(static_cast<float *>(own[i][0]), kMostRows * kColumns,
                float(i + 1));
    std::fill_n(static_cast<float *>(own[i][1]), kMostRows * kColumns, 0.0F);
  }
  std::vector<std::jthread> threads;
  for (int64_t i = 0; i < kThreads; ++i)
    threads.emplace_back([&, i, queue = newList()] {
      for (int64_t rows = 2; rows <= 20 + i; ++rows)
        EXPECT_EQ(launch(rows, own[i], queue), XETUNE_OK);
    });
  threads.clear();
  for (int64_t i = 0; i < kThreads; ++i) {
    auto *y = static_cast<float *>(own[i][1]);
    EXPECT_EQ(std::count(y, y + kMostRows * kColumns, float(i + 1)),
              (20 + i) * kColumns);
  }
}

} // namespace
