// The one way from XeGPU to SPIR-V, for the tuner and for compilers alike.
#pragma once

#include "codegen/Candidate.h"

#include <memory>

namespace xetune {

/// How much of a kernel's distribution is done for another compiler.
enum class HandOver {
  AsWritten,
  /// The layouts of scattered accesses stop at the subgroups.
  WithoutLanes,
  /// At lane level, in operations that upstream's pipeline lowers rightly.
  Distributed
};

/// Keeps an MLIR context and its passes from one candidate to the next.
class Lowering {
public:
  /// `timeout` is the seconds that the SPIR-V back end may take.
  explicit Lowering(double timeout);
  ~Lowering();

  /// Throws `CandidateError` if the IR does not lower or fails a gate. LLVM may
  /// also end the process, so the tuner calls this in a worker.
  /// With the name of a user's file, errors and the bitcode keep its lines.
  LoweredModule lower(const KernelSource &source,
                      const Architecture &architecture);

  /// One of xetune's kernels in MLIR's generic form, for another compiler. It
  /// is empty if the kernel has no such form.
  std::string handOver(const KernelSource &source,
                       const Architecture &architecture, HandOver form);

private:
  struct State;
  std::unique_ptr<State> state;
  double timeout;
};

} // namespace xetune
