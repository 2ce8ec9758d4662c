// A config on its way from IR to machine code.
#pragma once

#include "codegen/Level.h"
#include "space/CostModel.h"
#include "space/Problem.h"
#include "space/Text.h"

#include <algorithm>
#include <array>
#include <optional>

namespace xetune {

using Dim3 = std::array<int64_t, 3>;

struct Launch {
  std::string kernel;
  /// In workgroups, and in lanes.
  Dim3 grid, block;
  /// Names of tensors, scratch buffers and scalars.
  Strings arguments;
  /// The grid as expressions of the integer scalars, if it depends on any.
  /// `grid` is then their value for `KernelSource::scalars`.
  Strings gridExpressions;
  /// By position, the shape of each argument that the kernel takes as a memref.
  /// A compiler may pass one as several arguments; see `adoptConvention`.
  std::map<size_t, Extents> memrefs;

  void setGrid(const std::array<Extent, 3> &extents) {
    gridExpressions.clear();
    for (size_t axis = 0; axis < grid.size(); ++axis) {
      grid[axis] = extents[axis].value;
      if (!std::ranges::all_of(extents, &Extent::isFixed))
        gridExpressions.push_back(extents[axis].text());
    }
  }
};

/// The name of the scalar that gives a kernel one size of a memref.
inline std::string sizeArgument(const std::string &tensor, size_t dim) {
  return cat(tensor, ".size", dim);
}

/// XeGPU at any level, and how to run it. The launches run in order and are
/// timed as one.
struct KernelSource {
  std::string xegpu;
  std::vector<Launch> launches;
  std::vector<Tensor> scratch;
  std::vector<Scalar> scalars;
  /// The register mode.
  int64_t grf = 0;
  /// Whether 32 bits do not reach all of a tensor.
  bool hasLargeTensor = false;
  /// For a user's own kernel, the file whose lines errors point at.
  std::string file;
  /// The gpu.module of the launches, if the text holds anything else.
  std::string module;
  KernelLevel level = KernelLevel::Workgroup;
  /// Whether upstream's pipeline would refuse or miscompile it. Another
  /// compiler then gets it as `Lowering::toLanes` leaves it.
  bool needsOwnPasses = false;

  /// Null if the argument is a tensor.
  const Scalar *findScalar(const std::string &name) const {
    auto found = std::ranges::find(scalars, name, &Scalar::name);
    return found == scalars.end() ? nullptr : &*found;
  }
  /// What a driver or ocloc builds it with. The SPIR-V has the register mode
  /// too, but Intel's compiler unrolls loops further if it is also given the
  /// flag.
  std::string buildFlags() const {
    return cat("-cl-intel-", grf, "-GRF-per-thread",
               hasLargeTensor ? " -cl-intel-greater-than-4GB-buffer-required"
                              : "");
  }
};

struct LoweredModule {
  /// The LLVM module that the SPIR-V back end was given. Empty if the compiler
  /// was not asked for it, or cannot give it.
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
  /// Whether a GPU is given `binary` to load, and the SPIR-V only if it refuses
  /// that.
  bool loadsBinary = false;
  /// Covers the SPIR-V, the build flags and the launches.
  std::string hash;
};

} // namespace xetune
