// When a stored trial still holds, so that a device's time is spent only once.
#pragma once

#include "db/storage/Database.h"

namespace xetune {

/// Whether a failed trial deserves another try: it was killed from outside, or
/// it was given less time than `timeout`.
bool wasCutShort(const Trial &trial, double timeout);

/// Whether the result of `stored` holds for `today`, a trial of the same config
/// that has got at least as far as compiling. It does if the binary and the
/// driver are the same, or if both failed to compile alike. On the model,
/// `today` must have its estimate.
bool isReusable(const Trial &stored, const Trial &today);

/// Whether `stored` passed another verifier than that of `today`.
bool needsVerifying(const Trial &stored, const Trial &today);

/// The result of a reusable trial, as a new record under today's tools. It is
/// dated a microsecond after the old one, so that it supersedes that one and
/// keeps its place among the series' comparisons.
Trial renewed(Trial stored, const Trial &today);

/// Adds a result of `renewed`, with the code of the trial that it renews.
bool addRenewed(Database &database, const Trial &stored, Trial renewal);

/// Records the winner of `today`'s series under today's tools, if `today` is a
/// verified trial of the same config that shows it to be reusable.
void renewWinner(Database &database, const Trial &today);

} // namespace xetune
