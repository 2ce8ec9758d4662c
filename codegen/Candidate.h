// A config on its way from IR to machine code.
#pragma once

#include "space/CostModel.h"
#include "space/Level.h"
#include "space/Problem.h"
#include "space/Text.h"

namespace xetune {

/// The name of the scalar that gives a kernel one size of a memref.
inline std::string sizeArgument(const std::string &tensor, size_t dim) {
  return cat(tensor, ".size", dim);
}

/// XeGPU at any level, and how to run it.
struct KernelSource {
  std::string xegpu;
  Signature signature;
  /// The register mode.
  int64_t grf = 0;
  /// For a user's own kernel, the file whose lines errors point at.
  std::string file;
  /// The gpu.module of the launches, if the text holds anything else.
  std::string module;
  KernelLevel level = KernelLevel::Workgroup;

  std::string buildFlags() const {
    return buildFlagsFor(
        grf, std::ranges::any_of(signature.buffers(), [](const Tensor &each) {
          return each.isPool || each.byteCount().most > int64_t{UINT32_MAX};
        }));
  }
};

struct LoweredModule {
  /// The LLVM module that the SPIR-V back end was given. Empty if the compiler
  /// was not asked for it, or cannot give it.
  std::string bitcode;
  std::string spirv;
};

/// An executable, and what is known of it from compiling it.
struct Candidate : Executable {
  Candidate() = default;
  explicit Candidate(Executable made) : Executable(std::move(made)) {}
  /// The launches of `source` must have the arguments that the SPIR-V takes.
  Candidate(const KernelSource &source, LoweredModule lowered)
      : Executable{.signature = source.signature,
                   .spirv = std::move(lowered.spirv),
                   .grf = source.grf,
                   .buildFlags = source.buildFlags()},
        xegpu(source.xegpu), bitcode(std::move(lowered.bitcode)),
        isCustom(!source.file.empty()), level(source.level) {}

  /// Either may be empty, as for a bundle's kernel.
  std::string xegpu, bitcode;
  /// Whether a user has written it.
  bool isCustom = false;
  /// At which the compiler was given it.
  KernelLevel level = KernelLevel::Workgroup;
  /// Whose rules it has passed, and must keep when it runs.
  Architecture architecture;
  /// Absent without ocloc.
  std::optional<BinaryInfo> binary;
  /// Whether a GPU is given `native` to load, and the SPIR-V only if it refuses
  /// that.
  bool loadsBinary = false;
  /// Covers the SPIR-V, the build flags and the launches.
  std::string hash;
};

} // namespace xetune
