#pragma once

#include <string>

namespace xetune {

/// An ISO 8601 time in the form that `recorded` has, which sorts as text. A
/// time without a zone is in UTC. Throws `InputError`.
std::string canonicalTime(const std::string &text);

} // namespace xetune
