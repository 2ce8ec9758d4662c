#pragma once

#include "space/Family.h"
#include "space/matmul/Matmul.h"

namespace xetune {

std::unique_ptr<Kernel> bindMatmul(const Problem &problem,
                                   const Target &target);

/// A grouped matmul has its keys too.
Family scaledMatmulFamily();

/// Refuses a problem of any of the forms whose tensors are too large.
void checkTensors(const Problem &problem);

// The family's parts, each in a file of its own. The knobs and the rules keep
// references to their arguments.
std::vector<Knob> matmulKnobs(const Matmul &matmul, const Target &target);
std::vector<Rule> matmulRules(const Matmul &matmul, const Target &target);
Estimate estimateMatmul(const Matmul &matmul, const Target &target,
                        const Point &p, const BinaryInfo *binary);

/// The bytes of one subgroup's accumulators and operand tiles.
int64_t liveBytes(const Matmul &matmul, const Point &p);

} // namespace xetune
