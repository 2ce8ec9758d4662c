#include "tuner/history/Causes.h"

#include "db/Json.h"
#include "space/Text.h"

#include <fmt/core.h>

namespace xetune {

std::optional<bool> isSameBinary(const HistoryRun &before,
                                 const HistoryRun &after) {
  if (before.binaryHash.empty() || after.binaryHash.empty())
    return std::nullopt;
  // The hash is of what Intel's compiler is given, not of what it makes.
  return before.binaryHash == after.binaryHash &&
         (!before.binary || !after.binary || before.binary == after.binary);
}

static void addLoopChanges(Words &changes, const LoopMix &before,
                           const LoopMix &after) {
  // Counting for each dpas keeps unrolling from changing every figure.
  bool perDpas = before.dpas != after.dpas && before.dpas > 0 && after.dpas > 0;
  Words parts;
  auto note = [&](std::string_view what, int64_t LoopMix::*count) {
    auto figure = [&](const LoopMix &loop) {
      return perDpas ? fmt::format("{:.2f}",
                                   double(loop.*count) / double(loop.dpas))
                     : cat(loop.*count);
    };
    if (figure(before) != figure(after))
      parts.push_back(cat(what, " ", figure(before), " → ", figure(after)));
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

static void addCodeChanges(Words &changes, const BinaryInfo &before,
                           const BinaryInfo &after) {
  auto note = [&](std::string_view what, int64_t from, int64_t to,
                  std::string_view unit = "") {
    if (from != to)
      changes.push_back(cat(what, ": ", from, " → ", to, unit));
  };
  note(before.spillBytes == 0 ? "new register spill" : "register spill",
       before.spillBytes, after.spillBytes, " bytes");
  note("private memory", before.privateBytes, after.privateBytes, " bytes");
  note("registers", before.registers, after.registers);
  addLoopChanges(changes, before.loop, after.loop);
}

static void addToolChanges(Words &changes, const Tools &before,
                           const Tools &after) {
  // An imported run need not say which tools it had.
  if (before.empty() || after.empty())
    return;
  Tools all = before;
  all.insert(after.begin(), after.end());
  for (const auto &[tool, anyVersion] : all) {
    std::string from = before.contains(tool) ? before.at(tool) : "none";
    std::string to = after.contains(tool) ? after.at(tool) : "none";
    if (from != to)
      changes.push_back(cat(tool, ": ", from, " → ", to));
  }
}

Words differences(const HistoryRun &before, const HistoryRun &after,
                  const DeviceId &device) {
  Words changes;
  if (before.binary && after.binary)
    addCodeChanges(changes, *before.binary, *after.binary);
  std::optional<bool> same = isSameBinary(before, after);
  if (same == false && changes.empty())
    changes.emplace_back("the binary changed");
  addToolChanges(changes, *before.tools, *after.tools);
  if (same == true)
    changes.push_back(cat("the binary is identical, which points at ",
                          device.kind == DeviceId::Model
                              ? "the cost model or the target's figures"
                              : "the machine or its driver"));
  return changes;
}

const HistoryRun &explainingRun(const Track &track, const Finding &finding) {
  return finding.since && finding.kind != Finding::Drift
             ? track.runs[*finding.since]
             : track.runs.back();
}

Words causesOf(const Track &track, const Finding &finding) {
  if (!finding.since)
    return {};
  const HistoryRun &first = explainingRun(track, finding);
  const HistoryRun &last = track.runs.back();
  Words causes;
  if (finding.verdict == Verdict::Broken) {
    const HistoryRun &failed = last.status == Status::Ok ? first : last;
    causes.push_back(cat(toString(failed.status),
                         failed.reason.empty() ? "" : ": ", failed.reason));
  }
  if (finding.before)
    for (std::string &change :
         differences(track.runs[*finding.before], first, track.series.device))
      causes.push_back(std::move(change));
  if (isSameBinary(first, last) == false)
    for (const std::string &change :
         differences(first, last, track.series.device))
      causes.push_back("later, " + change);
  return causes;
}

std::string nameOf(const Problem &problem) {
  try {
    return describe(problem);
  } catch (const InputError &) {
    return dump(problem);
  }
}

} // namespace xetune
