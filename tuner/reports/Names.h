// How every report names a problem, and the hardware behind a time.
#pragma once

#include "db/storage/Hardware.h"
#include "db/storage/Records.h"

namespace xetune {

/// Like `describe`, but it also takes a problem from a later release.
std::string nameOf(const Problem &problem);

/// As in "q_proj, o_proj: matmul m=1..512 n=896 k=896 f16".
std::string labelOf(const Strings &names, const Problem &problem);

/// The series' compiler after `separator`, or nothing for the built-in one.
std::string compilerSuffix(const Series &series,
                           std::string_view separator = ", compiled by ");

/// A failure's reason as others may read it: its first line, without the
/// folders of absolute paths. The lines after it may quote the kernel's source.
std::string publishedReason(std::string_view reason);

} // namespace xetune
