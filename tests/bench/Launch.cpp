// Times xetuneLaunch for each problem of a bundle. Usage, under
// scripts/with-real-driver: bench-launch FILE. The driver answers the queries
// about each pointer. The calls that any launch must make are stubbed out, so
// that the rest is what the library costs.
#include "tests/runtime/Application.h"

#include <benchmark/benchmark.h>
#include <random>

// NOLINTBEGIN(readability-identifier-naming)
ze_result_t zeKernelSetArgumentValue(ze_kernel_handle_t, uint32_t, size_t,
                                     const void *) {
  return ZE_RESULT_SUCCESS;
}
ze_result_t zeKernelSetGroupSize(ze_kernel_handle_t, uint32_t, uint32_t,
                                 uint32_t) {
  return ZE_RESULT_SUCCESS;
}
ze_result_t zeCommandListAppendLaunchKernel(ze_command_list_handle_t,
                                            ze_kernel_handle_t,
                                            const ze_group_count_t *,
                                            ze_event_handle_t, uint32_t,
                                            ze_event_handle_t *) {
  return ZE_RESULT_SUCCESS;
}
ze_result_t zeCommandListAppendBarrier(ze_command_list_handle_t,
                                       ze_event_handle_t, uint32_t,
                                       ze_event_handle_t *) {
  return ZE_RESULT_SUCCESS;
}
// NOLINTEND(readability-identifier-naming)

/// At random sizes, so that no branch is predicted.
static void launch(benchmark::State &state, const ZeApplication *app,
                   const char *name) {
  const XetuneKernel *kernel = nullptr;
  xetuneKernelByName(app->module, name, &kernel);
  std::mt19937_64 random(0);
  std::vector<std::vector<int64_t>> draws(4096);
  std::vector<int64_t> largest;
  for (int64_t from = 0, to = 0;
       xetuneKernelSize(kernel, largest.size(), &from, &to);
       largest.push_back(to))
    for (std::vector<int64_t> &sizes : draws)
      sizes.push_back(std::uniform_int_distribution(from, to)(random));

  std::vector<void *> tensors;
  size_t bytes = 0;
  while (!xetuneTensorBytes(kernel, tensors.size(), largest.data(),
                            largest.size(), &bytes))
    tensors.push_back(app->allocate(bytes));
  XetuneArguments arguments{.sizeCount = largest.size(),
                            .tensors = tensors.data(),
                            .tensorCount = tensors.size(),
                            .scratchBytes = 64};
  for (const std::vector<int64_t> &sizes : draws) {
    xetuneScratchBytes(kernel, sizes.data(), sizes.size(), &bytes);
    arguments.scratchBytes = std::max(arguments.scratchBytes, bytes);
  }
  arguments.scratch = app->allocate(arguments.scratchBytes);

  for (size_t next = 0; [[maybe_unused]] auto turn : state) {
    arguments.sizes = draws[next++ % draws.size()].data();
    if (xetuneLaunch(kernel, app->list, &arguments)) {
      state.SkipWithError(xetuneRuntimeError());
      break;
    }
  }
  state.counters["tensors"] = double(tensors.size());
}

int main(int argc, char **argv) {
  benchmark::Initialize(&argc, argv);
  unsetenv("ZE_ENABLE_VALIDATION_LAYER"); // An application does not pay for it.
  static const ZeApplication app(argc > 1 ? argv[1] : "launch.xtb");
  for (size_t i = 0; const char *name = xetuneBundleName(app.bundle, i); ++i)
    benchmark::RegisterBenchmark(name, launch, &app, name);
  benchmark::RunSpecifiedBenchmarks();
}
