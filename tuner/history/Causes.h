// What differs between two runs, in words.
#pragma once

#include "db/Regression.h"

namespace xetune {

/// Nothing if either run has no hash.
std::optional<bool> isSameBinary(const HistoryRun &before,
                                 const HistoryRun &after);

/// Spills and other changes to the machine code come first, then the tools.
Words differences(const HistoryRun &before, const HistoryRun &after,
                  const DeviceId &device);

/// The run that is compared with `finding.before` to explain the finding.
const HistoryRun &explainingRun(const Track &track, const Finding &finding);

/// What came with the change that a finding reports. Empty if it reports none.
Words causesOf(const Track &track, const Finding &finding);

/// Like `describe`, but it also takes a problem from a later release.
std::string nameOf(const Problem &problem);

} // namespace xetune
