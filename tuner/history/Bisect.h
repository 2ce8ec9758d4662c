// Finds the build of a compiler with which a regression begins.
#pragma once

#include "db/history/Regression.h"
#include "tuner/history/Retimer.h"

#include <deque>

namespace xetune {

/// The position of the first of `builds`, which are oldest first, under which
/// the track's config is as bad as `finding` says. That is their number if none
/// is. Nothing is stored.
size_t firstBadBuild(const Track &track, const Finding &finding,
                     double minChange, std::deque<Retimer> &builds);

} // namespace xetune
