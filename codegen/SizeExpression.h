// Reads a size as users write it.
#pragma once

#include "space/Problem.h"

namespace xetune {

/// An expression of the problem's ranges. Any operator may combine constants,
/// but only an `Extent::Op` a range. Throws `InputError`.
Extent extentOf(const std::string &expression, const Problem &problem);

} // namespace xetune
