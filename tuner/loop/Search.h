// The search for one job's kernels. It times a few sizes of the job's range,
// predicts the others from those and the cost model, and chooses the kernels
// that serve all of them best. A plain problem is a range of one size.
//
// All that it learns is in the database, so a new one goes on where the last
// one stopped.
#pragma once

#include "space/Prediction.h"
#include "tuner/loop/SizeSearch.h"

namespace xetune {

class Search {
public:
  /// Keeps references to its arguments.
  Search(DeviceContext &context, const Job &job);

  /// Tries up to `count` more configs. It starts none after `deadline`, unless
  /// the problem has no trial at all.
  void explore(size_t count, Clock::time_point deadline);
  /// Settles which kernel serves each size. Past `deadline`, it does only what
  /// the job needs in order to have an answer.
  void runFinalRound(Clock::time_point deadline = Clock::time_point::max());
  Outcome outcome() const;

private:
  SizeSearch &at(int64_t size);
  size_t cellOf(int64_t size) const;
  void planSizes();
  void followPlan(size_t limit, Clock::time_point deadline);
  bool hasTime(Clock::time_point deadline) const;
  /// For a range, the plan's kernel at that size.
  const Point &plannedAt(int64_t size) const;
  /// The timed size at which a config is estimated closest to the plan's own.
  int64_t bestSizeFor(const Point &point);

  void chooseTable();
  std::vector<Observation> observations() const;
  bool timeChosen(const std::vector<Point> &points,
                  const std::vector<size_t> &serving);
  bool verifyChosen(const std::vector<Point> &points,
                    const std::vector<size_t> &serving);
  void store(const DispatchTable &table);
  Series series() const;

  DeviceContext &context;
  const Job &job;
  const Range range;
  Tally tally;
  size_t kernels;
  RangeModel model;
  /// Empty for one size, whose own search starts from the cost model's choice.
  RangeModel::Plan plan;
  std::map<int64_t, SizeSearch> timed;
  bool ranOut = false;
  std::optional<Dispatch> dispatch;
};

} // namespace xetune
