// Finds machine code that got worse. An estimate hides a spill or more
// instructions while another resource is the bottleneck, and the real GPU may
// not.
#pragma once

#include "db/history/Tracks.h"

namespace xetune {

/// Whether it spills more, or runs more instructions.
bool isWorseCode(const BinaryInfo &binary, const BinaryInfo &than,
                 double minChange);

/// The run, from `from` on, since which the track's machine code has been worse
/// than at its best, and the last run before it that was not.
struct WorseCode {
  size_t since, before;
};

std::optional<WorseCode> findWorseCode(const Track &track, size_t from,
                                       double minChange);

} // namespace xetune
