// The steps of reading an instance that work on its IR.
#pragma once

#include "codegen/custom/inspect/Host.h"
#include "codegen/custom/inspect/Instance.h"

namespace xetune {

struct KernelInFile {
  std::string file;
  mlir::Operation *kernel;
  std::optional<HostLaunch> host;
  /// Whether shapes are compiled into the code, and so cannot be left open.
  bool fixesShapes;
};

/// Fills in the kernel's signature, the arguments of its launch, and the
/// layouts. Throws `InputError`, with the line.
void readSignature(const KernelInFile &in, const InstanceRequest &request,
                   Instance &instance);

/// For a kernel that a schedule has made, replaces its signature by that of the
/// function that launches it, which no knob changes.
void adoptHostSignature(const KernelInFile &in, const InstanceRequest &request,
                        Instance &instance);

std::string describe(const Signature &signature);

/// How many of the outputs are floats of fewer than 32 bits.
int narrowOutputsOf(const Signature &signature);

/// By name, the `indexArguments` of a function with this signature.
std::map<std::string, int64_t> indexTensors(mlir::Operation *function,
                                            const Signature &signature,
                                            const Arithmetic &arithmetic);

struct Inspection {
  std::string file;
  const Architecture &architecture;
  mlir::Operation *kernel;
  KernelLevel level;
  Launch launch;
  int64_t grf;

  int64_t lanes() const {
    return launch.block[0] * launch.block[1] * launch.block[2];
  }
};

/// The first place at which each rule is broken. A compiler that
/// `judgesKernels` is held only to the sizes of the workgroup and its SLM.
std::vector<Violation> checkRules(const Inspection &inspection,
                                  const CompilerSpec &compiler);

/// Whether every tile divides as its layout says.
bool hasSoundLayouts(const Inspection &inspection);

/// Fills in the work and the operations, from the tensors and the IR.
void countWork(const Inspection &inspection, Instance &instance);

} // namespace xetune
