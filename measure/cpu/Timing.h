#pragma once

#include "space/DeviceId.h"

#include <functional>
#include <vector>

namespace xetune {

/// The wall time of `count` calls of `work`, each in microseconds.
std::vector<double> timeOnCpu(const std::function<void()> &work,
                              CacheMode cache, size_t count);

} // namespace xetune
