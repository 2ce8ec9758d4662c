// A config on its way from IR to machine code.
#pragma once

#include "space/CostModel.h"
#include "space/Problem.h"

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
  /// The register mode, and the flags that ask a driver or ocloc for it.
  int64_t grf = 256;
  std::string buildFlags;
  /// For a user's own kernel, the file whose lines errors point at.
  std::string file;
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
  LoweredModule lowered;
  /// Absent without ocloc.
  std::optional<IntelBinary> binary;
  /// Covers the SPIR-V, the build flags and the grids.
  std::string hash;
};

} // namespace xetune
