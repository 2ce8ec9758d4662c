// `devices --selftest`.
#pragma once

#include "db/encoding/Json.h"
#include "tuner/commands/Command.h"
#include "tuner/worker/DeviceChoice.h"

namespace xetune {

class SelfTest {
public:
  /// Adds the flags that go with `flag`.
  void define(CLI::App &app, CLI::Option *flag);
  /// On each chosen device, runs the probes and one kernel of each family. Adds
  /// the results to `report`, writes it, and returns the worst exit code.
  int run(bool json, Json report) const;

private:
  std::vector<Json> testDevice(const DeviceInfo &choice, const Target &target,
                               bool json) const;

  std::string device = "auto", reportFile = "xetune-selftest.json";
  std::optional<std::string> target;
  Strings kernels;
  bool quick = false;
};

} // namespace xetune
