#include "tuner/reports/dashboard/ReportPage.h"

#include "space/Ranges.h"
#include "space/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <fmt/core.h>

namespace xetune {

static std::string formatForPage(std::optional<double> microseconds) {
  if (!microseconds)
    return "–";
  double time = std::stod(fmt::format("{:.3g}", *microseconds));
  return time >= 1e6   ? fmt::format("{:g} s", time / 1e6)
         : time >= 1e3 ? fmt::format("{:g} ms", time / 1e3)
                       : fmt::format("{:g} µs", time);
}

Notation pageNotation() {
  return {.estimated = "≈ ", .times = "×", .formatTime = formatForPage};
}

static std::string escaped(const std::string &text) {
  std::string html;
  llvm::raw_string_ostream stream(html);
  llvm::printHTMLEscaped(plainLine(text), stream);
  return html;
}

static std::string subjectCell(const Subject &subject,
                               const std::map<Series, std::string> &pages) {
  Strings names;
  for (const std::string &name : subject.names)
    names.push_back(cat("<span class=\"name\">", escaped(name), "</span>"));
  std::string problem = escaped(describe(subject.problem));
  std::string title = names.empty() ? problem : join(names);
  if (subject.series && pages.contains(*subject.series)) {
    std::string address =
        "index.html#view=problem&id=" + pages.at(*subject.series);
    // A range's table may serve a plain problem too.
    if (const Problem &own = subject.series->problem; own.isRange())
      address +=
          cat("&size=",
              dispatchRange(
                  pinnedLike(own, subject.problem).value_or(subject.problem))
                  .high);
    title = cat("<a href=\"", escaped(address), "\">", title, "</a>");
  }
  return names.empty() ? title : cat(title, "<small>", problem, "</small>");
}

static std::string tableOf(const Section &section,
                           const std::map<Series, std::string> &pages) {
  const Strings &headings = section.table.front();
  auto styleOf = [&](size_t column) {
    const std::string &heading = headings[column];
    return heading == "problem" || heading == "config" ||
                   heading == "bottleneck"
               ? heading
               : "number";
  };
  auto titleOf = [&](size_t column) {
    std::string title = escaped(headings[column]);
    if (!title.starts_with("oneDNN"))
      title[0] = llvm::toUpper(title[0]);
    return title;
  };
  std::string html = "<table class=\"rows\"><thead><tr>";
  for (size_t i = 0; i < headings.size(); ++i)
    html += cat("<th scope=\"col\" class=\"", styleOf(i), "\">", titleOf(i),
                "</th>");
  html += "</tr></thead><tbody>\n";
  for (size_t row = 0; row + 1 < section.table.size(); ++row) {
    bool hasSubject = row < section.subjects.size();
    html += hasSubject ? "<tr>" : "<tr class=\"sum\">";
    for (size_t i = 0; const std::string &cell : section.table[row + 1]) {
      html +=
          cat("<td class=\"", styleOf(i), "\" data-title=\"", titleOf(i), "\">",
              i == 0 && hasSubject ? subjectCell(section.subjects[row], pages)
              : cell.starts_with(pageNotation().estimated)
                  ? cat("<span class=\"figure estimated\">", escaped(cell),
                        "</span>")
                  : escaped(cell),
              "</td>");
      ++i;
    }
    html += "</tr>\n";
  }
  return html + "</tbody></table>\n";
}

std::string toHtml(const Document &document,
                   const std::map<Series, std::string> &pages) {
  std::string html;
  for (const Section &section : document) {
    html +=
        cat("<section class=\"card report\"><h2>", escaped(section.heading),
            "</h2>\n", section.table.empty() ? "" : tableOf(section, pages));
    for (const std::string &paragraph : section.paragraphs)
      html += cat("<p>", escaped(paragraph), "</p>\n");
    html += "</section>\n";
  }
  return html;
}

} // namespace xetune
