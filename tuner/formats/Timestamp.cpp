#include "tuner/formats/Timestamp.h"

#include "space/Error.h"

#include <date/date.h>

#include <optional>
#include <sstream>

using namespace std::chrono_literals;
using std::chrono::microseconds;
using std::chrono::seconds;

namespace xetune {

/// The library also takes fields that are short or out of range, so a value
/// counts only if it prints as it was written.
template <typename Value>
static std::optional<Value> parseExactly(const char *form,
                                         const std::string &text) {
  std::istringstream stream(text);
  Value value{};
  if (date::from_stream(stream, form, value) &&
      date::format(form, value) == text)
    return value;
  return std::nullopt;
}

/// A calendar date, an ordinal date or a week date. Each hyphen is optional.
static std::optional<date::sys_days> parseDay(const std::string &text) {
  for (const char *form :
       {"%Y-%m-%d", "%Y%m%d", "%Y-%m%d", "%Y%m-%d", "%Y-%j", "%Y%j",
        "%G-W%V-%u", "%GW%V%u", "%G-W%V%u", "%GW%V-%u"})
    if (auto day = parseExactly<date::sys_days>(form, text))
      return day;
  return std::nullopt;
}

/// A time of day or a zone's offset. A fraction is one of the last unit given.
static std::optional<microseconds> parseClock(const std::string &text) {
  constexpr int64_t kBillion = 1'000'000'000;
  size_t mark = std::min(text.find_first_of(".,"), text.size());
  std::string whole = text.substr(0, mark);
  std::string billionths = mark < text.size() ? text.substr(mark + 1) : "0";
  if (billionths.empty() ||
      billionths.find_first_not_of("0123456789") != std::string::npos)
    return std::nullopt;
  billionths.resize(9, '0');
  bool isLeapSecond = whole.size() >= 6 && whole.ends_with("60");
  if (isLeapSecond)
    whole.replace(whole.size() - 2, 2, "59");

  using Form = std::pair<const char *, microseconds>;
  for (auto [form, unit] :
       {Form("%H:%M:%S", 1s), Form("%H%M%S", 1s), Form("%H:%M%S", 1s),
        Form("%H%M:%S", 1s), Form("%H:%M", 1min), Form("%H%M", 1min),
        Form("%H", 1h)})
    if (auto time = parseExactly<seconds>(form, whole)) {
      microseconds fraction = unit * std::stoll(billionths) / kBillion;
      // 24:00 ends a day.
      if (*time + fraction > 24h)
        break;
      return *time + fraction + seconds(isLeapSecond);
    }
  return std::nullopt;
}

static std::optional<date::sys_time<microseconds>> parseTime(std::string text) {
  for (char &letter : text)
    letter = char(std::toupper(uint8_t(letter)));
  size_t dayEnd = text.find_first_of("T ");
  std::optional<date::sys_days> day = parseDay(text.substr(0, dayEnd));
  if (!day || dayEnd == std::string::npos)
    return day;

  size_t zoneStart = std::min(text.find_first_of("Z+-", dayEnd), text.size());
  std::string clock = text.substr(dayEnd + 1, zoneStart - dayEnd - 1);
  if (clock.ends_with(' '))
    clock.pop_back();
  std::string zone = text.substr(zoneStart);
  std::optional<microseconds> time = parseClock(clock), offset = 0s;
  if (zone.size() > 1 || (!zone.empty() && zone != "Z"))
    offset = zone[0] == 'Z' ? std::nullopt : parseClock(zone.substr(1));
  if (!time || !offset || *offset >= 24h)
    return std::nullopt;
  return *day + *time + (zone.starts_with('-') ? *offset : -*offset);
}

std::string canonicalTime(const std::string &text) {
  constexpr date::sys_days kFirst = date::year(0) / 1 / 1;
  constexpr date::sys_days kEnd = date::year(10000) / 1 / 1;
  auto time = parseTime(text);
  if (!time || *time < kFirst || *time >= kEnd)
    throw InputError("'" + text.substr(0, 64) +
                     "' is no ISO 8601 time; write it as 2026-01-31T12:00:00Z");
  return date::format("%FT%TZ", *time);
}

} // namespace xetune
