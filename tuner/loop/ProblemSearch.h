// The search for one problem's winner. All that it learns is in the database,
// so a new one goes on where the last one stopped.
#pragma once

#include "db/storage/Database.h"
#include "measure/Statistics.h"
#include "tuner/input/RunFile.h"
#include "tuner/search/Strategy.h"
#include "tuner/worker/Evaluator.h"

#include <chrono>

namespace xetune {

using Clock = std::chrono::steady_clock;

/// A trial that has just been stored, and where its problem stands.
struct TrialEvent {
  const Job &job;
  const Trial &trial;
  size_t trials, budget;
  std::optional<double> bestUs;
};

/// What the searches on one device share. A run has one for each GPU, and each
/// is used by one search at a time.
struct DeviceContext {
  const Run &run;
  const Target &target;
  Evaluator &evaluator;
  Database &database;
  /// How many candidates compile at once.
  size_t jobs;
  /// Failures that were recorded before this time are tried again.
  std::string retryBefore;
  std::function<void(const TrialEvent &)> onTrial;
  /// The device is given up, and the others take over its work.
  std::function<void(const MachineError &)> onRetired;
};

/// How the cost model's estimates compare with a GPU's times.
struct ModelCheck {
  double rankCorrelation, medianError;
};

struct Outcome {
  size_t evaluated = 0, reused = 0, failed = 0;
  /// Whether the budget or the space is used up.
  bool exhausted = false;
  std::optional<Violation> emptiedBy;
  std::optional<Standing> winner;
  std::optional<Interval> interval;
  /// The time of the cost model's first choice.
  std::optional<double> defaultUs;
  /// Its last time over its first, less 1, if they clearly differ.
  std::optional<double> drift;
  std::optional<ModelCheck> modelCheck;
};

class ProblemSearch {
public:
  ProblemSearch(DeviceContext &context, const Job &job);

  /// Tries up to `count` more configs. It starts none after `deadline`, unless
  /// the problem has no trial at all.
  void explore(size_t count, Clock::time_point deadline);
  /// Settles the winner among the best trials.
  void runFinalRound();
  Outcome outcome() const;
  size_t evaluated() const { return entries.size() - reused; }

private:
  /// What the search needs of a trial. It may have very many, so the rest stays
  /// in the database.
  struct Entry {
    Point point;
    std::optional<double> timeUs;
    double estimatedUs;
    std::string binaryHash, recorded;
    bool verified, cutShort;
  };
  /// A stored trial that does not count as it is.
  struct Outdated {
    Entry entry;
    /// Whether its result stands if its binary turns out to be the same.
    bool mayRenew;
  };

  Entry entryFor(const Point &point, const Trial &trial) const;
  Trial trialOf(const Entry &entry) const;

  void loadStored();
  std::vector<Point> initialPoints() const;
  std::vector<RelatedSearch> relatedSearches() const;
  /// Verifies and times a compiled trial.
  void measure(const Point &point, Trial &trial);
  /// Carries a stored result over to a compiled trial, if it can.
  bool renew(const Point &point, Trial &trial);
  /// Adds a new trial to the database.
  void record(Trial &trial);
  std::optional<double> bestTime() const;
  void verifyBestEstimate();
  /// The trials with a time, fastest first, and one for each binary.
  std::vector<const Entry *> ranking() const;
  bool isSettled(const Point &fastest) const;
  bool isCurrent(const Point &point, const Trial &trial) const;
  /// Brings the stored winner's trial up to date. False if there is no need.
  bool refreshIncumbent();
  void compareFinalists(const std::vector<const Entry *> &ranked);
  void disqualify(const Point &point, const CandidateError &error);

  DeviceContext &context;
  const Job &job;
  std::unique_ptr<Kernel> kernel;
  BuiltSpace built;
  Series series;
  size_t budget;
  Point defaultPoint{};
  /// The trials in the space under today's tools: stored ones, then new ones.
  std::vector<Entry> entries;
  size_t reused = 0;
  /// Whether the strategy has no legal config left.
  bool ranOut = false;
  const std::string begun = timestamp();
  /// Fastest first.
  std::vector<Outdated> outdated;
  std::optional<double> drift;
};

/// The trials allowed for each problem.
size_t candidateBudget(const Run &run);

} // namespace xetune
