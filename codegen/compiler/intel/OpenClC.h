#pragma once

#include "codegen/Candidate.h"
#include "codegen/compiler/Cache.h"

namespace xetune {

/// Takes a user's OpenCL C, which `source.xegpu` holds, to SPIR-V with ocloc's
/// front end. Throws `CandidateError`.
Candidate compileOpenClC(KernelSource source, const Target &target,
                         Cache &cache, double timeout);

/// Gives a launch that names no kernel the first of the candidate's code.
void takeFirstKernel(Candidate &candidate);

} // namespace xetune
