// A model of the Xe core. It knows no kernel family: a family describes its
// launches as `Work`. docs/cost-model.md gives the reasoning.
#pragma once

#include "space/BinaryInfo.h"
#include "space/Target.h"

namespace xetune {

/// The registers that any kernel needs for addresses, counters and message
/// headers.
constexpr double kOverheadRegisters = 16;

/// One launch: `workgroups` that each run `steps` turns of a loop.
struct Work {
  double workgroups = 1, subgroups = 1, steps = 1;
  /// The register mode.
  int64_t grf = 0;
  /// The registers that a thread needs at once.
  double liveRegisters = 0;

  // For one subgroup and one step.
  double dpas = 0;
  /// The rows of each dpas, from 1 to 8.
  double dpasRows = 8;
  double messages = 0, arithmetic = 0, l1Bytes = 0;

  // For one workgroup and one step.
  double l2Bytes = 0;
  /// The two operand streams: each one's share of the bytes, and how many
  /// steps ahead it is prefetched.
  struct Stream {
    double share = 0, distance = 0;
  };
  Stream streams[2];

  /// For one subgroup, outside the loop.
  double finalMessages = 0, finalArithmetic = 0;

  // For the whole launch.
  double memoryReadBytes = 0, memoryWriteBytes = 0;
};

/// The time that each resource would take alone, and their combination.
struct Estimate {
  double timeUs = 0;
  double dpasUs = 0, issueUs = 0, l1Us = 0, l2Us = 0, memoryUs = 0;
  double latencyUs = 0, spillUs = 0, launchUs = 0;
  /// Of the first launch.
  double waves = 0, occupancy = 0;

  /// Adds a later launch.
  Estimate &operator+=(const Estimate &later);
  std::vector<std::pair<std::string, double>> parts() const;
  std::string bottleneck() const;
};

Estimate estimateLaunch(Work work, const Target &target,
                        const BinaryInfo *binary);

} // namespace xetune
