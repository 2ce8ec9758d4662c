// How close the strategies come to the optimum of recorded spaces, beside the
// best that Kernel Tuner's strategies reach there.
#include "tuner/formats/RecordedSpace.h"
#include "tuner/formats/Table.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

using namespace xetune;

namespace {

constexpr std::array<size_t, 4> kBudgets = {25, 50, 100, 200};
constexpr uint64_t kSeeds = 20;

/// The mean fraction of the optimum at each budget.
using Row = std::array<double, kBudgets.size()>;
using Recordings = std::map<std::string, Recording>;

} // namespace

/// No strategy plans for its budget, so the longest run holds the shorter ones.
static Row measure(const Recording &recording, const std::string &name,
                   size_t inFlight) {
  Row row{};
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    auto strategy =
        makeStrategy(name, {recording.space, {}, {}, kBudgets.back(), seed});
    std::vector<double> progress =
        replay(*strategy, recording, kBudgets.back(), inFlight);
    for (size_t i = 0; i < row.size(); ++i)
      row[i] += progress[std::min(kBudgets[i], progress.size()) - 1] / kSeeds;
  }
  return row;
}

static void print(const std::string &label, const Row &row) {
  fmt::print("| {} |", label);
  for (double value : row)
    fmt::print(" {} |", value > 0 ? fmt::format("{:.3f}", value) : "");
  fmt::print("\n");
}

static Row meanOverSpaces(const Recordings &recordings,
                          const std::string &strategy, size_t inFlight,
                          bool printEach = false) {
  Row mean{};
  for (const auto &[name, recording] : recordings) {
    Row row = measure(recording, strategy, inFlight);
    if (printEach)
      print(fmt::format("`{}` on {}", strategy, name), row);
    for (size_t i = 0; i < row.size(); ++i)
      mean[i] += row[i] / double(recordings.size());
  }
  return mean;
}

/// At each budget, the highest mean over the spaces of any one strategy.
static Row bestBaseline(InputFile file, const Recordings &recordings) {
  TableReader table(file,
                    [](const std::string &key) { return key == "space"; });
  std::map<std::string, Row> means;
  table.forEachRow([&](const Strings &cells) {
    auto cell = [&](const std::string &key) {
      return cells.at(std::ranges::find(table.keys(), key) -
                      table.keys().begin());
    };
    auto number = [&](const std::string &key) {
      return table.number(key, cell(key));
    };
    size_t i = std::ranges::find(kBudgets, size_t(number("trials"))) -
               kBudgets.begin();
    if (i < kBudgets.size() && recordings.contains(cell("space")))
      means[cell("strategy")][i] +=
          number("fraction_of_optimum") / double(recordings.size());
  });
  Row best{};
  for (const auto &[strategy, row] : means)
    for (size_t i = 0; i < row.size(); ++i)
      best[i] = std::max(best[i], row[i]);
  return best;
}

int main(int argc, char **argv) try {
  if (argc < 3)
    throw InputError("usage: bench-search BASELINE.csv SPACE.csv...");
  Recordings recordings;
  for (int i = 2; i < argc; ++i) {
    InputFile file(argv[i]);
    recordings.emplace(std::filesystem::path(argv[i]).stem(),
                       readRecordedSpace(file).recording);
  }
  Row baseline = bestBaseline(InputFile(argv[1]), recordings);
  fmt::print("| Trials |");
  for (size_t budget : kBudgets)
    fmt::print(" {} |", budget);
  fmt::print("\n|---|---|---|---|---|\n");
  print("`auto`, mean", meanOverSpaces(recordings, "auto", 1, true));
  print("`auto`, mean, 4 proposals pending",
        meanOverSpaces(recordings, "auto", 4));
  print("Kernel Tuner's best at each budget, mean", baseline);
  print("`random`, mean", meanOverSpaces(recordings, "random", 1));
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
