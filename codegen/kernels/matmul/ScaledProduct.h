#pragma once

#include "codegen/kernels/KernelWriter.h"
#include "space/matmul/Matmul.h"

namespace xetune {

/// Writes the first launch of a scaled matmul, at lane level.
void writeScaledProduct(KernelWriter &w, const Matmul &mm, const Point &p);

} // namespace xetune
