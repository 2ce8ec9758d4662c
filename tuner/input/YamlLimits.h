// The limits on nesting and aliases, checked before any node is built.
#pragma once

#include <stdexcept>
#include <string>

namespace xetune {

struct YamlRefusal : std::runtime_error {
  YamlRefusal(int line, const std::string &message)
      : runtime_error(message), line(line) {}
  /// From 0.
  int line;
};

/// Throws a `YamlRefusal`, or yaml-cpp's own exception for bad syntax.
void checkYamlLimits(const std::string &text);

} // namespace xetune
