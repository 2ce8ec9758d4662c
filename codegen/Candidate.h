// A config on its way from IR to machine code.
#pragma once

#include "space/CostModel.h"
#include "space/Problem.h"
#include "space/Text.h"

#include <array>
#include <optional>

namespace xetune {

using Dim3 = std::array<int64_t, 3>;

struct Launch {
  std::string kernel;
  /// In workgroups, and in lanes.
  Dim3 grid, block;
  /// Names of tensors and scratch buffers. Each is passed as one pointer.
  Words arguments;
};

/// XeGPU at any level, and how to run it. The launches run in order and are
/// timed as one.
struct KernelSource {
  std::string xegpu;
  std::vector<Launch> launches;
  std::vector<Tensor> scratch;
  /// The register mode.
  int64_t grf = 0;
  /// For a user's own kernel, the file whose lines errors point at.
  std::string file;

  /// What asks a driver or ocloc for the register mode.
  std::string buildFlags() const {
    return cat("-cl-intel-", grf, "-GRF-per-thread");
  }
};

struct LoweredModule {
  /// The LLVM module that the SPIR-V back end was given.
  std::string bitcode;
  std::string spirv;
};

struct IntelBinary {
  std::string zebin;
  BinaryInfo info;
};

struct Candidate {
  KernelSource source;
  /// Whose rules it has passed, and must keep when it runs.
  Architecture architecture;
  LoweredModule lowered;
  /// Absent without ocloc.
  std::optional<IntelBinary> binary;
  /// Covers the SPIR-V, the build flags and the grids.
  std::string hash;
};

} // namespace xetune
