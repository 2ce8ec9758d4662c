// Spreads the workgroups of a launch over the CPU's cores.
#pragma once

#include "measure/emulator/Memory.h"

#include <functional>
#include <set>

namespace xetune {

inline int64_t numberOf(const Dim3 &workgroup, const Dim3 &grid) {
  return (workgroup[2] * grid[1] + workgroup[1]) * grid[0] + workgroup[0];
}

inline Dim3 workgroupAt(int64_t number, const Dim3 &grid) {
  return {number % grid[0], number / grid[0] % grid[1],
          number / grid[0] / grid[1]};
}

/// Runs one of the independent parts of a workgroup.
using WorkgroupRunner =
    std::function<void(const Dim3 &workgroup, int64_t part)>;

/// Runs the workgroups of `sample`, or without one the whole grid. Each core
/// makes one runner, and one at a time does so.
void runGrid(const LaunchMemory &launch, const std::set<Dim3> *sample,
             int64_t parts, const std::function<WorkgroupRunner()> &makeRunner);

} // namespace xetune
