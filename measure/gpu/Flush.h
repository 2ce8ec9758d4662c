#pragma once

#include "codegen/Candidate.h"

namespace xetune {

/// A kernel that empties a last-level cache of `cacheBytes`, by reading its one
/// scratch tensor. Writing would leave dirty lines, for whose eviction the
/// timed kernel would pay.
Candidate flushKernel(int64_t cacheBytes, const Architecture &architecture);

} // namespace xetune
