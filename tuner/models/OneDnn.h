// The problems in oneDNN's verbose logs, and in the files of its benchdnn.
//
// A primitive becomes a problem only if a kernel computes the same function
// into the same output. If an input such as its weights is stored in another
// way, or if the source does not say something, a remark names that.
#pragma once

#include "tuner/models/Extraction.h"
#include "tuner/models/Primitive.h"

namespace xetune {

/// Adds the primitive's problem, or else passes it over with the reason.
/// `calls.loggedUs` is the time of one of them.
void addPrimitive(const Primitive &primitive, Extraction::Found calls,
                  Extraction &all);

// These throw `InputError` with the reason why there is no kernel. Each remark
// continues the words "is taken".

Problem matmulOf(const Primitive &primitive, Strings &remarks);
Problem innerProductOf(const Primitive &primitive, Strings &remarks);
Problem convolutionOf(const Primitive &primitive, Strings &remarks);

bool isVerboseLog(std::string_view text);
void readVerboseLog(std::string_view text, const ExtractOptions &options,
                    Extraction &all);
/// The sdpa primitive that a partition of the graph API stands for, from its
/// line's list of operations and list of tensors. Throws `InputError` if they
/// are not those of a known form of attention.
Primitive sdpaOfPartition(llvm::StringRef operations, llvm::StringRef tensors);

bool isBenchdnn(std::string_view text);
void readBenchdnn(const std::string &path, std::string_view text,
                  const ExtractOptions &options, Extraction &all);

} // namespace xetune
