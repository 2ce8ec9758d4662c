// For references that give each element of the output on its own.
#pragma once

#include "measure/reference/Reference.h"

namespace xetune {

struct ExpectedElement {
  double value, tolerance = 0;
};

/// Calls `element` for each position in the request's box, from many threads.
Expected
pointwise(const ReferenceRequest &request,
          const std::function<ExpectedElement(const Shape &)> &element);

/// The same, for a kernel that only moves data, and so must keep every bit.
Expected moved(const ReferenceRequest &request,
               const std::function<double(const Shape &)> &element);

double valueAt(const Buffer &buffer, const Shape &position);

} // namespace xetune
