#pragma once

#include "space/Bound.h"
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
TilingBound matmulBound(const Matmul &matmul, const Kernel &kernel);

/// The first launch, which reads `traffic` bytes of A and B from memory; and
/// that which adds up the partial sums of split-K.
Work productsWork(const Matmul &matmul, const Point &p,
                  const MatmulTiling &tiling, double traffic);
Work reductionWork(const Matmul &matmul, const Point &p, double partialBytes);
Exchange exchangeOf(const Matmul &matmul, const Point &p);
/// What one matrix of the batch reads of A, and of one group's B.
std::pair<double, double> operandBytes(const Matmul &matmul);

/// The bytes of one subgroup's accumulators and operand tiles.
int64_t liveBytes(const Matmul &matmul, const Point &p);

} // namespace xetune
