#pragma once

#include "space/Problem.h"

namespace xetune {

/// Whether a key of a custom problem is the path of a .npy file.
bool isTensorFile(const std::string &key);

/// A custom problem's `hash`, of its texts and its .npy files. Throws an
/// `InputError` with the key of a file that cannot be read.
std::string sourceHash(const Problem &problem);

/// Throws `InputError` unless the path is a regular file of at most that size.
std::string readUserFile(const std::string &path, uintmax_t mostBytes);

} // namespace xetune
