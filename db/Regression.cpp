#include "db/Regression.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace xetune {

/// Fitting levels takes quadratic time, so older runs are left out.
constexpr size_t kMaxRuns = 500;
/// Earlier runs are split into levels at steps of this many standard errors.
constexpr double kStepErrors = 4.5;
constexpr size_t kFewestForDrift = 6;
/// A slowdown that is this unlikely on its own is worth timing again.
constexpr double kSuspectChance = 0.025;
/// How much longer a loop may get, for each dpas, without counting as worse.
constexpr double kLoopGrowth = 1.1;

// How the allowance for false alarms is spent. Most goes to the two questions
// that a nightly job asks: did the last label do it, or the last working week?
constexpr size_t kWeek = 5;
// A sixth is held back, since the noise is itself only estimated.
constexpr double kLastLabelShare = 0.43, kWeekShare = 0.32;
constexpr double kOtherStepsShare = 0.06, kDriftShare = 0.02;
/// A lone track should not get to spend the whole allowance.
constexpr double kFewestSharers = 2;

std::string toString(Verdict verdict) {
  return std::array{"broken", "regressed", "improved", "new", "unchanged"}.at(
      size_t(verdict));
}

std::string toString(Finding::Kind kind) {
  return std::array{"none", "step", "drift", "code"}.at(kind);
}

std::optional<double> Finding::change() const {
  if (!timeUs || !baselineUs)
    return std::nullopt;
  return *timeUs / *baselineUs - 1;
}

int64_t scratchBytes(const BinaryInfo &binary) {
  return binary.spillBytes + binary.privateBytes;
}

namespace {

/// The timed runs of a track since its baseline was last accepted.
struct Sequence {
  /// For each: its index in the track, the logarithm of its time, and
  /// `Noise::excess`.
  std::vector<size_t> runs;
  std::vector<double> logs, excess;
  /// Where the runs of the last label begin.
  size_t newest = 0;

  size_t size() const { return runs.size(); }
};

/// Some runs, to be averaged.
struct Pool {
  double count = 0, sum = 0, excess = 0;

  double mean() const { return sum / count; }
  void add(const Sequence &sequence, size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      ++count;
      sum += sequence.logs[i];
      excess += sequence.excess[i];
    }
  }
};

/// A change that might explain the last runs.
struct Shift {
  Finding::Kind kind;
  /// The position of the first run that has it.
  size_t begin;
  /// Logarithms of the time before it, and of the ratio.
  double baseline, size;
  /// `size` in standard errors.
  double errors;
  /// Its share of the allowance for false alarms.
  double share;
};

/// What is asked of every change.
struct Bar {
  double minChange, chance;

  bool isLarge(double logRatio) const {
    return std::abs(std::expm1(logRatio)) >= minChange;
  }
};

} // namespace

static Pool poolOf(const Sequence &sequence, size_t begin, size_t end) {
  Pool pool;
  pool.add(sequence, begin, end);
  return pool;
}

/// How much slower `later` is than `earlier`, in standard errors.
static double errorsBetween(const Pool &earlier, const Pool &later,
                            const Noise &noise) {
  auto variance = [&](const Pool &pool) {
    return (noise.betweenRuns.value + pool.excess / pool.count) / pool.count;
  };
  return (later.mean() - earlier.mean()) /
         std::sqrt(variance(earlier) + variance(later));
}

static bool startsBaseline(const Track &track, size_t run) {
  const std::string &label = track.runs[run].label;
  return track.accepted.contains(label) &&
         (run == 0 || track.runs[run - 1].label != label);
}

static Sequence sequenceOf(const Track &track, const Noise &noise) {
  size_t begin = track.runs.size() - 1;
  while (begin > 0 && !startsBaseline(track, begin) &&
         track.runs.size() - begin < kMaxRuns)
    --begin;
  Sequence sequence;
  const HistoryRun &last = track.runs.back();
  for (size_t i = begin; i < track.runs.size(); ++i) {
    const HistoryRun &run = track.runs[i];
    if (!run.timed())
      continue;
    sequence.runs.push_back(i);
    sequence.logs.push_back(std::log(run.timeUs));
    sequence.excess.push_back(noise.excess(run));
    // A label that was used again for other code is not a repeat.
    if (run.label != last.label || run.binaryHash != last.binaryHash ||
        *run.tools != *last.tools)
      sequence.newest = sequence.size();
  }
  return sequence;
}

