// How soon candidates reach their launch on Intel's real driver: built from
// SPIR-V by the GPU's process after an ocloc process each, or loaded as the
// native code of a resident ocloc. Run it under scripts/with-real-driver.
#include "codegen/compiler/Toolchain.h"
#include "measure/Device.h"
#include "measure/gpu/GpuTarget.h"
#include "space/Ranking.h"
#include "space/SpaceBuilder.h"
#include "tests/Support.h"

#include <ctime>
#include <future>
#include <thread>

using namespace xetune;

static double secondsOn(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return double(now.tv_sec) + double(now.tv_nsec) / 1e9;
}

/// Compiles on a thread for each core, and loads in order on this one.
static double measure(Device &device, const Kernel &kernel,
                      const std::vector<Ranked> &configs, const Ocloc &ocloc,
                      bool loadsBinary) {
  double start = secondsOn(CLOCK_MONOTONIC);
  std::vector<std::promise<Candidate>> compiled(configs.size());
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> threads;
  while (threads.size() < std::thread::hardware_concurrency())
    threads.emplace_back([&] {
      Toolchain toolchain(ocloc, Cache::fromEnvironment());
      for (size_t i = next++; i < configs.size(); i = next++)
        compiled[i].set_value(toolchain.compile(kernel, configs[i].point));
    });
  double loading = 0;
  for (std::promise<Candidate> &each : compiled) {
    Candidate candidate = each.get_future().get();
    candidate.loadsBinary = loadsBinary;
    loading -= secondsOn(CLOCK_THREAD_CPUTIME_ID);
    device.load(candidate);
    loading += secondsOn(CLOCK_THREAD_CPUTIME_ID);
  }
  double seconds = secondsOn(CLOCK_MONOTONIC) - start;
  std::printf("%s: %.1f s, and %.2f ms of CPU for each load\n",
              loadsBinary ? "native" : "SPIR-V", seconds,
              1e3 * loading / double(configs.size()));
  return seconds;
}

int main(int, char **argv) try {
  constexpr size_t kCandidates = 60;
  constexpr int kRounds = 5;
  setenv("XETUNE_CACHE_MB", "0", 1);
  Ocloc resident = Ocloc::find(argv[0]).value();
  std::unique_ptr<Device> device = openDevice("ze:0");
  auto kernel =
      bindKernel(gemm(4096, 4096, 4096), targetOfGpu(device->info.details));
  std::vector<Ranked> configs =
      bestOfBlocks(buildSpace(*kernel).space, modelCost(*kernel), kCandidates);
  // The two ways take turns, so that a machine's changing speed cancels.
  Ocloc program{.path = resident.path, .version = resident.version};
  double twice = 0, once = 0;
  for (int round = 0; round < kRounds; ++round) {
    twice += measure(*device, *kernel, configs, program, false);
    once += measure(*device, *kernel, configs, resident, true);
  }
  std::printf("%.0f%% of the time\n", 100 * once / twice);
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
