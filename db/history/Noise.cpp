#include "db/history/Noise.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace xetune {

/// A coarse timer can give one time again and again, and is noisy all the same.
constexpr double kLeastNoise = 0.001;
/// The noise to assume of a device until its history says otherwise.
constexpr double kAssumedNoise = 0.03;
/// With this many degrees of freedom, the assumption has faded out.
constexpr double kEnoughDegrees = 8;
/// Exact times get a nominal noise, so that one test serves every track.
constexpr Variance kExact = {.value = 1e-10, .degrees = 1e3};

static double varianceOfMedian(const HistoryRun &run) {
  return std::numbers::pi / 2 * run.spread * run.spread /
         double(std::max<size_t>(run.samples, 1));
}

double Noise::deviation() const {
  return exact ? 0 : std::sqrt(betweenRuns.value);
}

double Noise::excess(const HistoryRun &run) const {
  // A few samples often scatter twice as widely as usual by chance.
  return std::max(0.0, varianceOfMedian(run) - 4 * withinRun);
}

/// The sizes of the changes from run to run, before the last label. Unlike
/// deviations from a mean, a step spoils only one of them, and a drift none.
static std::vector<double> jumpsOf(const Track &track) {
  size_t end = track.runs.size();
  while (end > 0 && track.runs[end - 1].label == track.lastLabel())
    --end;
  std::vector<double> jumps;
  const HistoryRun *previous = nullptr;
  for (const HistoryRun &run : std::span(track.runs).first(end)) {
    if (!run.timed())
      continue;
    // Repeats under one label share the state of the machine, and would make
    // it look quieter than it is.
    if (previous && previous->label == run.label)
      continue;
    if (previous && !track.accepted.contains(run.label))
      jumps.push_back(std::abs(std::log(run.timeUs / previous->timeUs)));
    previous = &run;
  }
  return jumps;
}

static Variance varianceOfJumps(std::vector<double> jumps) {
  // Seven medians are 4.7 standard deviations. The median of a few jumps can be
  // tiny by chance, so then only a plainly large jump is taken for a step.
  double step = std::max(7 * median(jumps), jumps.size() < 8 ? 0.1 : 0.03);
  std::erase_if(jumps, [&](double jump) { return jump > step; });
  if (jumps.empty())
    return {};
  for (double &jump : jumps)
    jump *= jump;
  // Neighbouring jumps share a run, so each is worth about 2/3 of a degree.
  auto count = double(jumps.size());
  return {.value = std::max(stats::mean(jumps) / 2, kLeastNoise * kLeastNoise),
          .degrees = 2 * count * count / (3 * count - 1)};
}

/// Our model is exact, but an imported history of estimates need not be. It
/// shows that by times that keep changing for no recorded reason.
static bool isExact(const Track &track) {
  constexpr int kFewestChanges = 4;
  if (!track.series.device.isEstimate() || track.runs.back().spread > 0)
    return false;
  int changes = 0;
  int repeats = 0;
  for (size_t i = 1; i + 1 < track.runs.size(); ++i) {
    const HistoryRun &before = track.runs[i - 1];
    const HistoryRun &run = track.runs[i];
    bool hasReason =
        !run.binaryHash.empty() &&
        (run.binaryHash != before.binaryHash || run.binary != before.binary ||
         *run.tools != *before.tools || run.problem != before.problem);
    if (!hasReason)
      ++(run.timeUs == before.timeUs ? repeats : changes);
  }
  return changes < kFewestChanges || changes <= repeats;
}

template <typename Measure>
static double typical(const Track &track, Measure measure) {
  std::vector<double> values;
  for (const HistoryRun &run : track.runs)
    if (run.timed())
      values.push_back(std::invoke(measure, run));
  return median(std::move(values));
}

static Variance withAssumption(Variance known, const Track &track) {
  double assumed = std::max(kAssumedNoise, typical(track, &HistoryRun::spread));
  double weight = std::max(0.0, kEnoughDegrees - known.degrees) / 2;
  return stats::pool(known, {.value = assumed * assumed, .degrees = weight});
}

std::vector<Noise> estimateNoise(const std::vector<Track> &tracks) {
  struct Group {
    std::vector<size_t> members;
    std::vector<Variance> variances;
  };
  std::map<std::pair<DeviceId, CacheMode>, Group> groups;
  std::vector<Noise> noise(tracks.size(),
                           {.betweenRuns = kExact, .exact = true});
  for (size_t i = 0; i < tracks.size(); ++i) {
    if (isExact(tracks[i]))
      continue;
    Group &group = groups[{tracks[i].series.device, tracks[i].series.cache}];
    group.members.push_back(i);
    group.variances.push_back(varianceOfJumps(jumpsOf(tracks[i])));
  }
  for (auto &[device, group] : groups) {
    stats::shrink(group.variances);
    for (size_t i = 0; i < group.members.size(); ++i) {
      const Track &track = tracks[group.members[i]];
      noise[group.members[i]] = {.betweenRuns =
                                     withAssumption(group.variances[i], track),
                                 .withinRun = typical(track, varianceOfMedian)};
    }
  }
  return noise;
}

} // namespace xetune
