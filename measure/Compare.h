// Compares a kernel's output with what its reference expects.
#pragma once

#include "measure/reference/Reference.h"

namespace xetune {

/// Throws `CandidateError` unless `piece` of the output is as expected. The
/// message calls the set of inputs `inputs`.
void compare(const Buffer &output, const OutputPiece &piece,
             const Expected &expected, std::string_view inputs);

/// Throws `CandidateError` if a gap of an output with strides has changed:
/// any gap if the piece is all of it, or else one near the piece's rows.
void checkGaps(Buffer &output, const OutputPiece &piece);

} // namespace xetune
