// How every report names a problem, and the hardware behind a time.
#pragma once

#include "db/storage/Hardware.h"
#include "db/storage/Records.h"

namespace xetune {

/// Like `describe`, but it also takes a problem from a later release.
std::string nameOf(const Problem &problem);

/// The series' compiler after `separator`, or nothing for the built-in one.
std::string compilerSuffix(const Series &series,
                           std::string_view separator = ", compiled by ");

/// One line without control characters, which a terminal would obey.
std::string plainLine(std::string_view text);

} // namespace xetune
