// Reads a search space in which every config has been measured already, as
// CSV, T4 results or a Kernel Tuner cache. docs/search.md is the reference.
#pragma once

#include "tuner/formats/InputFile.h"
#include "tuner/search/Replay.h"

namespace xetune {

/// The measurement by which configs are ranked.
struct Objective {
  std::string name = "time";
  bool maximize = false;
};

struct RecordedSpace {
  /// Where the objective is maximized, the times are its reciprocals.
  Recording recording;
  Objective objective;
};

/// Without `objective`, it is the one that the file states, or else the time.
/// Parameters that never vary are dropped. One whose values are not all
/// integers is numbered in its sorted order. Throws `InputError`.
RecordedSpace readRecordedSpace(InputFile &file,
                                const std::optional<Objective> &objective = {});

} // namespace xetune
