#include "tuner/commands/Output.h"

#include "space/Explain.h"
#include "space/Ranges.h"
#include "space/Text.h"
#include "tuner/formats/Cells.h"

#include <fmt/format.h>

namespace xetune {

void printLine(const std::string &text) { fmt::print("{}\n", plainLine(text)); }

void printLines(const Strings &lines) {
  std::ranges::for_each(lines, printLine);
}

std::string asMessage(const std::string &text) {
  return cat("xetune: ", replaceAll(plainLines(text), "\n", "\n  "), "\n");
}

void printJson(const Json &line) { printLine(dump(line)); }

void note(const std::string &text) {
  std::fflush(stdout);
  fmt::print(stderr, "{}", asMessage(text));
}

void printTable(const std::vector<Strings> &rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const Strings &row : rows)
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], plainLine(row[i]).size());
  for (const Strings &row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i)
      line += fmt::format("{:<{}}  ", plainLine(row[i]), widths[i]);
    printLine(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

std::string formatTime(std::optional<double> microseconds) {
  if (!microseconds)
    return "-";
  if (*microseconds < 1e3)
    return fmt::format("{:.1f} us", *microseconds);
  if (*microseconds < 1e6)
    return fmt::format("{:.2f} ms", *microseconds / 1e3);
  return fmt::format("{:.2f} s", *microseconds / 1e6);
}

std::string formatRate(double perSecond, const char *unit) {
  constexpr std::array kPrefixes = {"", "k", "M", "G", "T", "P"};
  size_t thousands = 0;
  for (; perSecond >= 999.5 && thousands + 1 < kPrefixes.size(); ++thousands)
    perSecond /= 1000;
  return fmt::format("{:.{}f} {}{}", perSecond,
                     int(perSecond < 99.95) + int(perSecond < 9.995),
                     kPrefixes[thousands], unit);
}

std::string formatConfig(const Kernel &kernel, const Point &point) {
  Strings parts;
  for (size_t i = 0; i < kernel.knobs.size(); ++i)
    if (point[i] != kUnset)
      parts.push_back(cat(kernel.knobs[i].name, ": ", point[i]));
  return cat("{", join(parts), "}");
}

void printDispatch(const Kernel &kernel, const DispatchTable &table,
                   const std::map<int64_t, double> &timesUs) {
  std::vector<Config> configs = configsOf(table);
  std::vector<Strings> rows = {{"", dispatchSize(kernel.problem), "kernel",
                                "tiles", timesUs.empty() ? "" : "times"}};
  for (const auto &[from, to, config] : table) {
    Strings times;
    for (auto [size, time] : timesUs)
      if (from <= size && size <= to)
        times.push_back(cat(formatTime(time), " at ", size));
    rows.push_back(
        {"", from == to ? cat(from) : cat(from, "..", to),
         cat(1 + (std::ranges::find(configs, config) - configs.begin())),
         summaryOf(kernel, kernel.toPoint(config)), join(times)});
  }
  printTable(rows);
}

void printLayouts(const Kernel &kernel, const Point &point) {
  for (const auto &[tensor, layout] : kernel.layouts(point))
    printLine(cat("  ", tensor, ": ", toString(layout)));
}

} // namespace xetune
