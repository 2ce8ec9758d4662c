// What a function does with the numbers that it is given. That decides which
// inputs suit it, and how far two correct versions of it may differ.
#pragma once

#include <cstdint>
#include <map>

namespace mlir {
class Operation;
} // namespace mlir

namespace xetune {

struct Arithmetic {
  /// False if floats are only moved.
  bool computesOnFloats = false;
  /// Whether it stays well conditioned on large inputs, as sums, products and
  /// roots do, and exponentials and conversions to integers do not.
  bool isAlgebraic = true;
  bool hasReduction = false;
  /// The relative error that its operations may add up to, without the rounding
  /// of each result to its output's type. Zero if there is one right result.
  double error = 0;
  /// Whether it rounds what it has computed to 16 bits, as dpas requires.
  bool roundsForDpas = false;
};

/// `narrowOutputs` is how many of the outputs are floats of under 32 bits.
Arithmetic arithmeticOf(mlir::Operation *root, int narrowOutputs);

/// The integer arguments that cannot hold any value, since they give a position
/// or a count. For each, the extent that it indexes, or 0 if that is not plain.
std::map<unsigned, int64_t> indexArguments(mlir::Operation *kernel,
                                           const Arithmetic &arithmetic);

} // namespace xetune
