#include "tuner/search/Replay.h"
#include "space/Family.h"
#include "space/Text.h"
#include "tuner/commands/Command.h"
#include "tuner/commands/Output.h"
#include "tuner/formats/RecordedSpace.h"

#include <numeric>

namespace xetune {
namespace {

class ReplayCommand {
public:
  void define(CLI::App &app) {
    app.add_option("file", file,
                   "A recorded space: CSV, T4 results or a Kernel Tuner cache")
        ->required();
    CLI::Option *named = app.add_option(
        "--problem", modelled.problem,
        "Inline YAML of the problem whose knobs the parameters are, which "
        "gives the search its cost model");
    app.add_option("--target", modelled.target,
                   "The GPU that was recorded, or a target file")
        ->needs(named);
    app.add_option("--strategy", strategy, "auto, model, random or exhaustive")
        ->capture_default_str();
    app.add_option("--budget", budget, "Trials in each search")
        ->check(CLI::Range(1, INT32_MAX))
        ->capture_default_str();
    app.add_option("--repeat", repeat, "Searches, each with the next seed")
        ->check(CLI::Range(1, 1'000'000))
        ->capture_default_str();
    app.add_option("--seed", seed, "Seeds the first search")
        ->capture_default_str();
    app.add_option("--related", relatedFiles,
                   "Another device's recording of the same kernel, as an "
                   "earlier search; may be repeated")
        ->allow_extra_args(false);
    CLI::Option *lowest = app.add_option(
        "--minimize", minimized, "Rank by this measurement, the lowest first");
    app.add_option("--maximize", maximized,
                   "Rank by this measurement, the highest first")
        ->excludes(lowest);
    app.add_flag("--json", json, "Print JSON Lines");
  }

  int run() const {
    std::optional<Objective> chosen;
    if (minimized || maximized)
      chosen = {.name = maximized ? *maximized : *minimized,
                .maximize = maximized.has_value()};
    InputFile input(file);
    RecordedSpace recorded = readRecordedSpace(input, chosen);
    const Recording &recording = recorded.recording;
    size_t trials = std::min<size_t>(budget, recording.space.size());
    std::vector<RelatedSearch> related;
    for (const std::string &path : relatedFiles) {
      InputFile otherFile(path);
      RecordedSpace other = readRecordedSpace(otherFile, chosen);
      try {
        related.push_back(asRelated(other.recording, recording));
      } catch (const InputError &error) {
        throw InputError(cat(path, ": ", error.what()));
      }
    }
    CostFunction prior = modelled.problem ? costModel(recording) : nullptr;
    std::vector<double> fractions;
    for (int64_t i = 0; i < repeat; ++i) {
      auto search = makeStrategy(strategy, {.space = recording.space,
                                            .prior = prior,
                                            .related = related,
                                            .seed = uint64_t(seed) + i});
      fractions.push_back(replay(*search, recording, trials).back());
    }
    print(recorded, trials, fractions);
    return Success;
  }

private:
  CostFunction costModel(const Recording &recording) const {
    Run run = modelled.load();
    if (run.jobs.size() != 1 || run.jobs.front().problem.isRange())
      throw InputError("a recording is of one problem, with one value for each "
                       "size, and --problem is not");
    auto kernel = bindKernel(run.jobs.front().problem, targetOf(run));
    try {
      auto [times, refusals] = RecordedEstimates(recording, *kernel);
      if (!refusals.empty())
        note(cat("the model ranks last ", refusals.size(),
                 " configs that are not legal, such as [",
                 refusals.front().rule, "]: ", refusals.front().message));
      return [times = std::move(times)](const Point &point) {
        return times.at(point);
      };
    } catch (const InputError &error) {
      throw InputError(cat(file, ": ", error.what()));
    }
  }

  void print(const RecordedSpace &recorded, size_t trials,
             const std::vector<double> &fractions) const {
    const auto &[recording, objective] = recorded;
    double mean = std::accumulate(fractions.begin(), fractions.end(), 0.0) /
                  double(fractions.size());
    if (json) {
      printJson({{"file", file},
                 {"strategy", strategy},
                 {"objective", objective.name},
                 {"configs", recording.space.size()},
                 {"trials", trials},
                 {"repeat", repeat},
                 {"seed", seed},
                 {"fraction_of_optimum", mean},
                 {"fractions", fractions}});
      return;
    }
    printLine(fmt::format(
        "{}: {} reaches {:.3f} of the optimum in {} trials of {} configs", file,
        strategy, mean, trials, recording.space.size()));
    if (objective.name != Objective().name)
      printLine(cat("the optimum has the ",
                    objective.maximize ? "highest " : "lowest ",
                    objective.name));
    if (repeat > 1)
      printLine(fmt::format("mean of {} searches; the worst reaches {:.3f}, "
                            "and {} find the optimum",
                            repeat, std::ranges::min(fractions),
                            std::ranges::count(fractions, 1.0)));
  }

  std::string file;
  Strings relatedFiles;
  RunOptions modelled;
  std::optional<std::string> minimized, maximized;
  std::string strategy = "auto";
  int64_t budget = 60, repeat = 1, seed = 0;
  bool json = false;
};

} // namespace

Action defineReplay(CLI::App &app) { return defineCommand<ReplayCommand>(app); }

} // namespace xetune
