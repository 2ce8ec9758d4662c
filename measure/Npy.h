// NumPy's .npy files, as a kernel's inputs and outputs.
#pragma once

#include "measure/Buffer.h"

namespace xetune {

/// Fills `buffer` from a file of its shape, converting the element type.
void readNpy(const std::string &path, Buffer &buffer);

/// Floats of any type are written as float32, and integers as int32.
void writeNpy(const std::string &path, const Buffer &buffer);

} // namespace xetune
