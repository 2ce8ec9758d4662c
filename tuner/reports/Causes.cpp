#include "tuner/reports/Causes.h"

#include "db/encoding/Json.h"
#include "space/Text.h"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

namespace xetune {

/// It compares only the figures that both have.
static bool isSameCode(const BinaryInfo &a, const BinaryInfo &b) {
  return std::tie(a.spillBytes, a.privateBytes, a.registers) ==
             std::tie(b.spillBytes, b.privateBytes, b.registers) &&
         (!a.loop || !b.loop || a.loop == b.loop) &&
         (a.counts.empty() || b.counts.empty() ||
          a.total().instructions == b.total().instructions);
}

std::optional<bool> isSameBinary(const HistoryRun &before,
                                 const HistoryRun &after) {
  if (before.binaryHash.empty() || after.binaryHash.empty())
    return std::nullopt;
  // The hash is of what Intel's compiler is given, not of what it makes.
  return before.binaryHash == after.binaryHash &&
         (!before.binary || !after.binary ||
          isSameCode(*before.binary, *after.binary));
}

static void addChange(Strings &changes, std::string_view what, const auto &from,
                      const auto &to, std::string_view unit = "") {
  if (from != to)
    changes.push_back(cat(what, " ", from, " → ", to, unit));
}

static void addCountChanges(Strings &changes, const Counts &before,
                            const Counts &after) {
  Strings parts;
  auto note = [&](std::string_view what, auto count) {
    addChange(parts, what, before.*count, after.*count);
  };
  note("instructions", &Counts::instructions);
  note("dpas", &Counts::dpas);
  note("spills", &Counts::spills);
  note("loads", &Counts::loads);
  note("prefetches", &Counts::prefetches);
  note("stores", &Counts::stores);
  note("math", &Counts::math);
  note("bytes loaded", &Counts::loadBytes);
  note("bytes stored", &Counts::storeBytes);
  if (!parts.empty())
    changes.push_back("counts: " + join(parts));
}

static void addLoopChanges(Strings &changes, const LoopMix &before,
                           const LoopMix &after) {
  // Counting for each dpas keeps unrolling from changing every figure.
  bool perDpas = before.dpas != after.dpas && before.dpas > 0 && after.dpas > 0;
  Strings parts;
  auto note = [&](std::string_view what, int64_t LoopMix::*count) {
    auto figure = [&](const LoopMix &loop) {
      return perDpas ? fmt::format("{:.2f}",
                                   double(loop.*count) / double(loop.dpas))
                     : cat(loop.*count);
    };
    addChange(parts, what, figure(before), figure(after));
  };
  note("dpas", &LoopMix::dpas);
  note("spills", &LoopMix::spills);
  note("loads", &LoopMix::loads);
  note("prefetches", &LoopMix::prefetches);
  note("stores", &LoopMix::stores);
  note("arithmetic", &LoopMix::arithmetic);
  if (!parts.empty())
    changes.push_back(
        cat("main loop", perDpas ? ", per dpas: " : ": ", join(parts)));
}

static void addCodeChanges(Strings &changes, const BinaryInfo &before,
                           const BinaryInfo &after) {
  if (before.level && after.level)
    addChange(changes, "level:", toString(*before.level),
              toString(*after.level));
  addChange(changes,
            before.spillBytes == 0 ? "new register spill:" : "register spill:",
            before.spillBytes, after.spillBytes, " bytes");
  addChange(changes, "private memory:", before.privateBytes, after.privateBytes,
            " bytes");
  addChange(changes, "registers:", before.registers, after.registers);
  if (!before.counts.empty() && !after.counts.empty())
    addCountChanges(changes, before.total(), after.total());
  else if (before.loop && after.loop)
    addLoopChanges(changes, *before.loop, *after.loop);
}

static void addToolChanges(Strings &changes, const Tools &before,
                           const Tools &after) {
  // An imported run need not say which tools it had.
  if (before.empty() || after.empty())
    return;
  Tools all = before;
  all.insert(after.begin(), after.end());
  for (const auto &[tool, anyVersion] : all)
    addChange(changes, tool + ":",
              before.contains(tool) ? before.at(tool) : "none",
              after.contains(tool) ? after.at(tool) : "none");
}

Strings differences(const HistoryRun &before, const HistoryRun &after,
                    const DeviceId &device) {
  Strings changes;
  if (before.problem != after.problem)
    changes.emplace_back("the source was edited");
  if (before.binary && after.binary)
    addCodeChanges(changes, *before.binary, *after.binary);
  std::optional<bool> same = isSameBinary(before, after);
  if (same == false && changes.empty())
    changes.emplace_back("the binary changed");
  addToolChanges(changes, *before.tools, *after.tools);
  bool hasSameTools = !after.tools->empty() && *before.tools == *after.tools;
  std::string_view culprit =
      hasSameTools ? "the machine" : "the machine or its driver";
  if (device.isEstimate())
    culprit = "the cost model or the target's figures";
  if (same == true && before.problem == after.problem)
    changes.push_back(
        cat("the binary is identical, which points at ", culprit));
  return changes;
}

const HistoryRun &explainingRun(const Track &track, const Finding &finding) {
  return finding.since && finding.kind != Finding::Drift
             ? track.runs[*finding.since]
             : track.runs.back();
}

namespace {
/// From one timed run to the next.
struct Transition {
  const HistoryRun *from, *to;

