// A report of headings, tables and paragraphs, to be shown in several ways.
#pragma once

#include "space/Problem.h"

namespace xetune {

/// All of it is plain text. A cell that starts with `kEstimated` is an
/// estimate.
struct Section {
  std::string heading;
  /// The first row is the table's heading.
  std::vector<Strings> table;
  Strings paragraphs;
};
using Document = std::vector<Section>;

constexpr const char *kEstimated = "~";

std::string toMarkdown(const Document &document);
/// What goes inside a page's `main`.
std::string toHtml(const Document &document);

} // namespace xetune
