#include "tuner/reports/RegressReport.h"

#include "space/Text.h"
#include "tuner/reports/Causes.h"
#include "tuner/reports/Names.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace xetune {

/// A comment on a pull request may have 65,536 characters.
constexpr size_t kMaxMarkdown = 60000;
constexpr size_t kMaxCause = 300;

Report makeReport(const std::vector<Track> &tracks, const std::string &label,
                  const Policy &policy) {
  Report report{.label = label, .coverage = coverageOf(tracks, label)};
  std::vector<Finding> findings = assess(tracks, policy);
  for (size_t i = 0; i < tracks.size(); ++i)
    if (tracks[i].lastLabel() == label ||
        (findings[i].current && findings[i].alarms()))
      report.items.push_back({.track = &tracks[i], .finding = findings[i]});
  std::ranges::stable_sort(report.items, {}, [](const Judged &item) {
    const Finding &finding = item.finding;
    return std::pair(finding.verdict,
                     finding.since ? -std::abs(finding.change().value_or(0))
                                   : 0);
  });
  return report;
}

Json toJson(const Track &track, const Finding &finding) {
  auto labelOf = [&](std::optional<size_t> run) {
    return run ? Json(track.runs[*run].label) : Json();
  };
  Json line = track.series;
  line.update(Json{
      {"source", track.series.device.source()},
      {"hardware", hardwareOf(track.series.device)},
      {"config", track.config},
      {"label", track.lastLabel()},
      {"verdict", toString(finding.verdict)},
      {"change", finding.change()},
      {"time_us", finding.timeUs},
      {"baseline_us", finding.baselineUs},
      {"noise", finding.noise.deviation()},
      {"kind",
       finding.kind == Finding::None ? Json() : Json(toString(finding.kind))},
      {"since", labelOf(finding.since)},
      {"before", labelOf(finding.before)},
      {"same_binary", finding.before
                          ? isSameBinary(track.runs[*finding.before],
                                         explainingRun(track, finding))
                          : std::nullopt},
      {"causes", causesOf(track, finding)},
      {"suspect", finding.suspect},
      {"accepted", finding.accepted}});
  return line;
}

std::vector<Json> toJsonLines(const Report &report) {
  std::vector<Json> lines;
  for (const Judged &item : report.items) {
    lines.emplace_back(toJson(*item.track, item.finding))
        .update({{"covered", report.covers(item)},
                 {"covered_series", report.coverage.covered},
                 {"total_series", report.coverage.total},
                 {"unfinished", report.unfinished}});
    if (const std::optional<Bisection> &found = item.bisection)
      lines.back()["bisect"] = {{"last_good", found->lastGood},
                                {"first_bad", found->firstBad},
                                {"version", found->version}};
  }
  return lines;
}

std::string escapeMarkdown(std::string_view text) {
  static const std::map<char, std::string_view> entities = {
      {'<', "&lt;"},
      {'>', "&gt;"},
      {'&', "&amp;"},
      // Forges find mentions and references after rendering, so only a space of
      // no width stops them.
      {'@', "@&#8203;"},
      {'#', "\\#&#8203;"}};
  constexpr std::string_view kMarkup = "\\`*_[]|~$!";
  std::string line = plainLine(text);
  std::string escaped;
  for (size_t i = 0; i < line.size(); ++i) {
    char c = line[i];
    bool makesLink = (c == ':' && i + 1 < line.size() && line[i + 1] != ' ') ||
                     (c == '.' && escaped.ends_with("www"));
    if (makesLink || kMarkup.find(c) != std::string_view::npos)
      escaped += '\\';
    escaped += entities.contains(c) ? entities.at(c) : std::string_view(&c, 1);
  }
  return escaped;
}

static std::string summaryOf(const Report &report) {
  std::map<Verdict, int> counts;
  for (const Judged &item : report.items)
    ++counts[item.finding.verdict];
  Strings parts;
  for (auto [verdict, count] : counts)
    parts.push_back(cat(count, " ", toString(verdict)));
  return join(parts);
}

static std::string placeOf(const Series &series) {
  const DeviceId &device = series.device;
  std::string source = sourceOf(device);
  // A name alone may not show that the device is other than the target.
  bool needsHardware =
      source != device.source() && device.kind != DeviceId::Cpu;
  return cat(series.target, ", ",
             needsHardware ? source + ", " : cat(device.source(), " on "),
             device.name, series.cache == CacheMode::Warm ? ", warm" : "",
             compilerSuffix(series));
}

static std::string changeOf(const Finding &finding) {
  std::optional<double> change = finding.change();
  if (!change)
    return "";
  auto time = [](std::optional<double> us) {
    return fmt::format("{:.{}f}", us.value_or(0), us < 100 ? 2 : 1);
  };
  return fmt::format("{:+.1f}% ({} → {} µs)", 100 * *change,
                     time(finding.baselineUs), time(finding.timeUs));
}

