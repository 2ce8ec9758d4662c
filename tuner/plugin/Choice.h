// A config as attributes on an op: what one pass leaves for the other.
#pragma once

#include "space/Kernel.h"
#include "tuner/linalg/Match.h"

namespace xetune {

constexpr llvm::StringLiteral kConfigAttribute = "xetune.config";
constexpr llvm::StringLiteral kTargetAttribute = "xetune.target";
/// The name of the compiler that the config is for, unless it is the built-in.
constexpr llvm::StringLiteral kCompilerAttribute = "xetune.compiler";

/// `target` is the name or the path that the kernel's target came from.
void attachChoice(mlir::Operation *op, const Kernel &kernel, const Point &point,
                  const std::string &target);

/// The op's config, completed like one that a user types. Throws `InputError`
/// if it is malformed or illegal.
Point attachedConfig(mlir::Operation *op, const Kernel &kernel);

// These leave out the note that prints the whole op again.
void remarkOn(mlir::Operation *op, const std::string &text);
void errorOn(mlir::Operation *op, const std::string &text);

void remarkOnRefusal(const Match &match);

} // namespace xetune
