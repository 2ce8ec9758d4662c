// Runs the subgroups of each workgroup in turn.
#pragma once

#include "measure/cpu/Subgroup.h"

#include <set>

namespace xetune {

/// Runs the workgroups of `sample`, or without one the whole grid. Throws
/// `CandidateError`.
void runWorkgroups(const LoadedLaunch &loaded, const std::set<Dim3> *sample);

} // namespace xetune
