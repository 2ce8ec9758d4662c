// The findings of one label: for programs, terminals and pull requests.
#pragma once

#include "db/Json.h"
#include "db/Regression.h"

namespace xetune {

struct Judged {
  const Track *track;
  Finding finding;
};

struct Report {
  std::string label;
  /// The worst is first.
  std::vector<Judged> items;

  bool alarms() const { return !items.empty() && items[0].finding.alarms(); }
};

/// Of the tracks that end in `label`. The report points into `tracks`.
Report makeReport(const std::vector<Track> &tracks, const std::string &label,
                  const Policy &policy);

Json toJson(const Track &track, const Finding &finding);
std::string toText(const Report &report);
std::string toMarkdown(const Report &report);

/// One line without control characters, which a terminal would obey.
std::string plainLine(std::string_view text);

/// One line that Markdown shows as it is, in a table too.
std::string escapeMarkdown(std::string_view text);

} // namespace xetune
