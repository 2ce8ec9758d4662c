#pragma once

#include "codegen/compiler/Cache.h"

namespace xetune {

/// A custom problem's `hash`, from the contents of the files that it names.
inline std::string sourceHash(const Strings &contents) {
  constexpr size_t kDigits = 16;
  return hashOf(contents).substr(0, kDigits);
}

} // namespace xetune
