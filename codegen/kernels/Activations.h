// Activation functions, on tiles of any level.
#pragma once

#include "codegen/kernels/KernelWriter.h"

namespace xetune {

Tile relu(KernelWriter &w, const Tile &x);
Tile gelu(KernelWriter &w, const Tile &x);
Tile silu(KernelWriter &w, const Tile &x);

} // namespace xetune
