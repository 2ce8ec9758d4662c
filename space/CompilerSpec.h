// Which compiler lowers the kernels. docs/compilers.md describes each kind.
#pragma once

#include <string>
#include <vector>

namespace xetune {

constexpr const char *kBuiltInCompiler = "builtin";

/// What a compiler takes, and what it can lower. Shared code asks this, and
/// never which compiler it has. The defaults are the built-in compiler's.
struct CompilerCapabilities {
  /// Whether it distributes a kernel at workgroup level itself, wherever it
  /// can. xetune brings its other kernels to lane level.
  bool takesWorkgroupLevel = false;
  /// Whether it may answer with a kernel other than the one it was given, and
  /// so need not know every problem.
  bool writesKernels = false;
  /// Whether a user's kernel is held to its dialects and its rules for layouts,
  /// in place of MLIR 22's.
  bool judgesKernels = false;
  /// Whether it prints a user's file for xetune to read, in any syntax that it
  /// knows, and applies schedules.
  bool readsFiles = false;
  /// Whether a memref's shape can be left to the launch.
  bool passesShapes = false;
  /// Whether the tools' versions decide its output. A user's program may depend
  /// on any file.
  bool isReproducible = true;

  bool operator==(const CompilerCapabilities &) const = default;
};

struct CompilerSpec {
  /// The key of its `CompilerKind`. Empty if it is only a name, which is enough
  /// to look results up.
  std::string kind = kBuiltInCompiler;
  /// Winners and histories belong to this.
  std::string name = kBuiltInCompiler;
  CompilerCapabilities can;
  /// The program and its first arguments, and the folder in which it must run,
  /// if there is one.
  std::vector<std::string> command;
  std::string folder;
  /// In place of the program's default passes.
  std::string pipeline;

  /// Filled in by `prepareCompiler`, for a user's program.
  std::string version;
  /// What a user's program compiles is cached for one run only, under this.
  std::string runId;
  /// The seconds allowed for the program. Zero if its caller keeps the time.
  double timeout = 0;

  bool isOnlyName() const { return kind.empty(); }
  bool operator==(const CompilerSpec &) const = default;
};

/// Nothing is known of another compiler, so any config may be legal for it.
inline CompilerSpec compilerNamed(const std::string &name) {
  if (name == kBuiltInCompiler)
    return {};
  return {.kind = "",
          .name = name,
          .can = {.writesKernels = true,
                  .judgesKernels = true,
                  .isReproducible = false}};
}

} // namespace xetune
