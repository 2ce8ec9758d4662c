// Times the writing of a large dashboard, from a seeded database. The database
// and the site stay in the folder given, for dashboard_open.py.
#include "db/storage/Database.h"
#include "space/Family.h"
#include "space/SpaceBuilder.h"
#include "space/Text.h"
#include "tuner/reports/dashboard/Site.h"

#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <filesystem>
#include <random>

using namespace xetune;

constexpr int kProblems = 1000, kLabels = 200, kTrials = 60, kSamples = 15;
constexpr int kRepetitions = 3;

namespace {
class Filler {
public:
  explicit Filler(Database &database) : database(database) {}

  void addProblem(int64_t index) {
    Problem problem = canonical({"matmul",
                                 {{"m", 256 * (1 + index % 40)},
                                  {"n", 256 * (1 + index / 40)},
                                  {"k", int64_t{4096}}}});
    auto kernel = bindKernel(problem, findTarget("b580"));
    if (!space)
      space = buildSpace(*kernel).space;
    Trial trial{
        .series = {problem, "b580", {DeviceId::Gpu, "opencl:synthetic", "0"}},
        .verification = "synthetic",
        .binary =
            BinaryInfo{.registers = 256, .counts = {{256, 8192, 60, 32, 6, 2}}},
        .tools = builtInTools()};
    for (int i = 0; i < kTrials; ++i) {
      Point point = space->at(random() % space->size());
      trial.config = kernel->toConfig(point);
      setTime(trial, kernel->estimate(point).timeUs);
      database.add(trial);
    }
    Trial winner =
        std::ranges::min(database.trials(trial.series), {}, &Trial::timeUs);
    // One problem in twenty gets slower at some label.
    int step = index % 20 == 0 ? int(random() % kLabels) : kLabels;
    double timeUs = winner.timeUs.value_or(0);
    for (int label = 0; label < kLabels; ++label) {
      winner.tools["ocloc"] = cat("26.", label / 10);
      winner.binaryHash = fmt::format("{:032x}{:032x}", index, label / 10);
      setTime(winner, timeUs * (label >= step ? 1.15 : 1) * noise(0.02));
      database.add(HistoryEntry{winner, cat("nightly-", label)});
    }
  }

private:
  double noise(double deviation) {
    return std::exp(deviation * normal(random));
  }

  void setTime(Trial &trial, double timeUs) {
    trial.timeUs = timeUs;
    trial.samplesUs.resize(kSamples);
    for (double &sample : trial.samplesUs)
      sample = timeUs * noise(0.01);
    trial.recorded = timestamp();
  }

  Database &database;
  std::optional<Space> space;
  std::mt19937_64 random;
  std::normal_distribution<double> normal;
};
} // namespace

int main(int argc, char **argv) {
  if (argc != 2) {
    fmt::print(stderr, "usage: bench-dashboard FOLDER\n");
    return 2;
  }
  std::filesystem::path folder = argv[1];
  std::string path = folder / "history.db";
  if (!std::filesystem::exists(path)) {
    std::filesystem::create_directories(folder);
    auto database = Database::openToWrite(path);
    Filler filler(*database);
    database->transaction([&] {
      for (int i = 0; i < kProblems; ++i)
        filler.addProblem(i);
    });
  }
  for (int i = 0; i < kRepetitions; ++i) {
    std::filesystem::remove_all(folder / "site");
    auto start = std::chrono::steady_clock::now();
    SiteSummary site = writeSite(path, {}, folder / "site");
    std::chrono::duration<double> took =
        std::chrono::steady_clock::now() - start;
    fmt::print("{} problems, {} labels: written in {:.2f} s\n", site.series,
               site.labels, took.count());
  }
}
