#pragma once

namespace xetune {

/// Whose share of the data a kernel's vectors are.
enum class KernelLevel { Workgroup, Subgroup, Lane };

} // namespace xetune
