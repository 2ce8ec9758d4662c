// `devices --selftest`.
#pragma once

#include "tuner/commands/Command.h"

namespace xetune {

class SelfTest {
public:
  /// Adds the flags that go with `flag`.
  void define(CLI::App &app, CLI::Option *flag);
  /// Verifies and times one kernel of each family on each chosen device, and
  /// returns the worst exit code.
  int run(bool json) const;

private:
  std::string device = "auto";
  std::optional<std::string> target;
  Strings kernels;
  bool quick = false;
};

} // namespace xetune
