// How far a user's kernel may lie from its reference.
#pragma once

#include "measure/reference/Reference.h"

namespace xetune {

class TemplateKernel;

/// `values` are the reference's, for one output of `type`.
Expected withTolerances(std::vector<double> values, ElementType type,
                        const TemplateKernel &kernel, Buffer::Fill fill);

} // namespace xetune
