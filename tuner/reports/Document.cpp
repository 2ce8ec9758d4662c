#include "tuner/reports/Document.h"

#include "space/Text.h"
#include "tuner/reports/RegressReport.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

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

static std::string element(const char *tag, const std::string &text,
                           const char *classes = "") {
  std::string escaped;
  llvm::raw_string_ostream stream(escaped);
  llvm::printHTMLEscaped(text, stream);
  return cat("<", tag, " class=\"", classes, "\">", escaped, "</", tag, ">");
}

std::string toHtml(const Document &document) {
  std::string html;
  for (const Section &section : document) {
    html += cat("<section class=\"card\">", element("h2", section.heading),
                "<div class=\"scroll\"><table>\n");
    for (const Strings &row : section.table) {
      html += "<tr>";
      for (const std::string &cell : row)
        html += element(&row == &section.table.front() ? "th" : "td", cell,
                        &cell == &row.front()          ? ""
                        : cell.starts_with(kEstimated) ? "figure estimated"
                                                       : "figure");
      html += "</tr>\n";
    }
    html += "</table></div>\n";
    for (const std::string &paragraph : section.paragraphs)
      html += element("p", paragraph) + "\n";
    html += "</section>\n";
  }
  return html;
}

} // namespace xetune
