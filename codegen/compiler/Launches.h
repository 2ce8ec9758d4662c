// Launches as JSON: what `compile --json` prints, and what a user's command is
// given and returns.
#pragma once

#include "codegen/Candidate.h"
#include "space/Kernel.h"

#include <nlohmann/json_fwd.hpp>

namespace xetune {

nlohmann::json launchesToJson(const Kernel &kernel, const KernelSource &source);

/// Fills in the launches, with their scratch buffers and scalars. An argument
/// may be given by its name alone if it is a tensor of the kernel, or among
/// those that `source` has. Throws `InputError` or the library's exception.
void launchesFromJson(const nlohmann::json &launches, const Kernel &kernel,
                      KernelSource &source);

} // namespace xetune
