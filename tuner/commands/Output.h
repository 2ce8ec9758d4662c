// Results go to standard output, and everything else to standard error.
#pragma once

#include "db/encoding/Json.h"
#include "space/Kernel.h"

namespace xetune {

// Whatever these are given stays text; see `plainLine`.
void printLine(const std::string &text);
void printLines(const Strings &lines);
void printJson(const Json &line);
void note(const std::string &text);
/// What `note` prints. Further lines are indented, so that none passes for a
/// message of its own.
std::string asMessage(const std::string &text);

/// The first row is the heading.
void printTable(const std::vector<Strings> &rows);

/// Such as "12.3 us", or "-".
std::string formatTime(std::optional<double> microseconds);
/// Such as "34.6 GFLOP/s", for a `unit` of "FLOP/s".
std::string formatRate(double perSecond, const char *unit);

/// Inline YAML in the family's knob order, valid as `--config`.
std::string formatConfig(const Kernel &kernel, const Point &point);

/// One indented line for each interval, with the times of its sizes.
void printDispatch(const Kernel &kernel, const DispatchTable &table,
                   const std::map<int64_t, double> &timesUs);
/// One indented line for each tensor.
void printLayouts(const Kernel &kernel, const Point &point);

} // namespace xetune
