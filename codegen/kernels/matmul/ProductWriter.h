#pragma once

#include "codegen/kernels/KernelWriter.h"
#include "space/matmul/Matmul.h"

namespace xetune {

/// Writes the K loop of any matmul family, and then its output or, if K is
/// split among workgroups, its partial sums.
void writeProduct(KernelWriter &w, const Matmul &mm, const Point &p);

} // namespace xetune
