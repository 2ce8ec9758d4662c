// Finds the few blocks of a large space that decide a lookup's answer.
#pragma once

#include "space/SpaceBuilder.h"

#include <span>

namespace xetune {

/// A part of `buildSpace`'s space that has the same `defaultConfig`, and the
/// same nearest config to each of `wanted`. It is all of the space, or else
/// more than `kListable` configs.
BuiltSpace buildLikeliest(const Kernel &kernel, const Narrowing &narrowing = {},
                          std::span<const Point> wanted = {});

} // namespace xetune
