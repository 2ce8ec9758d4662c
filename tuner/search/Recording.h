// A search space in which every config has been timed already.
#pragma once

#include "space/Space.h"

#include <unordered_map>

namespace xetune {

struct Recording {
  Space space;
  /// Nothing for a config that failed.
  std::unordered_map<Point, std::optional<double>, PointHash> times;
  double optimum;
};

/// One config, as a file spells it.
struct RecordedRow {
  /// For messages: the file, and the place in it.
  std::string where;
  Words values;
  std::optional<double> time;
};

/// Parameters that never vary are dropped. One whose values are not all
/// integers is numbered in its sorted order. Throws `InputError` if no config
/// has a time, or one has two.
Recording makeRecording(const std::vector<RecordedRow> &rows,
                        const std::string &path);

/// Reads CSV or T4 results, whichever `text` holds. `path` is for messages.
Recording parseRecording(std::string_view text, const std::string &path);
Recording readRecording(const std::string &path);

} // namespace xetune
