// The part of a `Search` that chooses the table of a range.
#include "space/Ranges.h"
#include "tuner/loop/Search.h"

#include <cmath>

namespace xetune {

/// Linear in the logarithm of the size, and constant beyond the ends.
static double interpolate(const std::map<int64_t, double> &values,
                          int64_t size) {
  auto above = values.lower_bound(size);
  if (above == values.begin())
    return above->second;
  auto below = std::prev(above);
  if (above == values.end())
    return below->second;
  return std::lerp(below->second, above->second,
                   std::log(double(size) / double(below->first)) /
                       std::log(double(above->first) / double(below->first)));
}

/// A config's time is its estimate, corrected by the model's error for all
/// configs near that size, and by what is left of its own.
Search::Predictions Search::predict() {
  struct Seen {
    std::map<int64_t, double> errors;
    std::optional<BinaryInfo> binary;
    bool hasFailed = false;
  };
  std::map<Point, Seen> all;
  std::map<int64_t, double> common;
  for (const auto &[size, own] : timed) {
    std::vector<double> errors;
    for (const SizeSearch::Entry &entry : own.results()) {
      Seen &seen = all[entry.point];
      seen.hasFailed |= !entry.timeUs;
      if (!entry.timeUs)
        continue;
      seen.binary = atAnySize(entry.binary);
      double estimatedUs = own.kernel.estimate(entry.point, seen.binary).timeUs;
      seen.errors[size] =
          errors.emplace_back(std::log(*entry.timeUs / estimatedUs));
    }
    if (!errors.empty())
      common[size] = median(errors);
  }
  Predictions result;
  for (auto &[point, seen] : all) {
    if (seen.hasFailed)
      continue;
    for (auto &[size, error] : seen.errors)
      error -= common.at(size);
    result.points.push_back(point);
    Curve &curve =
        result.curves.emplace_back(model.estimate(point, seen.binary));
    for (size_t cell = 0; cell < curve.size(); ++cell)
      curve[cell] *= std::exp(interpolate(common, model.cells[cell].to) +
                              interpolate(seen.errors, model.cells[cell].to));
  }
  return result;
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
    auto [points, curves] = predict();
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