static double stepPrice(const Noise &noise) {
  return kStepErrors * kStepErrors * noise.betweenRuns.value;
}

/// The levels that make up the time to keep to. It follows a lasting gain, so
/// that losing the gain is a regression, and never follows a loss, so that a
/// regression stands until it is mended or accepted.
static std::vector<Level> baselineOf(const Sequence &sequence,
                                     const std::vector<Level> &levels,
                                     const Noise &noise) {
  std::vector<Level> baseline;
  Pool pool;
  for (const Level &level : levels) {
    Pool own = poolOf(sequence, level.begin, level.end);
    double errors = baseline.empty() ? 0 : errorsBetween(pool, own, noise);
    if (errors < -kStepErrors && (noise.exact || level.size() > 1)) {
      baseline = {level};
      pool = own;
    } else if (std::abs(errors) <= kStepErrors) {
      baseline.push_back(level);
      pool.add(sequence, level.begin, level.end);
    }
  }
  return baseline;
}

static Pool poolBefore(const Sequence &sequence,
                       const std::vector<Level> &levels, size_t end) {
  Pool pool;
  for (const Level &level : levels)
    pool.add(sequence, level.begin, std::min(level.end, end));
  return pool;
}

/// Whether the latest timings contradict a shift that the runs before them
/// show: a fix, or a fluke that timing again did not repeat.
static bool isOver(const Shift &shift, const Sequence &sequence,
                   const Noise &noise, const Bar &bar) {
  constexpr double kContradiction = 2.6;
  size_t latest = std::min(sequence.newest + 1, sequence.size() - 1);
  if (shift.begin == latest)
    return false;
  Pool earlier = poolOf(sequence, shift.begin, latest);
  Pool later = poolOf(sequence, latest, sequence.size());
  double direction = std::copysign(1, shift.size);
  double left = later.mean() - shift.baseline;
  return direction * errorsBetween(earlier, later, noise) < -kContradiction &&
         (direction * left < 0 || !bar.isLarge(left));
}

/// A step at each run from `from` to the last label.
static std::vector<Shift> stepsOf(const Sequence &sequence,
                                  const std::vector<Level> &baseline,
                                  size_t from, const Noise &noise) {
  std::vector<Shift> steps;
  for (size_t begin = from; begin <= sequence.newest; ++begin) {
    Pool before = poolBefore(sequence, baseline, begin);
    if (before.count == 0)
      continue;
    Pool after = poolOf(sequence, begin, sequence.size());
    size_t age = sequence.newest - begin + 1;
    double share = kOtherStepsShare / double(sequence.newest);
    if (age == 1 || age == kWeek)
      share = age == 1 ? kLastLabelShare : kWeekShare;
    steps.push_back({Finding::Step, begin, before.mean(),
                     after.mean() - before.mean(),
                     errorsBetween(before, after, noise), share});
  }
  return steps;
}

/// A steady rise from `begin` on, unless one step fits better by more than
/// `slack`.
static std::optional<Shift> driftOf(const Sequence &sequence, size_t begin,
                                    const Noise &noise, double slack) {
  auto logs = std::span(sequence.logs).subspan(begin);
  if (logs.size() < kFewestForDrift)
    return std::nullopt;
  Line line = fitLine(logs);
  if (line.last <= line.first || line.squares > oneStepSquares(logs) + slack)
    return std::nullopt;
  // A spike tilts the line too, and leaves residuals well above the noise.
  double variance =
      std::max(noise.betweenRuns.value, line.squares / double(logs.size() - 2));
  double rise = line.last - line.first;
  return Shift{Finding::Drift,
               begin + 1,
               line.first,
               rise,
               rise / std::sqrt(variance * line.riseVariance),
               kDriftShare};
}

