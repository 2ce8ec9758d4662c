#pragma once

#include "db/encoding/Json.h"

namespace xetune {

/// The entries of one label as a Google Benchmark report, which other trackers
/// read. A name holds all that makes times comparable, the source included.
Json toGoogleBenchmark(const std::vector<HistoryEntry> &entries);

} // namespace xetune
