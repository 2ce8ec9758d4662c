// Small faults, put into a kernel's LLVM module or its machine code.
#pragma once

#include <array>
#include <optional>
#include <random>
#include <string>

namespace xetune {

enum class Mutation { Index, Shift, Mask, DroppedTerm, NarrowerType };
constexpr std::array kMutationNames = {"index", "shift", "mask", "dropped term",
                                       "narrower type"};

struct Mutant {
  std::string code;
  /// The instruction that was changed, and how.
  std::string description;
};

/// Mutates one instruction, drawn from all to which `kind` applies, if any.
std::optional<Mutant> mutate(const std::string &bitcode, Mutation kind,
                             std::mt19937_64 &random);

/// Flips one bit of one of a zebin's kernels.
std::optional<Mutant> flipBit(std::string zebin, std::mt19937_64 &random);

/// Whether any instruction computes on floats.
bool hasFloatArithmetic(const std::string &bitcode);

} // namespace xetune
