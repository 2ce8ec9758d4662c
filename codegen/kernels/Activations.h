// Activation functions, on tiles of any level.
#pragma once

#include "codegen/kernels/KernelWriter.h"
#include "space/Epilogue.h"

namespace xetune {

Tile relu(KernelWriter &w, const Tile &x);
Tile gelu(KernelWriter &w, const Tile &x);
Tile silu(KernelWriter &w, const Tile &x);
Tile geluTanh(KernelWriter &w, const Tile &x);
/// 1 / (1 + exp(-factor x)).
Tile logistic(KernelWriter &w, const Tile &x, double factor);

/// Applies the steps to f32 or i32 values. `load` gives their part of the
/// tensor that a step reads.
Tile applyEpilogue(KernelWriter &w, const std::vector<Epilogue> &steps,
                   Tile values, const std::function<Tile(Epilogue)> &load);

} // namespace xetune
