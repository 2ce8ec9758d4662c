// How well a stored result answers a query.
#pragma once

#include "db/lookup/Lookup.h"

namespace xetune {

/// Lower is better: measurements before estimates, then the cache mode that was
/// asked for. Nothing for a device whose times do not count.
std::optional<int> preference(const DeviceId &device, CacheMode cache,
                              const Query &query);

/// How far a series is from the query as a neighbour, apart from its problem.
/// It is in doublings of a size, as distances are.
std::optional<double> penalty(const Series &series, const Target &target,
                              const Query &query);

/// Whether another lowering or LLVM than this build's made a result.
bool isStale(const Tools &tools);

} // namespace xetune
