// The trials of a `Search` at one size.
#pragma once

#include "tuner/loop/Context.h"
#include "tuner/loop/Prospects.h"
#include "tuner/search/Strategy.h"

#include <unordered_set>

namespace xetune {

/// The configs of a job, over all of its sizes.
struct Tally {
  size_t budget;
  /// After this many configs, only those that could win are tried.
  size_t opening = SIZE_MAX;
  /// The configs that have a trial, and those whose trial this search made.
  std::unordered_set<Point, PointHash> tried, fresh;
};

class SizeSearch {
public:
  /// `kernel` is the job's at that size. Keeps references to its arguments.
  SizeSearch(DeviceContext &context, const Job &job, const Kernel &kernel,
             Tally &tally);

  const Kernel &kernel;
  const Series series;

  /// See `Search::explore`. Past the opening, it ends once the cost model's
  /// choice for this size could not win. That is `planned`, or else the
  /// default.
  void explore(size_t count, Clock::time_point deadline, const Point *planned);
  Prospects prospects() const;
  /// Whether `explore` has nothing left to try.
  bool hasRunOut() const { return ranOut || entries.size() >= budget; }
  size_t spaceSize() const { return built.space.size(); }
  /// Settles the winner among the best trials.
  void runFinals();
  /// All of it but the counts of configs and the table.
  Outcome outcome() const;

  /// Tries those that have no trial yet, whatever the budget.
  void tryEach(const std::vector<Point> &points);
  /// Verifies an estimate, unless that was done. False if it fails.
  bool verify(const Point &point);

  /// Stores the code of a trial that has passed, unless that was done.
  void keepCode(Trial trial);

  /// What the search needs of a trial. It may have very many, so the rest stays
  /// in the database.
  struct Entry {
    Point point;
    std::optional<double> timeUs;
    double estimatedUs;
    std::string binaryHash, recorded;
    bool verified, cutShort;
    std::optional<BinaryInfo> binary;
  };
  const std::vector<Entry> &results() const { return entries; }
  /// There must be one.
  const Entry &entryAt(const Point &point) const;
  Trial trialOf(const Entry &entry) const;

private:
  /// A stored trial that does not count as it is.
  struct Outdated {
    Entry entry;
    /// Whether its result stands if its binary turns out to be the same.
    bool mayRenew;
  };

  Entry entryFor(const Point &point, const Trial &trial) const;

  void add(Entry entry);
  void loadStored();
  std::vector<Point> initialPoints() const;
  std::vector<RelatedSearch> relatedSearches() const;
  using Reporter = std::function<void(const Point &, const Trial &)>;
  /// Compiles, verifies, times and stores what `propose` gives, several at
  /// once. `learner` is the strategy behind it, if results matter to that.
  void evaluateAll(const std::function<std::optional<Point>()> &propose,
                   const Reporter &report, const Strategy *learner = nullptr);
  /// Throws `CandidateError` for a binary that is not worth a GPU's time.
  void refuseHeavySpill(const Point &point, const Trial &trial) const;
  /// Verifies and times a compiled trial, unless another GPU has done that.
  void measure(const Point &point, Trial &trial,
               const std::optional<Trial> &elsewhere);
  void screenOn(Evaluator &evaluator, const Point &point, Trial &trial,
                std::optional<double> leader) const;
  /// Carries a stored result over to a compiled trial, if it can.
  bool renew(const Point &point, Trial &trial);
  /// Adds a new trial to the database.
  void record(Trial &trial);
  std::optional<double> bestTime() const;
  void verifyBestEstimate();
  void settleWinner();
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
  Tally &tally;
  /// Whether a trial is made ready to ship as soon as it takes the lead: an
  /// estimate is verified, and the code is kept. A range waits for its table.
  const bool leadersMayWin;
  BuiltSpace built;
  size_t budget;
  Point defaultPoint{};
  /// The trials in the space under today's tools: stored ones, then new ones.
  std::vector<Entry> entries;
  /// Whether the strategy has no config left that is worth trying, or the
  /// budget's `patience` is used up.
  bool ranOut = false;
  const std::string begun = timestamp();
  /// Fastest first.
  std::vector<Outdated> outdated;
  std::optional<double> drift;
};

} // namespace xetune
