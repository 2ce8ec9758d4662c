// A config as attributes on an op: what one pass leaves for the other.
#pragma once

#include "space/Kernel.h"
#include "tuner/linalg/Match.h"

namespace xetune {

constexpr llvm::StringLiteral kConfigAttribute = "xetune.config";
constexpr llvm::StringLiteral kTargetAttribute = "xetune.target";
/// The name of the compiler that the config is for. Without it, any may lower
/// it.
constexpr llvm::StringLiteral kCompilerAttribute = "xetune.compiler";

/// For an op with dynamic sizes: the ranges, and a config for each interval.
constexpr llvm::StringLiteral kRangesAttribute = "xetune.ranges";
constexpr llvm::StringLiteral kDispatchAttribute = "xetune.dispatch";

bool hasChoice(mlir::Operation *op);

/// A table of one entry, whose ends mean nothing, stands for the config of a
/// problem without ranges. `target` is the name or the path that the kernel's
/// target came from.
void attachChoice(mlir::Operation *op, const Kernel &kernel,
                  const DispatchTable &table, const std::string &target);

/// Says that the op's config is for this compiler alone.
void attachCompiler(mlir::Operation *op, const std::string &name);
/// Throws `InputError` if the op's config is for another compiler.
void checkCompiler(mlir::Operation *op, const std::string &name);

// These throw `InputError` for an attribute that is malformed or illegal.
/// The match's problem, with the ranges that its op has.
Problem attachedProblem(const Match &match);
/// The op's configs, each completed like one that a user types.
DispatchTable attachedTable(mlir::Operation *op, const Kernel &kernel);

// These leave out the note that prints the whole op again.
void remarkOn(mlir::Operation *op, const std::string &text);
void errorOn(mlir::Operation *op, const std::string &text);

void remarkOnRefusal(const Match &match);

} // namespace xetune
