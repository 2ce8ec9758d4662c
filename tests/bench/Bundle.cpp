// Times opening a bundle, and choosing a kernel and its grid. Usage:
// bench-bundle FILE, with a bundle of tests/bench/bundle.yaml.
#include "runtime/bundle/Bundle.h"

#include <benchmark/benchmark.h>
#include <random>

using xetune::runtime::Bundle;

static void openBundle(benchmark::State &state, const char *path) {
  size_t kernels = 0;
  for ([[maybe_unused]] auto turn : state) {
    kernels = 0;
    for (Bundle bundle(path); const Bundle::Entry &entry : bundle.entries)
      for (const Bundle::Table &table : entry.tables)
        kernels += table.binaries.size();
  }
  state.counters["kernels"] = double(kernels);
}

/// At random sizes, so that no branch is predicted.
static void chooseKernelAndGrid(benchmark::State &state, const char *path) {
  Bundle bundle(path);
  std::mt19937_64 random(0);
  std::vector<std::pair<const Bundle::Table *, std::vector<int64_t>>> launches(
      4096);
  for (auto &[table, sizes] : launches) {
    const Bundle::Entry &entry =
        bundle.entries[random() % bundle.entries.size()];
    table = entry.tables.data();
    for (const Bundle::Size &size : entry.sizes)
      sizes.push_back(
          std::uniform_int_distribution(size.low, size.high)(random));
  }
  for (size_t next = 0; [[maybe_unused]] auto turn : state) {
    const auto &[table, sizes] = launches[next++ % launches.size()];
    for (const Bundle::Launch &launch :
         table->binaries[table->choose(sizes.data())].launches)
      for (const xetune::runtime::Formula &extent : launch.grid)
        benchmark::DoNotOptimize(extent(sizes.data()));
  }
}

int main(int argc, char **argv) {
  benchmark::Initialize(&argc, argv);
  const char *path = argc > 1 ? argv[1] : "bench.xtb";
  benchmark::RegisterBenchmark("open", openBundle, path)
      ->Unit(benchmark::kMillisecond);
  benchmark::RegisterBenchmark("choose", chooseKernelAndGrid, path);
  benchmark::RunSpecifiedBenchmarks();
}
