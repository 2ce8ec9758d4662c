// The limits on nesting and aliases, checked before any node is built.
#pragma once

#include <functional>
#include <set>
#include <string>

namespace xetune {

/// Throws an error for a line, which counts from 0.
using YamlFailure = std::function<void(int line, const std::string &message)>;

/// Calls `fail` past a limit, and throws yaml-cpp's exception for bad syntax.
/// Returns the outermost keys that aliases point into, which nodes do not tell.
std::set<std::string> checkYamlLimits(const std::string &text,
                                      const YamlFailure &fail);

} // namespace xetune
