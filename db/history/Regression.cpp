#include "db/history/Regression.h"

#include "db/history/ChangePoints.h"
#include "db/history/MachineCode.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace xetune {

/// Fitting segments takes quadratic time, so older runs are left out.
constexpr size_t kMaxRuns = 500;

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

static bool startsBaseline(const Track &track, size_t run) {
  const std::string &label = track.runs[run].label;
  return track.accepted.contains(label) &&
         (run == 0 || track.runs[run - 1].label != label);
}

/// A label that was used again for other code is not a repeat.
static bool repeats(const HistoryRun &run, const HistoryRun &last) {
  return run.label == last.label && run.binaryHash == last.binaryHash &&
         *run.tools == *last.tools;
}

/// The indices of the timed runs since the baseline was last accepted.
static std::vector<size_t> runsToJudge(const Track &track) {
  size_t begin = track.runs.size() - 1;
  while (begin > 0 && !startsBaseline(track, begin) &&
         track.runs.size() - begin < kMaxRuns)
    --begin;
  std::vector<size_t> runs;
  for (size_t i = begin; i < track.runs.size(); ++i)
    if (track.runs[i].timed())
      runs.push_back(i);
  return runs;
}

static Sequence sequenceOf(const Track &track, const std::vector<size_t> &runs,
                           const Noise &noise) {
  Sequence sequence;
  for (size_t index : runs) {
    const HistoryRun &run = track.runs[index];
    sequence.logs.push_back(std::log(run.timeUs));
    sequence.excess.push_back(noise.excess(run));
    if (!repeats(run, track.runs.back()))
      sequence.newest = sequence.size();
  }
  return sequence;
}

/// A wrong result stands even if the same binary passed later.
static std::optional<size_t> failureOf(const Track &track) {
  const HistoryRun &last = track.runs.back();
  for (size_t i = track.runs.size(); i-- > 0;) {
    const HistoryRun &run = track.runs[i];
    if (!repeats(run, last))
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
                    const std::vector<size_t> &runs, const Sequence &sequence,
                    const Threshold &threshold) {
  ChangeTest test = testForChange(sequence, finding.noise, threshold);
  if (const std::optional<Change> &change = test.change) {
    finding.verdict = change->size > 0 ? Verdict::Regressed : Verdict::Improved;
    finding.kind = change->isDrift ? Finding::Drift : Finding::Step;
    finding.baselineUs = std::exp(change->baseline);
    finding.since = runs[change->begin];
    finding.before = runs[change->begin - 1];
    return;
  }
  finding.verdict = Verdict::Unchanged;
  finding.baselineUs = std::exp(test.baseline);
  finding.before = runs[sequence.newest - 1];
  finding.suspect = test.suspect;
  if (!finding.noise.exact)
    return;
  if (std::optional<WorseCode> worse =
          findWorseCode(track, runs[test.baselineBegin], threshold.minChange)) {
    finding.verdict = Verdict::Regressed;
    finding.kind = Finding::Code;
    finding.since = worse->since;
    finding.before = worse->before;
  }
}

static Finding judge(const Track &track, const Noise &noise,
                     const Threshold &threshold) {
  if (std::optional<size_t> failure = failureOf(track))
    return brokenAt(track, *failure, noise);
  Finding finding{.noise = noise};
  std::vector<size_t> runs = runsToJudge(track);
  Sequence sequence = sequenceOf(track, runs, noise);
  if (sequence.newest == sequence.size())
    return finding;

  std::vector<double> times;
  for (size_t run : std::span(runs).subspan(sequence.newest))
    times.push_back(track.runs[run].timeUs);
  finding.timeUs = median(std::move(times));
  if (sequence.newest > 0) {
    compare(finding, track, runs, sequence, threshold);
  } else if (track.accepted.contains(track.lastLabel())) {
    finding.verdict = Verdict::Unchanged;
    finding.baselineUs = finding.timeUs;
    finding.accepted = true;
  }
  return finding;
}

std::vector<Finding> assess(const std::vector<Track> &tracks,
                            const Policy &policy) {
  // A lone track has no others to improve its estimate of noise, so it does not
  // get the whole error rate.
  constexpr double kFewestTests = 2;
  std::vector<Noise> noise = estimateNoise(tracks);
  std::vector<bool> current = currentTracks(tracks);
  double tests = 0;
  for (size_t i = 0; i < tracks.size(); ++i)
    tests += current[i] && !noise[i].exact ? 1 : 0;
  // Bonferroni's correction.
  Threshold threshold{.minChange = policy.minChange,
                      .significance = policy.familywiseErrorRate /
                                      std::max(tests, kFewestTests)};
  std::vector<Finding> findings;
  findings.reserve(tracks.size());
  for (size_t i = 0; i < tracks.size(); ++i)
    findings.emplace_back(judge(tracks[i], noise[i], threshold)).current =
        current[i];
  return findings;
}

std::vector<Segment> segmentsOf(const Track &track, const Finding &finding) {
  std::vector<Segment> segments;
  std::vector<size_t> runs;
  std::vector<double> logs;
  auto flush = [&] {
    for (const Segment &segment : segmentsOf(logs, finding.noise))
      segments.push_back({.begin = runs[segment.begin],
                          .end = runs[segment.end - 1] + 1,
                          .mean = std::exp(segment.mean)});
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
  return segments;
}

} // namespace xetune
