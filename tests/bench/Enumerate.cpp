// How many legal configs a second can be listed, building the space included.
#include "space/SpaceBuilder.h"
#include "tests/Support.h"

#include <benchmark/benchmark.h>

namespace xetune {

static void enumerate(benchmark::State &state) {
  constexpr int64_t kConfigs = 5'000'000;
  auto kernel = onTarget(gemm(state.range(), state.range(), state.range()));
  while (state.KeepRunningBatch(kConfigs)) {
    int64_t count = 0;
    buildSpace(*kernel).space.forEach([&](const Point &point) {
      benchmark::DoNotOptimize(point);
      return ++count < kConfigs;
    });
  }
  state.SetItemsProcessed(state.iterations());
}
BENCHMARK(enumerate)->Arg(256)->Arg(4096);

static void firstChoice(benchmark::State &state) {
  auto kernel = onTarget(gemm(state.range(), state.range(), state.range()));
  while (state.KeepRunning())
    benchmark::DoNotOptimize(defaultConfig(*kernel));
}
BENCHMARK(firstChoice)
    ->Arg(256)
    ->Arg(1024)
    ->Arg(4096)
    ->Unit(benchmark::kMillisecond);

} // namespace xetune
