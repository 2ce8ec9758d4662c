// A report of headings, tables and paragraphs, to be shown in several ways.
#pragma once

#include "db/storage/Records.h"

namespace xetune {

/// What a row of a table is about.
struct Subject {
  Strings names;
  /// It is no range, but may be pinned.
  Problem problem;
  /// Whose winner or table serves it, if it is tuned.
  std::optional<Series> series;
};

/// All of it is plain text.
struct Section {
  std::string heading;
  /// The first row is the table's heading.
  std::vector<Strings> table;
  /// For the rows after the heading, as far as they have one.
  std::vector<Subject> subjects;
  Strings paragraphs;
};
using Document = std::vector<Section>;

/// How figures are written, which differs between a terminal and a page.
struct Notation {
  /// What stands before an estimate, and after a ratio.
  std::string estimated, times;
  std::string (*formatTime)(std::optional<double> microseconds);
};

std::string toMarkdown(const Document &document);

} // namespace xetune