static double chanceOf(const Shift &shift, const Noise &noise) {
  // Most shifts are nowhere near, and the distribution is slow to evaluate.
  if (std::abs(shift.errors) < 1)
    return 1;
  return chanceAbove(std::abs(shift.errors), noise.betweenRuns.degrees);
}

/// Goes back over the earlier levels that were slow already.
static size_t onsetOf(const Shift &step, const std::vector<Level> &levels,
                      const Bar &bar) {
  size_t begin = step.begin;
  for (size_t i = levels.size(); i-- > 0;)
    if (double size = levels[i].mean - step.baseline;
        levels[i].begin < begin && levels[i].end >= begin && size > 0 &&
        bar.isLarge(size) && i > 0)
      begin = levels[i].begin;
  return begin;
}

static bool isLonger(const LoopMix &loop, const LoopMix &than, double factor) {
  auto length = [](const LoopMix &mix) {
    return double(mix.other()) / double(std::max<int64_t>(mix.dpas, 1));
  };
  // Code that is unrolled in full has no loop to compare with.
  return than != LoopMix() && length(loop) > length(than) * factor;
}

/// An estimate hides a spill or a longer loop while another resource is the
/// bottleneck, and the real GPU may not be so kind.
static void checkCode(Finding &finding, const Track &track, size_t from,
                      const Bar &bar) {
  const BinaryInfo *best = nullptr;
  std::optional<size_t> lastGood;
  std::optional<size_t> since;
  for (size_t i = from; i < track.runs.size(); ++i) {
    const std::optional<BinaryInfo> &binary = track.runs[i].binary;
    if (!binary)
      continue;
    if (!best || (scratchBytes(*binary) <= scratchBytes(*best) &&
                  !isLonger(binary->loop, best->loop, 1)))
      best = &*binary;
    if (double(scratchBytes(*binary)) >
            double(scratchBytes(*best)) * (1 + bar.minChange) ||
        isLonger(binary->loop, best->loop, kLoopGrowth)) {
      since = since.value_or(i);
    } else {
      lastGood = i;
      since.reset();
    }
  }
  if (!since || !track.runs.back().binary)
    return;
  finding.verdict = Verdict::Regressed;
  finding.kind = Finding::Code;
  finding.since = since;
  finding.before = lastGood;
}

/// A wrong result stands even if the same binary passed later.
static std::optional<size_t> failureOf(const Track &track) {
  const HistoryRun &last = track.runs.back();
  for (size_t i = track.runs.size(); i-- > 0;) {
    const HistoryRun &run = track.runs[i];
    if (run.label != last.label || run.binaryHash != last.binaryHash ||
        *run.tools != *last.tools)
      break;
    if (&run == &last ? run.status != Status::Ok
                      : run.status == Status::WrongResult)
      return i;
  }
  return std::nullopt;
}

static Finding brokenAt(const Track &track, size_t since, const Noise &noise) {
  while (since > 0 && track.runs[since - 1].status != Status::Ok)
    --since;
  Finding finding{.verdict = Verdict::Broken, .since = since, .noise = noise};
  if (since > 0)
    finding.before = since - 1;
  return finding;
}

