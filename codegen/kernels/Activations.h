// Activation functions, and other arithmetic that several families share.
#pragma once

#include "codegen/kernels/Tile.h"
#include "space/Epilogue.h"

#include <functional>

namespace xetune {

Tile relu(const Tile &x);
Tile erf(const Tile &x);
Tile gelu(const Tile &x);
Tile silu(const Tile &x);
Tile geluTanh(const Tile &x);
/// 1 / (1 + exp(-factor x)).
Tile logistic(const Tile &x, double factor);

/// 2 to the power of `(x - max) * factor`. A fused `x * factor - max * factor`
/// would save an instruction, but for large values its rounding error alone
/// overflows the exponential.
Tile shiftedExp2(const Tile &x, const Tile &max, double factor);

/// Rounds f32 values. A full conversion to bf16 takes ten instructions; this
/// one takes three, and rounds ties away from zero. A NaN stays one where
/// `keepsNan` holds, and elsewhere one instruction is saved.
Tile roundQuickly(const Tile &values, ElementType type,
                  const Condition &keepsNan = {});

/// Applies the steps to values of `type`, which is f32 or i32. `load` gives
/// their part of the tensor that a step reads.
Tile applyEpilogue(const std::vector<Epilogue> &steps, Tile values,
                   ElementType type, const std::function<Tile(Epilogue)> &load);

} // namespace xetune
