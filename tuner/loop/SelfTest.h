// The kernels that `devices --selftest` tries.
#pragma once

#include "space/Family.h"

namespace xetune {

/// Every family that has kernels of its own.
Strings selfTestFamilies();

/// A `large` problem keeps a GPU busy, so that its time can be held against the
/// peak. Otherwise it is small, and has partial tiles.
Problem selfTestProblem(const std::string &family, bool large);

/// The time that the arithmetic or the memory traffic takes at the target's
/// peak, whichever is longer.
double peakTimeUs(const Kernel &kernel, const Point &point);

} // namespace xetune
