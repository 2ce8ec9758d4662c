// xetune's MLIR passes, for a compiler that links them instead of loading the
// plugin. Both run on a builtin.module.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace mlir {
class Pass;
} // namespace mlir

namespace xetune {

struct ApplyOptions {
  /// Earlier databases come first. One that does not exist is empty.
  std::vector<std::string> databases = {"xetune.db"};
  /// A built-in target, or the path of a target file.
  std::string target = "b580";
  /// "gpu" for the target itself, or "cpu" for times taken on this CPU.
  std::string device = "gpu";
  /// The cache mode whose results are preferred: "cold" or "warm".
  std::string cache = "cold";
  /// Makes it an error if a problem was not tuned.
  bool strict = false;
  /// The name of the compiler whose results count.
  std::string compiler = "builtin";
  /// The range of each `?`, as in "1..8192". By default, the one that was
  /// tuned.
  std::string dynamic = {};
};

struct LowerOptions {
  /// For ops that `xetune-apply` has not given a target.
  std::string target = "b580";
  /// Copies operands to device memory and back around each kernel. Turn it off
  /// only if the GPU can reach every buffer, which memory from `malloc` is not.
  bool copy = true;
  /// What compiles the kernels, as `--compiler` takes it.
  std::string compiler = "builtin";
  /// Makes it an error to leave an op on the host.
  bool strict = false;
};

/// `xetune-apply`: gives each op its best known config, as `xetune.config`.
std::unique_ptr<mlir::Pass> createApplyPass(const ApplyOptions &options = {});

/// `xetune-lower`: replaces each op that has a config by GPU kernel launches.
std::unique_ptr<mlir::Pass> createLowerPass(const LowerOptions &options = {});

/// Makes both passes available to textual pipelines.
void registerPasses();

} // namespace xetune