/// Compares the last label with earlier runs, of which there are some.
static void compare(Finding &finding, const Track &track,
                    const Sequence &sequence, const Bar &bar) {
  const Noise &noise = finding.noise;
  std::vector<Level> levels = fitLevels(
      std::span(sequence.logs).first(sequence.newest), stepPrice(noise));
  std::vector<Level> baseline = baselineOf(sequence, levels, noise);
  auto holds = [&](const Shift &shift) {
    return bar.isLarge(shift.size) && !isOver(shift, sequence, noise, bar);
  };
  auto isProven = [&](const Shift &shift) {
    return holds(shift) && chanceOf(shift, noise) <= bar.chance * shift.share;
  };

  std::vector<Shift> steps =
      stepsOf(sequence, baseline, levels.back().begin, noise);
  finding.baselineUs = std::exp(steps.back().baseline);
  finding.before = sequence.runs[sequence.newest - 1];
  std::erase_if(steps, std::not_fn(holds));
  std::optional<Shift> found;
  if (std::ranges::any_of(steps, isProven))
    found = std::ranges::max(
        steps, {}, [](const Shift &step) { return std::abs(step.errors); });
  if (!found || found->size > 0) {
    // A step chooses its place, and so fits noise better than a line can.
    double slack = found ? 0 : 4 * noise.betweenRuns.value;
    if (auto drift = driftOf(sequence, baseline.front().begin, noise, slack);
        drift && isProven(*drift))
      found = drift;
  }

  if (!found) {
    finding.suspect = std::ranges::any_of(steps, [&](const Shift &step) {
      return step.begin == sequence.newest && step.size > 0 &&
             chanceOf(step, noise) <= kSuspectChance;
    });
    if (noise.exact)
      checkCode(finding, track, sequence.runs[baseline.front().begin], bar);
    return;
  }
  size_t begin = found->begin;
  if (found->kind == Finding::Step && found->size > 0)
    begin = onsetOf(*found, levels, bar);
  finding.verdict = found->size > 0 ? Verdict::Regressed : Verdict::Improved;
  finding.kind = found->kind;
  finding.baselineUs = std::exp(found->baseline);
  finding.since = sequence.runs[begin];
  finding.before = sequence.runs[begin - 1];
}

static Finding judge(const Track &track, const Noise &noise, const Bar &bar) {
  if (std::optional<size_t> failure = failureOf(track))
    return brokenAt(track, *failure, noise);
  Finding finding{.noise = noise};
  Sequence sequence = sequenceOf(track, noise);
  if (sequence.newest == sequence.size())
    return finding;

  std::vector<double> times;
  for (size_t run : std::span(sequence.runs).subspan(sequence.newest))
    times.push_back(track.runs[run].timeUs);
  finding.timeUs = middleOf(std::move(times));
  if (sequence.newest > 0) {
    finding.verdict = Verdict::Unchanged;
    compare(finding, track, sequence, bar);
  } else if (track.accepted.contains(track.lastLabel())) {
    finding.verdict = Verdict::Unchanged;
    finding.baselineUs = finding.timeUs;
    finding.accepted = true;
  }
  return finding;
}

std::vector<Finding> assess(const std::vector<Track> &tracks,
                            const std::string &label, const Policy &policy) {
  std::vector<Noise> noise = estimateNoise(tracks);
  double noisy = 0;
  for (size_t i = 0; i < tracks.size(); ++i)
    noisy += !noise[i].exact && tracks[i].lastLabel() == label ? 1 : 0;
  Bar bar{policy.minChange,
          policy.falseAlarms / std::max(noisy, kFewestSharers)};
  std::vector<Finding> findings;
  findings.reserve(tracks.size());
  for (size_t i = 0; i < tracks.size(); ++i)
    findings.push_back(judge(tracks[i], noise[i], bar));
  return findings;
}

std::vector<Level> levelsOf(const Track &track, const Finding &finding) {
  std::vector<Level> levels;
  std::vector<size_t> runs;
  std::vector<double> logs;
  auto flush = [&] {
    for (const Level &level : fitLevels(logs, stepPrice(finding.noise)))
      levels.push_back(
          {runs[level.begin], runs[level.end - 1] + 1, std::exp(level.mean)});
    runs.clear();
    logs.clear();
  };
  for (size_t i = 0; i < track.runs.size(); ++i) {
    if (startsBaseline(track, i) || logs.size() == kMaxRuns ||
        (finding.kind == Finding::Step && finding.since == i))
      flush();
    if (track.runs[i].timed()) {
      runs.push_back(i);
      logs.push_back(std::log(track.runs[i].timeUs));
    }
  }
  flush();
  return levels;
}

} // namespace xetune
