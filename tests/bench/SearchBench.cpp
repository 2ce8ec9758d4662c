// How close the strategies come to the optimum of recorded spaces, beside the
// best that Kernel Tuner's strategies reach there.
#include "space/Text.h"
#include "tuner/formats/RecordedSpace.h"
#include "tuner/formats/Table.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

using namespace xetune;

namespace {

constexpr std::array<size_t, 3> kBudgets = {25, 50, 100};
constexpr uint64_t kSeeds = 20;

/// The mean fraction of the optimum at each budget.
using Row = std::array<double, kBudgets.size()>;
using Recordings = std::map<std::string, Recording>;

} // namespace

/// No strategy plans for its budget, so the longest run holds the shorter ones.
static Row measure(const Recording &recording, const std::string &name,
                   size_t inFlight,
                   const std::vector<RelatedSearch> &others = {}) {
  Row row{};
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    SearchSetup setup{.space = recording.space, .seed = seed};
    if (!others.empty())
      setup.related = {others[seed % others.size()]};
    auto strategy = makeStrategy(name, setup);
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

/// Each seed knows one other GPU's recording of the same kernel, in turn.
static Row meanWithAnotherGpu(const Recordings &recordings) {
  Row mean{};
  for (const auto &[name, recording] : recordings) {
    std::vector<RelatedSearch> others;
    for (const auto &[otherName, other] : recordings)
      if (otherName != name && other.parameters == recording.parameters)
        others.push_back(asRelated(other, recording));
    Row row = measure(recording, "auto", 1, others);
    for (size_t i = 0; i < row.size(); ++i)
      mean[i] += row[i] / double(recordings.size());
  }
  return mean;
}

/// At each budget, the highest mean of any one strategy, over those of the
/// spaces that the file has. It names them.
static Row bestBaseline(InputFile file, const Recordings &recordings) {
  std::set<std::string> spaces;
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
    if (i < kBudgets.size() && recordings.contains(cell("space"))) {
      spaces.insert(cell("space"));
      means[cell("strategy")][i] += number("fraction_of_optimum");
    }
  });
  fmt::print("Kernel Tuner's spaces: {}\n\n",
             join(Strings(spaces.begin(), spaces.end())));
  Row best{};
  for (const auto &[strategy, row] : means)
    for (size_t i = 0; i < row.size(); ++i)
      best[i] = std::max(best[i], row[i] / double(spaces.size()));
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
  fmt::print("\n|---|---|---|---|\n");
  print("`auto`, mean", meanOverSpaces(recordings, "auto", 1, true));
  print("`auto`, mean, with proposals pending",
        meanOverSpaces(recordings, "auto", kPendingProposals));
  print("`auto`, mean, with another GPU known", meanWithAnotherGpu(recordings));
  print("Kernel Tuner's best at each budget, mean", baseline);
  print("`random`, mean", meanOverSpaces(recordings, "random", 1));
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
