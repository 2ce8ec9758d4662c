// Problems whose sizes are known only at run time.
#pragma once

#include "space/Problem.h"

namespace xetune {

/// A range ends here at most, since a block message addresses no more rows.
constexpr int64_t kMaxRangeEnd = int64_t{1} << 24;
/// The key under which a problem is pinned, as in `at: {m: 100}`.
constexpr const char *kPinKey = "at";

/// The ends of a text such as "1..8192", or nothing if it has no "..". Throws
/// `InputError`, blaming `key`, if it has but is no range.
std::optional<std::pair<int64_t, int64_t>> parseRange(std::string_view text,
                                                      const std::string &key);
/// Like `parseRange`, but it takes a single size as a range of one.
std::pair<int64_t, int64_t> parseSizeOrRange(const std::string &text,
                                             const std::string &key);
std::string toString(const Range &range);

/// Moves the ranges and the pin out of the keys. A list of sizes with a range
/// in it is written as `Strings`.
Problem readRanges(Problem written);
/// Undoes `readRanges`.
Problem::Keys writtenKeys(const Problem &problem);

/// By name, the size that each range has in the problem at hand.
Config runTimeSizes(const Problem &problem);
/// The name of the size that the problem's table dispatches on.
const std::string &dispatchSize(const Problem &problem);
/// The ends of that size. A problem that is no range is a range of one size:
/// that at which it is pinned, or else 1.
Range dispatchRange(const Problem &problem);

/// A range that `sizes` leaves out is pinned at its geometric middle.
Problem pinned(Problem problem, const Config &sizes);
/// Pins the problem at this value of its `dispatchSize`. Fixed sizes stay as
/// they are.
Problem pinnedAt(const Problem &problem, int64_t size);
Problem unpinned(Problem problem);
/// The canonical problem whose sizes are fixed at those of this one.
Problem withFixedSizes(Problem problem);
/// `range` at the sizes of `fixed`, if that is one of its problems.
std::optional<Problem> pinnedLike(const Problem &range, const Problem &fixed);

/// `size` must be in the table.
const DispatchEntry &entryFor(const DispatchTable &table, int64_t size);
/// One config for all of a problem's sizes.
DispatchTable tableOf(const Problem &problem, Config config);
/// The table's distinct configs, in the order of their first entries.
std::vector<Config> configsOf(const DispatchTable &table);

} // namespace xetune
