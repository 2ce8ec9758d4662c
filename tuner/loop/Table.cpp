// The part of a `Search` that chooses the table of a range.
#include "space/Ranges.h"
#include "tuner/loop/Search.h"

#include <cmath>

namespace xetune {

std::vector<Observation> Search::observations() const {
  std::vector<Observation> all;
  for (const auto &[size, own] : timed)
    for (const SizeSearch::Entry &entry : own.results())
      all.push_back({size, entry.point, entry.timeUs, entry.binary});
  return all;
}

/// Times each kernel at the sizes that it serves. False if any trial is new.
bool Search::timeChosen(const std::vector<Point> &points,
                        const std::vector<size_t> &serving) {
  std::set<size_t> untimed(serving.begin(), serving.end());
  for (const auto &[size, own] : timed)
    untimed.erase(serving[cellOf(size)]);
  for (size_t which : untimed)
    at(model.sizeToTime(points[which], serving, which));
  bool wasComplete = untimed.empty();
  for (auto &[size, own] : timed) {
    size_t had = own.results().size();
    own.tryEach({points[serving[cellOf(size)]]});
    wasComplete &= own.results().size() == had;
  }
  return wasComplete;
}

/// A device verifies all that it times. Of estimates, the ends of the range are
/// verified, and each kernel at one size at least.
bool Search::verifyChosen(const std::vector<Point> &points,
                          const std::vector<size_t> &serving) {
  std::set<size_t> verified;
  return std::ranges::all_of(timed, [&](auto &each) {
    auto &[size, own] = each;
    size_t which = serving[cellOf(size)];
    const Point &point = points[which];
    if (size == range.low || size == range.high ||
        verified.insert(which).second)
      return own.verify(point);
    return own.entryAt(point).timeUs.has_value();
  });
}

void Search::chooseTable() {
  // Each round's times may change the choice. The last ones take it as it is,
  // and choose again only after a failure.
  constexpr int kPatientRounds = 6;
  for (int round = 0;; ++round) {
    auto [points, curves] = predict(model, observations());
    if (points.empty())
      return;
    std::vector<size_t> serving = model.cover(curves, kernels);
    bool isSettled = timeChosen(points, serving) || round >= kPatientRounds;
    if (!isSettled || !verifyChosen(points, serving))
      continue;
    for (size_t which : std::set(serving.begin(), serving.end()))
      context.evaluator.pack(model.at(range.high), points[which]);
    return store(model.table(points, serving));
  }
}

/// The geometric mean of one table's times over another's, where both have one.
static double slowdown(const Dispatch &table, const Dispatch &other) {
  std::vector<double> logs;
  for (auto [size, time] : table.timesUs)
    if (other.timesUs.contains(size))
      logs.push_back(std::log(time / other.timesUs.at(size)));
  return std::exp(std::reduce(logs.begin(), logs.end()) / double(logs.size()));
}

void Search::store(const DispatchTable &table) {
  dispatch = {.series = series(),
              .table = table,
              .tools = context.evaluator.tools(context.target.compiler)};
  Shape verified;
  std::string verifier;
  std::set<Point> withCode;
  for (auto &[size, own] : timed) {
    const SizeSearch::Entry &entry =
        own.entryAt(own.kernel.toPoint(entryFor(table, size).config));
    dispatch->timesUs[size] = *entry.timeUs;
    if (!entry.verified)
      continue;
    verified.push_back(size);
    Trial trial = own.trialOf(entry);
    verifier = trial.verification.substr(0, trial.verification.find(", "));
    if (withCode.insert(entry.point).second)
      own.keepCode(trial);
  }
  dispatch->verification =
      cat(verifier, ", at ", dispatchSize(job.problem), " = ", join(verified));
  std::vector<Dispatch> earlier = context.database.dispatches(dispatch->series);
  if (!earlier.empty()) {
    const Dispatch &last = earlier.back();
    dispatch->recorded = last.recorded;
    // A narrowed search does not see the configs of the standing table.
    if (*dispatch == last ||
        (!job.space.empty() && last.tools == dispatch->tools &&
         slowdown(*dispatch, last) > 1))
      return;
  }
  dispatch->recorded = timestamp();
  context.database.add(*dispatch);
}

} // namespace xetune
