// Times the installed lookup library on a database of a million trials, which
// it makes on the first run. The times in that database are made up.
#include "xetune/Lookup.h"

#include "db/storage/Database.h"
#include "space/Family.h"
#include "space/SpaceBuilder.h"
#include "tests/Support.h"

#include <benchmark/benchmark.h>

#include <filesystem>
#include <iostream>

using namespace xetune;

constexpr int64_t kProblems = 10'000, kTrialsEach = 100, kSamples = 15;

static std::string path;

/// Every problem is of one kind, which is the worst case for a miss.
static Request storedRequest(int64_t i) {
  return {"matmul",
          {{"m", 256 * (1 + i % 25)},
           {"n", 256 * (1 + i / 25 % 20)},
           {"k", 256 * (1 + i / 500)}}};
}

static void fill(Database &database) {
  auto kernel = bindKernel(problemOf(storedRequest(0)), findTarget("b580"));
  Space space = buildSpace(*kernel).space;
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> time(100, 1000);
  Trial trial{.series = {.target = "b580",
                         .device = {DeviceId::Gpu, "opencl:made up", "0xe20b"}},
              .verification = "in full, on the device",
              .binaryHash = std::string(64, 'f'),
              .binary = BinaryInfo{.registers = 256},
              .tools = builtInTools()};
  trial.tools.insert({{"ocloc", "26.27.1"}, {"driver", "26.27.1"}});
  for (int64_t i = 0; i < kProblems * kTrialsEach; ++i) {
    trial.series.problem = problemOf(storedRequest(i / kTrialsEach));
    trial.config = kernel->toConfig(space.at(random() % space.size()));
    trial.samplesUs.resize(kSamples);
    std::ranges::generate(trial.samplesUs, [&] { return time(random); });
    trial.timeUs = trial.samplesUs.front();
    trial.recorded = timestamp();
    database.add(trial);
  }
}

/// The stored problems in a random order, each changed by `change`.
static std::vector<Request> requests(const auto &change) {
  std::vector<Request> all;
  for (int64_t i = 0; i < kProblems; ++i)
    change(all.emplace_back(storedRequest(i)));
  std::ranges::shuffle(all, std::mt19937_64(2));
  return all;
}

/// With no `source`, any answer will do that is not the problem's own.
static void ask(benchmark::State &state, const std::vector<Request> &all,
                const std::string &source, bool reopen = false) {
  Tunings tunings({path});
  size_t next = 0;
  for ([[maybe_unused]] auto iteration : state) {
    if (reopen)
      tunings = Tunings({path});
    Choice choice = tunings.find(all[next++ % all.size()]);
    if (source.empty() ? choice.timeUs.has_value() : choice.source != source)
      state.SkipWithError("the answer has another source than expected");
  }
}

static void openAndAnswer(benchmark::State &state) {
  ask(state, requests([](Request &) {}), "measured", true);
}

/// No problem is asked for twice.
static void exactFirst(benchmark::State &state) {
  ask(state, requests([](Request &) {}), "measured");
}

/// A model's worth of problems, in turn. Their first lookups are timed too.
static void exactAgain(benchmark::State &state) {
  std::vector<Request> all = requests([](Request &) {});
  all.resize(100);
  ask(state, all, "measured");
}

static void missNearest(benchmark::State &state) {
  auto offGrid = [](Request &r) { std::get<int64_t>(r.keys["m"]) += 64; };
  ask(state, requests(offGrid), "");
}

/// All the stored problems are looked at, and are for another architecture.
static void missDefault(benchmark::State &state) {
  ask(state, requests([](Request &r) { r.target = "max1100"; }), "default");
}

BENCHMARK(openAndAnswer)->Iterations(1000)->Unit(benchmark::kMicrosecond);
BENCHMARK(exactFirst)->Iterations(kProblems)->Unit(benchmark::kMicrosecond);
BENCHMARK(exactAgain)->Iterations(kProblems)->Unit(benchmark::kMicrosecond);
BENCHMARK(missNearest)->Iterations(100)->Unit(benchmark::kMillisecond);
BENCHMARK(missDefault)->Iterations(100)->Unit(benchmark::kMillisecond);

int main(int argc, char **argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc != 2) {
    std::cerr << "usage: bench-lookup DATABASE, a file of 1.5 GB that is made "
                 "if it is missing\n";
    return 2;
  }
  path = argv[1];
  if (!std::filesystem::exists(path)) {
    auto database = Database::openToWrite(path);
    database->transaction([&] { fill(*database); });
  }
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return 1;
}
