// What a kernel should compute. This shares nothing with the XeGPU lowering.
#pragma once

#include "measure/Buffer.h"
#include "space/Kernel.h"

#include <cfloat>
#include <cmath>
#include <optional>

namespace xetune {

/// The tolerance of an element for which any value will do.
constexpr double kUnspecified = DBL_MAX;

/// A box of one output, in row-major order.
struct Expected {
  /// Before rounding to the output's type.
  std::vector<double> values;
  /// How far a correct kernel's value may lie from each, before that rounding.
  std::vector<double> tolerances;
  /// Whether the sign of a zero and the payload of a NaN count too.
  bool isBitwise = false;

  /// For values that are rounded to the output's type already. A correct kernel
  /// rounds the other way for the few that lay near a midpoint. One that
  /// truncates, or that rounds on the way, does so for many more.
  struct Rounded {
    /// Of the elements that are at least `leastSize`, the most that may differ.
    double leastSize, share;
  };
  std::optional<Rounded> rounded;
};

struct ReferenceRequest {
  const Kernel &kernel;
  const Problem &problem;
  /// The kernel's tensors as they are before it runs.
  const Buffers &buffers;
  /// The box that is wanted. It is the whole first output for a kernel that has
  /// no `samplePieces`, and then every output is wanted whole.
  Shape origin, extent;
  /// Which set of inputs they are. Only `Random` may hold the user's own.
  Buffer::Fill fill;
  /// How long a user's own reference may run.
  double seconds = INFINITY;
};

/// One for each output, in the order of the tensors. There is none if nothing
/// says what the kernel should compute.
struct ExpectedOutputs : std::vector<Expected> {
  ExpectedOutputs() = default;
  /// Lets a family of one output return just that.
  ExpectedOutputs(Expected only) { push_back(std::move(only)); }

  /// What a verdict must add if these are not the operation's own definition.
  std::string caveat;
};

ExpectedOutputs reference(const ReferenceRequest &request);

inline const Buffer &named(const Buffers &buffers, std::string_view name) {
  return *std::ranges::find(
      buffers, name, [](const Buffer &each) { return each.tensor().name; });
}

} // namespace xetune
