// The kernels of one forward pass, from a Hugging Face config.json.
#pragma once

#include "tuner/models/Extraction.h"

namespace xetune {

void readHuggingFace(const std::string &path, std::string_view text,
                     const ExtractOptions &options, Extraction &all);

} // namespace xetune