static std::string sinceOf(const Report &report, const Judged &item) {
  const Finding &finding = item.finding;
  if (!finding.since)
    return "";
  return cat(
      item.track->runs[*finding.since].label,
      finding.kind == Finding::Drift ? ", gradually" : "",
      report.covers(item) ? "" : "; last timed at " + item.track->lastLabel());
}

static std::string describe(const Bisection &found) {
  if (!found.firstBad)
    return "none of the builds is bad";
  return cat(found.lastGood ? "first bad build: "
                            : "even the oldest build is bad: ",
             *found.firstBad, " (", found.version.value(), ")");
}

/// A compiler's message can run to pages; `--json` has all of it.
static Strings shortCauses(const Judged &item) {
  Strings causes = causesOf(*item.track, item.finding);
  for (std::string &cause : causes)
    if (cause.size() > kMaxCause)
      cause.replace(std::min(kMaxCause, cause.rfind(' ', kMaxCause)),
                    std::string::npos, " …");
  if (item.bisection)
    causes.push_back(describe(*item.bisection));
  return causes;
}

static std::string coverageOf(const Report &report) {
  auto standing = std::ranges::count_if(
      report.items, [&](const Judged &item) { return !report.covers(item); });
  return cat("This label covers ", report.coverage.covered, " of ",
             report.coverage.total, " series",
             standing == 0 ? ""
                           : cat("; ", standing, " of the verdicts ",
                                 standing == 1 ? "stands" : "stand",
                                 " from other labels"),
             ".\n");
}

static std::string suspectsOf(const Report &report) {
  auto count = std::ranges::count_if(
      report.items, [](const Judged &item) { return item.finding.suspect; });
  if (count == 0)
    return "";
  return cat(count, " of the unchanged may be slower, but noise could explain "
                    "it; --confirm times those again.\n");
}

Strings describeUnfinished(const std::map<std::string, size_t> &unfinished) {
  Strings sentences;
  for (const auto &[label, count] : unfinished)
    sentences.push_back(cat("The label ", plainLine(label),
                            " is unfinished: bench has not timed ", count,
                            " of its series. Run it again."));
  return sentences;
}

std::string toText(const Report &report) {
  std::string text;
  for (const Judged &item : report.items) {
    if (!item.finding.since)
      continue;
    const Track &track = *item.track;
    std::string change = changeOf(item.finding);
    Strings lines = {cat(change, change.empty() ? "" : " ", "since ",
                         sinceOf(report, item))};
    std::ranges::move(shortCauses(item), std::back_inserter(lines));
    text += fmt::format("{:<10} {} ({})\n", toString(item.finding.verdict),
                        plainLine(nameOf(track.series.problem)),
                        plainLine(placeOf(track.series)));
    for (const std::string &line : lines)
      text += fmt::format("{:<10} {}\n", "", plainLine(line));
  }
  for (const std::string &sentence : describeUnfinished(report.unfinished))
    text += sentence + "\n";
  return cat(text, coverageOf(report), plainLine(report.label), ": ",
             summaryOf(report), "\n", suspectsOf(report));
}

static std::string markdownRow(const Report &report, const Judged &item) {
  const Series &series = item.track->series;
  Strings causes = shortCauses(item);
  for (std::string &cause : causes)
    cause = escapeMarkdown(publishedReason(cause));
  std::string_view bold = item.finding.alarms() ? "**" : "";
  Strings cells = {cat(bold, toString(item.finding.verdict), bold),
                   escapeMarkdown(nameOf(series.problem)),
                   escapeMarkdown(placeOf(series)),
                   changeOf(item.finding),
                   escapeMarkdown(sinceOf(report, item)),
                   join(causes, "<br>")};
  return cat("| ", join(cells, " | "), " |\n");
}

std::string toMarkdown(const Report &report) {
  std::string text =
      cat("### Kernel performance at ", escapeMarkdown(report.label), ": ",
          summaryOf(report), "\n\n", coverageOf(report));
  for (const std::string &sentence : describeUnfinished(report.unfinished))
    text += cat("\n**", escapeMarkdown(sentence), "**\n");
  std::string rows;
  size_t leftOut = 0;
  for (const Judged &item : report.items) {
    if (!item.finding.since)
      continue;
    if (rows.size() < kMaxMarkdown)
      rows += markdownRow(report, item);
    else
      ++leftOut;
  }
  if (!rows.empty())
    text += cat("\n| Verdict | Problem | Where | Change | Since | What changed "
                "|\n|---|---|---|---|---|---|\n",
                rows);
  if (leftOut > 0)
    text += cat("\n", leftOut, " more are left out; --json lists them all.\n");
  if (std::string suspects = suspectsOf(report); !suspects.empty())
    text += "\n" + suspects;
  return text;
}

} // namespace xetune
