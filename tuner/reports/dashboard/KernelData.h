// What the site shows of a kernel apart from its times. Each is null where this
// release cannot tell: an unknown family, or a partial or outdated config.
#pragma once

#include "db/encoding/Json.h"
#include "space/Kernel.h"

#include <memory>

namespace xetune {

std::unique_ptr<Kernel> tryBind(const Series &series);

/// The operations and bytes of one run, and the device's peaks where known.
Json workData(const Kernel &kernel, const Series &series);

/// Each tensor's layout, and which subgroup owns each part of the output tile.
Json layoutData(const Kernel &kernel, const Config &config);

} // namespace xetune
