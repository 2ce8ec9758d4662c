// The findings of one label: for programs, terminals and pull requests.
#pragma once

#include "db/encoding/Json.h"
#include "db/history/Regression.h"

namespace xetune {

/// Where among some builds of a compiler a regression begins.
struct Bisection {
  std::optional<std::string> lastGood, firstBad;
  /// Of the bad one.
  std::optional<std::string> version;
};

struct Judged {
  const Track *track;
  Finding finding;
  std::optional<Bisection> bisection;
};

struct Report {
  std::string label;
  /// The worst is first.
  std::vector<Judged> items;
  Coverage coverage;
  /// See `unfinishedLabels`.
  std::map<std::string, size_t> unfinished;

  bool alarms() const {
    return !unfinished.empty() || (!items.empty() && items[0].finding.alarms());
  }
  /// False for a regression that stands from another label.
  bool covers(const Judged &item) const {
    return item.track->lastLabel() == label;
  }
};

/// Of the tracks that end in `label`, and of the other current ones that are
/// broken or regressed. The report points into `tracks`.
Report makeReport(const std::vector<Track> &tracks, const std::string &label,
                  const Policy &policy);

Json toJson(const Track &track, const Finding &finding);
/// One line for each item.
std::vector<Json> toJsonLines(const Report &report);
/// A sentence for each unfinished label.
Strings describeUnfinished(const std::map<std::string, size_t> &unfinished);
std::string toText(const Report &report);
std::string toMarkdown(const Report &report);

/// One line that Markdown shows as it is, in a table too.
std::string escapeMarkdown(std::string_view text);

} // namespace xetune
