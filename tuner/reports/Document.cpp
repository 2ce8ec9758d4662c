#include "tuner/reports/Document.h"

#include "space/Text.h"
#include "tuner/reports/RegressReport.h"

namespace xetune {

std::string toMarkdown(const Document &document) {
  std::string text;
  for (const Section &section : document) {
    text += cat("### ", escapeMarkdown(section.heading), "\n\n");
    for (const Strings &row : section.table) {
      Strings cells;
      std::ranges::transform(row, std::back_inserter(cells), escapeMarkdown);
      text += cat("| ", join(cells, " | "), " |\n");
      if (&row == &section.table.front())
        text += cat("|", join(Strings(row.size(), "---"), "|"), "|\n");
      if (&row == &section.table.back())
        text += "\n";
    }
    for (const std::string &paragraph : section.paragraphs)
      text += escapeMarkdown(paragraph) + "\n\n";
  }
  return text;
}

} // namespace xetune
