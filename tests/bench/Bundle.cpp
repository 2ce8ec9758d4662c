// Times opening a bundle. Usage: bench-bundle FILE, with a bundle of
// tests/bench/bundle.yaml.
#include "runtime/bundle/Bundle.h"

#include <benchmark/benchmark.h>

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

int main(int argc, char **argv) {
  benchmark::Initialize(&argc, argv);
  const char *path = argc > 1 ? argv[1] : "bench.xtb";
  benchmark::RegisterBenchmark("open", openBundle, path)
      ->Unit(benchmark::kMillisecond);
  benchmark::RunSpecifiedBenchmarks();
}
