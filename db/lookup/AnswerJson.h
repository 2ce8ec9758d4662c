#pragma once

#include "db/encoding/Json.h"
#include "db/lookup/Lookup.h"

namespace xetune {

/// A line of `xetune lookup --json`, for a problem without a name.
Json toJson(const Kernel &kernel, const Answer &answer);

} // namespace xetune
