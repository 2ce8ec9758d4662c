#include "measure/cpu/Timing.h"

#include <benchmark/benchmark.h>
#include <tbb/parallel_for.h>

namespace xetune {
namespace {

class Collector : public benchmark::BenchmarkReporter {
public:
  bool ReportContext(const Context &) override { return true; }
  void ReportRuns(const std::vector<Run> &runs) override {
    for (const Run &run : runs)
      if (run.run_type == Run::RT_Iteration)
        samples.push_back(run.GetAdjustedRealTime());
  }
  std::vector<double> samples;
};

} // namespace

/// Touches, from every core, as many cache lines as the largest cache holds.
static void flushCaches() {
  constexpr size_t kLine = 64;
  static std::vector<unsigned char> junk = [] {
    int bytes = 1 << 20;
    for (const auto &cache : benchmark::CPUInfo::Get().caches)
      bytes = std::max(bytes, cache.size);
    return std::vector<unsigned char>(bytes);
  }();
  tbb::parallel_for(size_t{0}, junk.size(), kLine, [](size_t i) { ++junk[i]; });
}

std::vector<double> timeOnCpu(const std::function<void()> &work,
                              CacheMode cache, size_t count) {
  benchmark::ClearRegisteredBenchmarks();
  benchmark::RegisterBenchmark("candidate",
                               [&](benchmark::State &state) {
                                 if (cache == CacheMode::Cold)
                                   flushCaches();
                                 while (state.KeepRunning())
                                   work();
                               })
      ->Iterations(1)
      ->Repetitions(int(count))
      ->UseRealTime()
      ->Unit(benchmark::kMicrosecond);
  Collector collector;
  benchmark::RunSpecifiedBenchmarks(&collector, "candidate");
  return collector.samples;
}

} // namespace xetune
