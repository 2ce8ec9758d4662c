#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace xetune {

// Common to Xe-HPC and Xe2.
constexpr int64_t kEnginesPerCore = 8;
constexpr int64_t kRegisterBytes = 64;

constexpr int64_t threadsPerEngine(int64_t grf) { return 1024 / grf; }

/// A workgroup must fit on one Xe core.
constexpr int64_t maxSubgroups(int64_t grf) {
  return kEnginesPerCore * threadsPerEngine(grf);
}

/// An Intel GPU. docs/cost-model.md explains each figure.
struct Target {
  std::string name, description, oclocDevice;
  std::vector<uint32_t> pciIds;
  double xeCores, clockMhz, dpasOpsPerClock, memoryGbPerS, memoryGb, l2Mb;
  double dpasEfficiency, memoryEfficiency, l1BytesPerClock, l2BytesPerClock;
  double messageClocks, l1LatencyNs, l2LatencyNs, memoryLatencyNs, launchUs;

  /// Operations per second on inputs of `elementBytes` bytes.
  double peakOps(int64_t elementBytes) const {
    return xeCores * clockMhz * 1e6 * dpasOpsPerClock * 2 /
           double(elementBytes);
  }
  bool operator==(const Target &) const = default;
};

/// A target file's keys and values. A list is its items joined by commas.
using TargetFields = std::map<std::string, std::string>;

Target makeTarget(const TargetFields &fields);

const std::vector<Target> &builtInTargets();
const Target &findTarget(const std::string &name);

} // namespace xetune
