// Runs a user's reference function on this CPU.
#pragma once

#include "measure/Buffer.h"

namespace xetune {

/// Runs the bitcode of a `LoweredReference` as `runConfined` does, and stops it
/// at the first access outside a buffer. `file` is named with a line.
void runReferenceFunction(const std::string &bitcode, const std::string &file,
                          Buffers &buffers, double seconds);

} // namespace xetune
