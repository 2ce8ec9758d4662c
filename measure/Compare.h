// Compares a kernel's output with what its reference expects.
#pragma once

#include "measure/reference/Reference.h"

namespace xetune {

/// Throws `CandidateError` unless `piece` of the output is as expected. The
/// message calls the set of inputs `inputs`.
void compare(const Buffer &output, const OutputPiece &piece,
             const Expected &expected, std::string_view inputs);

} // namespace xetune
