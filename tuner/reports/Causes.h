// What differs between two runs, in words.
#pragma once

#include "db/history/Regression.h"

namespace xetune {

/// Nothing if either run has no hash.
std::optional<bool> isSameBinary(const HistoryRun &before,
                                 const HistoryRun &after);

/// Spills and other changes to the machine code come first, then the tools.
Strings differences(const HistoryRun &before, const HistoryRun &after,
                    const DeviceId &device);

/// The run that is compared with `finding.before` to explain the finding.
const HistoryRun &explainingRun(const Track &track, const Finding &finding);

/// Whether the time jumps at a run, beyond its noise and the trend around it.
bool jumpsAt(const Track &track, size_t run, const Noise &noise);

/// What changed when the time did. Empty if the finding reports no change.
Strings causesOf(const Track &track, const Finding &finding);

} // namespace xetune
