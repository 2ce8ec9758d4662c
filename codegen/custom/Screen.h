// What is checked of a user's text before any compiler reads it. Each
// function throws an `InputError` that names the line, if it can.
#pragma once

#include "codegen/custom/Expression.h"

namespace xetune {

/// Refuses what would end MLIR 22's parser: it divides by a layout's sizes, and
/// recurses without limit.
void checkParsable(const std::string &text, const std::string &file);

/// Refuses the passes and attributes with which an mlir-opt would open files or
/// run programs, since the text may come from somebody else's database.
void checkSelfContained(const std::string &text, const std::string &file);

/// Refuses OpenCL C that would read another file. The text may come from
/// somebody else's database, and its hash must cover all of the kernel.
void checkNoIncludes(const std::string &text, const std::string &file);

/// Refuses a gpu.module whose text depends on the size `name`, directly or
/// through an alias.
void checkIndependentOf(const std::string &name, const Template &source,
                        const std::string &file);

/// Says why nothing of a kernel may depend on the range `name`.
std::string whyNotOnRange(const std::string &what, const std::string &name);

} // namespace xetune
