// Whether screening and finals find the best config tried when samples are
// noisy.
#include "measure/Statistics.h"
#include "space/Error.h"
#include "tuner/formats/RecordedSpace.h"
#include "tuner/search/Race.h"
#include "tuner/search/Strategy.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

using namespace xetune;

namespace {

constexpr size_t kTrials = 100;
constexpr uint64_t kSeeds = 100;
constexpr double kNoise = 0.05;
constexpr double kTolerance = 1.02;

struct Tried {
  double truth, measured;
};

struct Outcome {
  /// The winner's true time over that of the best config tried.
  double regret;
  /// The same, had the best screening median won without finals.
  double regretWithoutFinals;
  size_t samples;
};

class NoisyDevice {
public:
  explicit NoisyDevice(uint64_t seed) : random(~seed) {}

  Sampler samplerOf(double milliseconds) {
    return [this, truth = 1e3 * milliseconds](size_t count) {
      samples += count;
      std::vector<double> times(count);
      std::ranges::generate(times, [&] { return truth * noise(random); });
      return times;
    };
  }

  size_t samples = 0;

private:
  std::mt19937_64 random;
  std::normal_distribution<double> noise{1, kNoise};
};

} // namespace

/// The configs that worked, the fastest measured first.
static std::vector<Tried> search(const Recording &recording,
                                 NoisyDevice &device, uint64_t seed) {
  auto strategy = makeStrategy("auto", {recording.space, {}, {}, seed});
  std::vector<Tried> tried;
  std::optional<double> leader;
  for (size_t trial = 0; trial < kTrials; ++trial) {
    std::optional<Point> point = strategy->propose();
    if (!point)
      break;
    std::optional<double> measured;
    if (std::optional<double> truth = recording.times.at(*point)) {
      measured = median(screen(device.samplerOf(*truth), leader));
      leader = std::min(leader.value_or(INFINITY), *measured);
      tried.push_back({*truth, *measured});
    }
    strategy->report(*point, measured);
  }
  std::ranges::sort(tried, {}, &Tried::measured);
  return tried;
}

static Outcome tune(const Recording &recording, uint64_t seed) {
  NoisyDevice device(seed);
  std::vector<Tried> tried = search(recording, device, seed);
  if (tried.empty())
    return {INFINITY, INFINITY, 0};
  std::vector<double> medians(tried.size());
  std::ranges::transform(tried, medians.begin(), &Tried::measured);
  std::vector<Sampler> finalists(finalistCount(medians));
  for (size_t i = 0; i < finalists.size(); ++i)
    finalists[i] = device.samplerOf(tried[i].truth);
  size_t winner = runFinals(finalists, std::nullopt).winner;
  double best = std::ranges::min(tried, {}, &Tried::truth).truth;
  return {tried[winner].truth / best, tried[0].truth / best, device.samples};
}

static void printRow(const std::string &path) {
  InputFile file(path);
  Recording recording = readRecordedSpace(file).recording;
  size_t within = 0;
  size_t withinWithoutFinals = 0;
  size_t total = 0;
  size_t most = 0;
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    Outcome outcome = tune(recording, seed);
    within += outcome.regret <= kTolerance ? 1 : 0;
    withinWithoutFinals += outcome.regretWithoutFinals <= kTolerance ? 1 : 0;
    total += outcome.samples;
    most = std::max(most, outcome.samples);
  }
  fmt::print("| {} | {} | {} | {} | {} |\n",
             std::filesystem::path(path).stem().string(), within,
             withinWithoutFinals, total / kSeeds, most);
}

int main(int argc, char **argv) try {
  if (argc < 2)
    throw InputError("usage: bench-noise SPACE.csv...");
  fmt::print("| Space | Within 2%, of {} seeds | Without finals | Samples, "
             "mean | Samples, most |\n|---|---|---|---|---|\n",
             kSeeds);
  for (int i = 1; i < argc; ++i)
    printRow(argv[i]);
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
