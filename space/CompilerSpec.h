// Which compiler lowers the kernels. docs/compilers.md describes each kind.
#pragma once

#include <string>
#include <vector>

namespace xetune {

constexpr const char *kBuiltInCompiler = "builtin";

struct CompilerSpec {
  /// `NameOnly` is enough to look results up, and cannot compile.
  enum Kind { BuiltIn, MlirOpt, Command, NameOnly };
  Kind kind = BuiltIn;
  /// Winners and histories belong to this.
  std::string name = kBuiltInCompiler;
  /// The program and its first arguments, and the folder in which a `Command`
  /// runs.
  std::vector<std::string> command;
  std::string folder;
  /// For `MlirOpt`, in place of upstream's default.
  std::string pipeline;

  /// Filled in by `identify`.
  std::string version;
  /// A program may depend on any file, so what it compiles is cached for one
  /// run only, under this.
  std::string runId;
  /// The seconds allowed for the program. Zero if its caller keeps the time.
  double timeout = 0;

  bool isBuiltIn() const { return kind == BuiltIn; }
  bool operator==(const CompilerSpec &) const = default;
};

inline CompilerSpec compilerNamed(const std::string &name) {
  if (name == kBuiltInCompiler)
    return {};
  return {.kind = CompilerSpec::NameOnly, .name = name};
}

} // namespace xetune
