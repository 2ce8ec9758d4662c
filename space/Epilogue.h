// What a matmul or a convolution may do to its sums before it stores them.
#pragma once

#include "space/Family.h"

namespace xetune {

enum class Epilogue { Bias, Add, Relu, Gelu, Silu, Mul, GeluTanh };

/// gelu_tanh(x) is x (1 + tanh(kGeluSlope (x + kGeluCubic x^3))) / 2.
constexpr double kGeluSlope = 0.7978845608028654, kGeluCubic = 0.044715;

Key epilogueKey();
/// Throws `InputError` for too many steps.
std::vector<Epilogue> epilogueOf(const Problem &problem);

/// The name of the tensor that a step reads, or null.
const char *operandOf(Epilogue step);
/// Those that the steps read: a bias, and tensors like the output.
std::vector<Tensor> epilogueTensors(const std::vector<Epilogue> &steps,
                                    const Extents &bias, const Tensor &output);

/// For each element of a lane.
double epilogueInstructions(const std::vector<Epilogue> &steps);
/// How many tensors like the output they read.
double epilogueReads(const std::vector<Epilogue> &steps);

} // namespace xetune
