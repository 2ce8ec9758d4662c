// The limits on nesting and aliases, checked before any node is built.
#pragma once

#include <set>
#include <stdexcept>
#include <string>

namespace xetune {

struct YamlRefusal : std::runtime_error {
  YamlRefusal(int line, const std::string &message)
      : runtime_error(message), line(line) {}
  /// From 0.
  int line;
};

/// Throws a `YamlRefusal`, or yaml-cpp's own exception for bad syntax. Returns
/// the outermost keys that aliases point into, which the nodes do not tell.
std::set<std::string> checkYamlLimits(const std::string &text);

} // namespace xetune
