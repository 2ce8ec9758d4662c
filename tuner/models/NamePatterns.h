// Matches layers' names against the Python regular expressions of a config.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>

namespace xetune {

/// Throws `InputError` for a pattern that is not valid, and when all matches
/// together pass a limit of work.
class NamePatterns {
public:
  /// As Python's `re.match`.
  bool matchesStart(const std::string &pattern, const std::string &name) {
    return matches(pattern, name, true);
  }
  /// As Python's `re.search`.
  bool matchesPart(const std::string &pattern, const std::string &name) {
    return matches(pattern, name, false);
  }
  /// As Python's `fnmatch`.
  bool matchesWildcard(const std::string &pattern, const std::string &name);

  /// Whether it holds only what a name does. Its dots are then meant as dots.
  static bool isPlain(const std::string &pattern);

private:
  bool matches(const std::string &pattern, const std::string &name,
               bool isAnchored);
  void spend(int64_t steps);

  struct Compiled;
  std::unordered_map<std::string, std::shared_ptr<Compiled>> compiled;
  int64_t spent = 0;
};

} // namespace xetune
