#include "tuner/exchange/IsoTime.h"

#include "space/Error.h"

#include <array>
#include <chrono>
#include <cstdio>
#include <optional>
#include <regex>

using namespace std::chrono;

namespace xetune {
namespace {

/// The groups of `kForm`.
enum Field {
  Year = 1,
  Month,
  Day,
  Week,
  Weekday,
  DayOfYear,
  Hour,
  Minute,
  Second,
  Fraction,
  ZoneSign,
  ZoneHour,
  ZoneMinute
};

constexpr const char *kForm =
    R"((\d{4})-?(?:(\d\d)-?(\d\d)|W(\d\d)-?([1-7])|(\d{3})))"
    R"((?:[T ](\d\d)(?::?(\d\d)(?::?(\d\d))?)?(?:[.,](\d+))?)"
    R"( ?(?:Z|([-+])(\d\d)(?::?(\d\d))?)?)?)";

} // namespace

static int number(const std::smatch &parts, Field field) {
  return parts[field].matched ? std::stoi(parts[field]) : 0;
}

static std::optional<sys_days> dateOf(const std::smatch &parts) {
  year given(number(parts, Year));
  auto inYear = [&](sys_days date) {
    return year_month_day(date).year() == given;
  };
  if (parts[Month].matched) {
    year_month_day date = given / number(parts, Month) / number(parts, Day);
    return date.ok() ? std::optional(sys_days(date)) : std::nullopt;
  }
  if (parts[DayOfYear].matched) {
    sys_days date =
        sys_days(given / 1 / 1) + days(number(parts, DayOfYear) - 1);
    return inYear(date) ? std::optional(date) : std::nullopt;
  }
  // A week belongs to the year of its Thursday.
  sys_days thursday =
      sys_days(given / January / Thursday[1]) + weeks(number(parts, Week) - 1);
  if (!inYear(thursday))
    return std::nullopt;
  return thursday + days(number(parts, Weekday) - 4);
}

/// The fraction is one of the last unit given.
static microseconds fractionOf(const std::smatch &parts) {
  constexpr int64_t kBillion = 1'000'000'000;
  microseconds unit = parts[Second].matched   ? seconds(1)
                      : parts[Minute].matched ? minutes(1)
                                              : hours(1);
  std::string billionths = parts[Fraction];
  billionths.resize(9, '0');
  return unit * std::stoll(billionths) / kBillion;
}

static std::optional<sys_time<microseconds>> parse(const std::string &text) {
  // The library's matcher recurses for each character.
  constexpr size_t kLongest = 64;
  static const std::regex form(kForm, std::regex::icase);
  std::smatch parts;
  if (text.size() > kLongest || !std::regex_match(text, parts, form))
    return std::nullopt;
  std::optional<sys_days> date = dateOf(parts);
  microseconds time = hours(number(parts, Hour)) +
                      minutes(number(parts, Minute)) +
                      seconds(number(parts, Second)) + fractionOf(parts);
  minutes zone =
      hours(number(parts, ZoneHour)) + minutes(number(parts, ZoneMinute));
  // 24:00 ends a day, and a leap second is the 61st.
  if (!date || (number(parts, Hour) > 23 && time != days(1)) ||
      number(parts, Minute) > 59 || number(parts, Second) > 60 ||
      zone >= days(1) || number(parts, ZoneMinute) > 59)
    return std::nullopt;
  return *date + time + (parts[ZoneSign] == "-" ? zone : -zone);
}

std::string canonicalTime(const std::string &text) {
  std::optional<sys_time<microseconds>> time = parse(text);
  sys_days midnight = floor<days>(time.value_or(sys_days()));
  year_month_day date(midnight);
  if (!time || date.year() < year(0) || date.year() > year(9999))
    throw InputError("'" + text +
                     "' is no ISO 8601 time; write it as 2026-01-31T12:00:00Z");
  hh_mm_ss clock(*time - midnight);
  std::array<char, 96> out{};
  std::snprintf(out.data(), out.size(), "%04d-%02u-%02uT%02d:%02d:%02d.%06dZ",
                int(date.year()), unsigned(date.month()), unsigned(date.day()),
                int(clock.hours().count()), int(clock.minutes().count()),
                int(clock.seconds().count()), int(clock.subseconds().count()));
  return out.data();
}

} // namespace xetune
