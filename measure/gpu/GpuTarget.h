// The target of a GPU that a driver shows.
#pragma once

#include "runtime/Gpu.h"
#include "space/Target.h"

namespace xetune {

/// Whether the GPU's times count for the target.
bool describesGpu(const Target &target, const runtime::GpuInfo &gpu);

/// The built-in target that describes the GPU, or else one from `guessTarget`.
Target targetOfGpu(const runtime::GpuInfo &gpu);

/// A target of the GPU's own, from what its driver says. What no driver says is
/// taken from a built-in target of its architecture.
TargetFields guessTarget(const runtime::GpuInfo &gpu);

} // namespace xetune
