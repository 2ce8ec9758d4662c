// The inputs that verify a matmul of any form.
#pragma once

#include "measure/reference/Inputs.h"

namespace xetune {

struct Matmul;

void drawMatmulInputs(const InputRequest &request);

/// Whether every partial sum of that set's products is exact in f32.
bool hasExactSums(const Matmul &matmul, Buffer::Fill fill);

} // namespace xetune
