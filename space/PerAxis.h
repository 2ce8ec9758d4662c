// A size or a count that holds for several axes, or has a value for each, as a
// convolution's stride does. Such a key names its axes in `Key::choices`.
#pragma once

#include "space/Family.h"

namespace xetune {

inline bool isPerAxis(const Key &key) {
  return (key.kind == Key::Size || key.kind == Key::Count) &&
         !key.choices.empty();
}

/// The value of such a key for each of `axes`.
inline Shape perAxis(const Problem &problem, const std::string &key,
                     size_t axes, int64_t absent) {
  auto found = problem.keys.find(key);
  if (found != problem.keys.end() &&
      std::holds_alternative<Shape>(found->second))
    return std::get<Shape>(found->second);
  Shape same(axes, problem.get(key, absent));
  return same;
}

} // namespace xetune
