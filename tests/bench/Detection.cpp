// How often regression detection raises a false alarm, and how often it finds a
// real slowdown, on seeded histories.
#include "tests/db/history/Histories.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <array>

using namespace xetune;

constexpr size_t kSeries = 200, kEarlierRuns = 30;
constexpr double kNoise = 0.02;
/// Few enough that the other series still set the scene.
constexpr size_t kSlowed = 5;

namespace {
struct Tally {
  size_t hits = 0, cases = 0;

  void add(bool hit) {
    hits += hit ? 1 : 0;
    ++cases;
  }
};

/// Named rates, in the order of their first use.
class Tallies {
public:
  Tally &operator[](const std::string &name) {
    if (!byName.contains(name))
      names.push_back(name);
    return byName[name];
  }

  void print() const {
    for (const std::string &name : names) {
      auto [hits, cases] = byName.at(name);
      double rate = double(hits) / double(cases);
      fmt::print("{:<58}{:5.1f}% ± {:.1f} of {}\n", name, 100 * rate,
                 196 * std::sqrt(rate * (1 - rate) / double(cases)), cases);
    }
  }

private:
  std::vector<std::string> names;
  std::map<std::string, Tally> byName;
};
} // namespace

static bool anyAlarm(const std::vector<Finding> &findings) {
  return std::ranges::any_of(findings, &Finding::alarms);
}

static void countFound(Tally &tally, std::span<const Finding> findings) {
  for (size_t i = 0; i < kSlowed; ++i)
    tally.add(findings[i].alarms());
}

/// What `regress --confirm` does.
static std::vector<Finding> confirmed(Histories histories, double factor) {
  std::vector<Finding> first = histories.findings();
  for (size_t i = 0; i < kSeries; ++i)
    for (size_t run = 0; first[i].needsConfirming() && run < kConfirmingRuns;
         ++run)
      histories.time(i, i < kSlowed ? factor : 1);
  return histories.findings();
}

static void measureSteps(Tallies &tallies, const Histories &earlier) {
  Histories clean = earlier;
  clean.addLabel();
  tallies["clean run: any alarm"].add(anyAlarm(clean.findings()));
  tallies["clean run, confirmed: any alarm"].add(anyAlarm(confirmed(clean, 1)));

  Histories large = earlier;
  large.addLabel(kSlowed, 1.1);
  countFound(tallies["10% step, age 1, confirmed: reported"],
             confirmed(large, 1.1));
}

/// A step's age is the number of runs that have it. Each size of step has a few
/// series of its own in one history.
static void measureAges(Tallies &tallies, Histories histories) {
  constexpr std::array kPercents = {4, 5, 7, 10};
  constexpr std::array kAges = {1, 2, 3, 4, 5, 7, 10, 15, 20};
  for (int age = 1; age <= kAges.back(); ++age) {
    histories.addLabel([&](size_t track) {
      size_t size = track / kSlowed;
      return size < kPercents.size() ? 1 + kPercents[size] / 100.0 : 1;
    });
    if (!std::ranges::count(kAges, age))
      continue;
    std::vector<Finding> findings = histories.findings();
    for (size_t size = 0; size < kPercents.size(); ++size)
      countFound(
          tallies[cat(kPercents[size], "% step, age ", age, ": reported")],
          std::span(findings).subspan(size * kSlowed));
  }
}

static void measureOthers(Tallies &tallies, uint64_t seed) {
  Histories drifting(kSeries, kNoise, seed);
  for (size_t run = 0; run <= kEarlierRuns; ++run)
    drifting.addLabel(kSlowed, 1 + 0.1 * double(run) / kEarlierRuns);
  countFound(tallies["10% drift over 30 runs: found"], drifting.findings());

  Histories mixed(kSeries, kNoise, seed);
  for (size_t i = 0; i < kSeries; ++i)
    mixed.noise[i] = 0.005 * std::pow(10, double(i) / kSeries);
  mixed.addLabels(kEarlierRuns + 1);
  tallies["clean run, noise from 0.5% to 5% by series: any alarm"].add(
      anyAlarm(mixed.findings()));

  // With this much noise, --min-change no longer stops any false alarm.
  Histories noisy(kSeries, 0.06, seed);
  noisy.addLabels(kEarlierRuns + 1);
  tallies["clean run, 6% noise: any alarm"].add(anyAlarm(noisy.findings()));

  Histories young(kSeries, kNoise, seed);
  young.addLabels(4);
  tallies["clean run, 3 earlier runs: any alarm"].add(
      anyAlarm(young.findings()));

  young.addLabels(7);
  tallies["clean run, 10 earlier runs: any alarm"].add(
      anyAlarm(young.findings()));

  Histories old(kSeries / 10, kNoise, seed);
  old.addLabels(121);
  tallies["clean run, 20 series of 120 earlier runs: any alarm"].add(
      anyAlarm(old.findings()));

  Histories alone(1, kNoise, seed);
  alone.addLabels(kEarlierRuns + 1);
  tallies["clean run, one series: any alarm"].add(anyAlarm(alone.findings()));
}

int main(int argc, char **argv) try {
  uint64_t count = 1000;
  uint64_t firstSeed = 0;
  CLI::App app("Error rates of regression detection");
  app.add_option("--histories", count)->check(CLI::PositiveNumber);
  app.add_option("--seed", firstSeed);
  CLI11_PARSE(app, argc, argv);

  Tallies tallies;
  for (uint64_t seed = firstSeed; seed < firstSeed + count; ++seed) {
    Histories earlier(kSeries, kNoise, seed);
    earlier.addLabels(kEarlierRuns);
    measureSteps(tallies, earlier);
    measureAges(tallies, earlier);
    measureOthers(tallies, seed);
  }
  tallies.print();
} catch (const std::exception &error) {
  std::fputs(error.what(), stderr);
  return 1;
}