  double size() const { return std::log(to->timeUs / from->timeUs); }
};
} // namespace

static std::vector<Transition> transitionsOf(std::span<const HistoryRun> runs) {
  std::vector<Transition> transitions;
  const HistoryRun *previous = nullptr;
  for (const HistoryRun &run : runs)
    if (run.timed()) {
      if (previous)
        transitions.push_back({.from = previous, .to = &run});
      previous = &run;
    }
  return transitions;
}

/// Whether the difference of two runs, as a logarithm, is a real slowdown.
static bool exceedsNoise(double size, const Noise &noise) {
  constexpr double kErrors = 3, kLeast = 0.01;
  return size > std::max(kLeast, kErrors * std::numbers::sqrt2 *
                                     std::sqrt(noise.betweenRuns.value));
}

/// The size of the transition into a run, less the median of those around it.
static double jumpAt(const Track &track, size_t run) {
  constexpr size_t kWindow = 5;
  size_t begin = run - std::min(run, kWindow);
  size_t end = std::min(track.runs.size(), run + kWindow);
  std::optional<double> own;
  std::vector<double> around;
  for (const Transition &transition :
       transitionsOf(std::span(track.runs).subspan(begin, end - begin)))
    if (transition.to == &track.runs[run])
      own = transition.size();
    else
      around.push_back(transition.size());
  // Fewer than three transitions show no trend.
  if (around.size() < 3)
    around.clear();
  return own ? *own - median(std::move(around)) : 0;
}

bool jumpsAt(const Track &track, size_t run, const Noise &noise) {
  return exceedsNoise(std::abs(jumpAt(track, run)), noise);
}

/// What kept changing during a drift, on the runs that had most of its rise.
static Strings driftCauses(const Track &track, const Finding &finding) {
  std::vector<Transition> transitions =
      transitionsOf(std::span(track.runs).subspan(*finding.before));
  HistoryRun first = *transitions.front().from;
  const HistoryRun &last = *transitions.back().to;
  auto explains = [&](auto changes) {
    double rise = 0;
    int count = 0;
    for (const Transition &transition : transitions)
      if (changes(*transition.from, *transition.to)) {
        rise += transition.size();
        ++count;
      }
    return count > 1 && exceedsNoise(rise, finding.noise) &&
           rise > std::log1p(finding.change().value_or(0)) / 2;
  };

  // Whatever does not explain the drift is given its last value from the start.
  auto versionOf = [](const HistoryRun &run, const std::string &tool) {
    return run.tools->contains(tool) ? run.tools->at(tool) : "";
  };
  Tools tools = *last.tools;
  for (auto &entry : tools)
    if (explains([&](const HistoryRun &a, const HistoryRun &b) {
          return versionOf(a, entry.first) != versionOf(b, entry.first);
        }))
      entry.second = versionOf(first, entry.first);
  first.tools = std::make_shared<const Tools>(tools);
  if (!explains([](const HistoryRun &a, const HistoryRun &b) {
        return isSameBinary(a, b) == false;
      })) {
    if (isSameBinary(first, last) == false)
      first.binaryHash.clear();
    first.binary.reset();
    first.problem = last.problem;
  }
  return differences(first, last, track.series.device);
}

Strings causesOf(const Track &track, const Finding &finding) {
  if (!finding.since)
    return {};
  const HistoryRun &first = track.runs[*finding.since];
  const DeviceId &device = track.series.device;
  bool isDrift = finding.kind == Finding::Drift;
  Strings causes;
  if (isDrift)
    causes = driftCauses(track, finding);
  else if (finding.before)
    causes = differences(track.runs[*finding.before], first, device);
  if (finding.verdict == Verdict::Broken) {
    const HistoryRun &last = track.runs.back();
    const HistoryRun &failed = last.status == Status::Ok ? first : last;
    causes.insert(causes.begin(),
                  cat(toString(failed.status),
                      failed.reason.empty() ? "" : ": ", failed.reason));
    return causes;
  }

  double direction = finding.verdict == Verdict::Improved ? -1 : 1;
  for (size_t i = *finding.since + (isDrift ? 0 : 1); i < track.runs.size();
       ++i) {
    const HistoryRun &run = track.runs[i];
    HistoryRun previous = track.runs[i - 1];
    if (!exceedsNoise(direction * jumpAt(track, i), finding.noise))
      continue;
    // That nothing changed is worth saying only once.
    if (isSameBinary(previous, run) == true)
      previous.binaryHash.clear();
    for (const std::string &change : differences(previous, run, device))
      causes.push_back(
          cat(isDrift ? "at " : "later, at ", run.label, ", ", change));
  }
  return causes;
}

} // namespace xetune
