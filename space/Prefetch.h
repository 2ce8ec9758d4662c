#pragma once

#include "space/Layout.h"

namespace xetune {

/// Deals the prefetch messages of a 2-D tile to the largest grid of subgroups
/// that divides them evenly. Subgroups beyond that grid wrap around, and repeat
/// the prefetches of others.
Layout prefetchLayout(const Shape &shape, const Shape &message,
                      int64_t subgroups);

} // namespace xetune
