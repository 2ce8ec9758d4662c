// What a kernel should compute. This shares nothing with the XeGPU lowering.
#pragma once

#include "measure/Buffer.h"

namespace xetune {

/// A box of the output, in row-major order.
struct Expected {
  /// Before rounding to the output's type.
  std::vector<double> values;
  /// How far a correct kernel's value may lie from each, before that rounding.
  std::vector<double> tolerances;
};

struct ReferenceRequest {
  const Problem &problem;
  /// The kernel's tensors as they are before it runs.
  const Buffers &buffers;
  Shape origin, extent;
  /// The inputs are small integers, so sums of products have no rounding error.
  bool exactSums;
};

Expected reference(const ReferenceRequest &request);

} // namespace xetune
