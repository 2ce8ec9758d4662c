// Finds out what a candidate's machine code executes, for the cost model and
// for `regress`. It runs a few workgroups on the simulator.
#pragma once

#include "codegen/compiler/Cache.h"
#include "codegen/compiler/intel/Ocloc.h"
#include "measure/Buffer.h"
#include "space/Kernel.h"

namespace xetune {

struct CountRequest {
  const Kernel &kernel;
  const Candidate &candidate;
  const std::optional<Ocloc> &ocloc;
  /// Whether a compiler may have answered with a kernel of its own.
  bool isRewritten = false;
  /// Whether the counts are to give the candidate its time. It is then an
  /// error if nothing else describes the kernel, and it cannot be counted.
  bool isForEstimate = false;
};

class Counter {
public:
  /// The candidate's `binary`, with its counts. Nothing without machine code.
  std::optional<BinaryInfo> describe(const CountRequest &request, Cache &cache);

private:
  std::vector<Counts> count(const CountRequest &request);
  const Buffers &tablesOf(const Kernel &kernel);

  /// The inputs of the latest problem that may steer a kernel.
  Problem problem;
  Buffers tables;
};

} // namespace xetune
