// How many trials it takes to come within 5% of the best config of a space that
// was measured in full, with and without a neighbouring shape tuned first.
#include "db/storage/Database.h"
#include "db/storage/Similarity.h"
#include "measure/Statistics.h"
#include "space/Family.h"
#include "tuner/search/Replay.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

using namespace xetune;

namespace {

constexpr double kTolerance = 1.05;
constexpr uint64_t kSeeds = 40;
/// As in the run loop.
constexpr size_t kInFlight = 3;
constexpr size_t kNeighbourBudget = 60;

struct Measured {
  std::unique_ptr<Kernel> kernel;
  Recording recording;
};

/// Opens with the cost model's first choice, like the run loop, and keeps the
/// trials. It ends the search at the first time below `goal`.
class Observed : public Strategy {
public:
  Observed(const SearchSetup &setup, double goal)
      : strategy(makeStrategy("auto", setup)), goal(goal) {
    if (setup.prior)
      first = bestConfigs(setup.space, setup.prior, 1).front().point;
  }

  std::optional<Point> propose() override {
    if (trialsToGoal)
      return std::nullopt;
    if (first && !std::exchange(opened, true))
      return first;
    std::optional<Point> point = strategy->propose();
    return point == first ? strategy->propose() : point;
  }

  void report(const Point &point, std::optional<double> time) override {
    strategy->report(point, time);
    ++reported;
    if (!time)
      return;
    trials.push_back({*time, point});
    if (*time <= goal && !trialsToGoal)
      trialsToGoal = reported;
  }

  std::vector<Ranked> trials;
  std::optional<size_t> trialsToGoal;

private:
  std::unique_ptr<Strategy> strategy;
  double goal;
  std::optional<Point> first;
  bool opened = false;
  size_t reported = 0;
};

} // namespace

/// A config that was measured in several databases gets the median of its
/// times.
static Measured load(const Series &series,
                     const std::vector<std::unique_ptr<Database>> &databases) {
  auto kernel = bindKernel(series.problem, findTarget(series.target));
  std::map<Point, std::vector<double>> times;
  for (const auto &database : databases)
    for (const Trial &trial : newestPerConfig(database->trials(series)))
      times[kernel->toPoint(trial.config)].push_back(
          trial.timeUs.value_or(INFINITY));
  Recording recording{
      Space(kernel->knobs.size(), kernel->knobs.size()), {}, INFINITY};
  for (const auto &[point, own] : times) {
    double time = median(own);
    recording.space.addBlock({point});
    recording.times[point] =
        std::isinf(time) ? std::nullopt : std::optional(time);
    recording.optimum = std::min(recording.optimum, time);
  }
  if (std::isinf(recording.optimum))
    throw InputError(describe(series.problem) + " has no trial that passed");
  return {std::move(kernel), std::move(recording)};
}

static RelatedSearch tuneNeighbour(const Measured &neighbour,
                                   const Problem &problem, uint64_t seed) {
  Observed search(
      {neighbour.recording.space, modelCost(*neighbour.kernel), {}, seed}, 0);
  replay(search, neighbour.recording, kNeighbourBudget, kInFlight);
  std::ranges::sort(search.trials, {}, &Ranked::cost);
  return {sizeDistance(doublingsOf(sizesOf(problem)),
                       doublingsOf(sizesOf(neighbour.kernel->problem))),
          search.trials};
}

static double meanTrials(const Measured &own, bool withCostModel,
                         const Measured *neighbour) {
  const Recording &recording = own.recording;
  double total = 0;
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    SearchSetup setup{recording.space, {}, {}, seed};
    if (withCostModel)
      setup.prior = modelCost(*own.kernel);
    if (neighbour)
      setup.related = {tuneNeighbour(*neighbour, own.kernel->problem, seed)};
    Observed search(setup, kTolerance * recording.optimum);
    replay(search, recording, recording.space.size(), kInFlight);
    total += double(search.trialsToGoal.value_or(recording.space.size()));
  }
  return total / kSeeds;
}

static void printRow(const Measured &own, const Measured &neighbour) {
  const Recording &recording = own.recording;
  auto good = std::ranges::count_if(recording.times, [&](const auto &entry) {
    return entry.second && *entry.second <= kTolerance * recording.optimum;
  });
  // The exact mean of drawing without replacement.
  double random = double(recording.times.size() + 1) / double(good + 1);
  fmt::print("| {} | {} | {} | {:.1f} | {:.1f} | {:.1f} | {:.1f} |\n",
             describe(own.kernel->problem), recording.times.size(), good,
             random, meanTrials(own, false, nullptr),
             meanTrials(own, true, nullptr), meanTrials(own, true, &neighbour));
}

int main(int argc, char **argv) try {
  std::vector<std::unique_ptr<Database>> databases;
  for (int i = 1; i < argc; ++i)
    if (!databases.emplace_back(Database::openToRead(argv[i])))
      throw InputError(std::string("there is no database ") + argv[i]);
  std::vector<Series> series;
  if (!databases.empty())
    series = databases.front()->allSeries();
  if (series.size() != 2 ||
      kindOf(series[0].problem) != kindOf(series[1].problem))
    throw InputError("usage: bench-transfer DATABASE..., each with two shapes "
                     "of one kernel, tuned with --strategy exhaustive");
  Measured first = load(series[0], databases);
  Measured second = load(series[1], databases);
  fmt::print(
      "| Problem | Configs | Within 5% | `random` | `auto`, no cost model "
      "| `auto` | `auto`, neighbour tuned |\n"
      "|---|---|---|---|---|---|---|\n");
  printRow(first, second);
  printRow(second, first);
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
