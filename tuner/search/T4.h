// Reads T4, the JSON results format that Kernel Tuner and KTT share.
#pragma once

#include "tuner/search/Recording.h"

namespace xetune {

/// A result that broke the space's constraints is left out; any other invalid
/// one has failed. Throws `InputError`. `path` is for messages.
std::vector<RecordedRow> t4Rows(std::string_view text, const std::string &path);

} // namespace xetune
