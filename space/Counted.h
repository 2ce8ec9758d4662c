// Gives the cost model what machine code was counted to execute, in place of a
// family's guesses.
#pragma once

#include "space/CostModel.h"

namespace xetune {

/// Makes the messages and the arithmetic of `work` add up to those of the
/// binary's first launch, if that was counted.
void adoptCounts(Work &work, const BinaryInfo *binary);

/// The scratch messages of a subgroup in one step, if they were counted.
std::optional<double> countedSpills(const Work &work, const BinaryInfo *binary);

/// From the binary's counts alone.
Estimate estimateCounted(const BinaryInfo &binary, const Target &target);

} // namespace xetune
