// A custom kernel whose source xetune cannot read, and whose problem therefore
// declares its `signature`.
#pragma once

#include "codegen/custom/inspect/Instance.h"
#include "space/custom/Custom.h"

namespace xetune {

/// Throws `InputError`, with the key.
Signature declaredSignature(const CustomSpec &spec,
                            const std::map<std::string, double> &values,
                            const std::map<std::string, Shape> &shapes);

/// What is known without compiling it: its launch, and its tensors' sizes.
Instance declaredInstance(const InstanceRequest &request, const Target &target);

/// What the target's compiler is given. In OpenCL C, macros come first. Throws
/// `InputError` if that compiler does not take the file's language.
std::string declaredSource(const CustomKernel &kernel, const Point &point);

} // namespace xetune
