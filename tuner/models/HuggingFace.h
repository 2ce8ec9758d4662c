// The kernels of one forward pass, from a Hugging Face config.json.
#pragma once

#include "tuner/models/Extraction.h"

namespace llvm::vfs {
class FileSystem;
} // namespace llvm::vfs

namespace xetune {

/// If `path` is a config.json, the files beside it in `files` are read too.
void readHuggingFace(const std::string &path, std::string_view text,
                     llvm::vfs::FileSystem &files,
                     const ExtractOptions &options, Extraction &all);

} // namespace xetune
