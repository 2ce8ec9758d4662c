// What the site shows of a kernel. Each is null where this
// release cannot tell: an unknown family, or a partial or outdated config.
#pragma once

#include "db/encoding/Json.h"
#include "space/Kernel.h"

#include <memory>

namespace xetune {

/// To the nanosecond, which keeps the files small. Null for no time.
Json timeData(double timeUs);

std::unique_ptr<Kernel> tryBind(const Series &series);

/// The operations and bytes of one run, and the device's peaks where known.
Json workData(const Kernel &kernel, const Series &series);

/// Each tensor's layout, and which subgroup owns each part of the output tile.
Json layoutData(const Kernel &kernel, const Config &config);

} // namespace xetune
