#pragma once

#include "codegen/kernels/KernelWriter.h"
#include "space/matmul/Matmul.h"

namespace xetune {

/// Writes the first launch of any form of matmul, at lane level.
void writeLaneProduct(KernelWriter &w, const Matmul &mm, const Point &p);

} // namespace xetune
