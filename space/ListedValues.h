// The limits on a kernel whose values and rules are the user's. Such a space
// has no structure to exploit, and most of its rules read the kernel's source
// anew for each config.
#pragma once

#include "space/SpaceBuilder.h"

namespace xetune {

/// The most combinations of the knobs' values.
constexpr int64_t kMaxCombinations = 1'000'000;

/// Of the configs that meet the constraints, the most that are all read.
constexpr size_t kMostReadAtOnce = 20'000;

/// The name of the rules that are quick to check.
constexpr const char *kConstraintRule = "constraint";

/// Throws `InputError` if there are too many.
void checkCombinations(double count);

/// The configs that meet the constraints, in the order of the lists of values.
/// Throws `InputError` past the limit.
std::vector<Point> listedPoints(const Kernel &kernel,
                                const Narrowing &narrowing = {});

} // namespace xetune
