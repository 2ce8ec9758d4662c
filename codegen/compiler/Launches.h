// Launches as JSON: what `compile --json` prints, and what a user's command is
// given and returns.
#pragma once

#include "space/Problem.h"

#include <nlohmann/json_fwd.hpp>

namespace xetune {

nlohmann::json launchesToJson(const Signature &signature,
                              const std::string &buildFlags);

/// Fills in the launches, with their scratch buffers and scalars. An argument
/// that `signature` has may be given by its name alone. Throws `InputError` or
/// the library's exception.
void launchesFromJson(const nlohmann::json &launches, const Problem &problem,
                      Signature &signature);

} // namespace xetune
