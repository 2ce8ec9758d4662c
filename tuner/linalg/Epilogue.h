// Reads the elementwise ops after a product as steps of an epilogue. It works
// on the formula that they compute together, so it does not matter whether they
// are fused into one generic or spread over many ops.
#pragma once

#include "space/Math.h"
#include "tuner/linalg/View.h"

#include <deque>

namespace xetune {

/// A node in the formula for one element of the output.
struct Term {
  /// The scalar op that combines `operands`. Null for a leaf.
  mlir::Operation *op = nullptr;
  llvm::SmallVector<const Term *, 2> operands;
  std::optional<double> number;
  /// An input from outside, which the kernel can read as the bias, as D, or as
  /// either when the output has one row.
  mlir::Value tensor;
  bool isRow = false, isMatrix = false;
  /// If it is the output's shape with some axes left out, then that shape with
  /// each run of axes of one kind joined, and which of those are left out.
  Shape shape, repeated;
};

struct Step {
  /// "add" stands for bias as well.
  const char *name;
  /// What "add" adds, or "mul" multiplies by.
  std::optional<Term> addend = std::nullopt;
};

/// Whether the op computes each element of its result from one of each operand,
/// and does more than copy it.
bool computesElementwise(mlir::linalg::LinalgOp op);

class Formula {
public:
  /// `result` holds the product. For a function that follows no matmul, its
  /// input stands in for the product.
  Formula(mlir::Value result, BiasAxis bias);

  /// Takes in an elementwise op or a reshape, and gives the tensor or memref
  /// that it writes. Null for any other op.
  mlir::Value append(mlir::Operation *op);

  /// The steps from the product to what `value` holds, if there are such.
  std::optional<std::vector<Step>> stepsTo(mlir::Value value) const;

  /// The step from the product to `value`, if one elementwise kernel does that.
  /// The product may be its own addend.
  std::optional<Step> onlyStepTo(mlir::Value value) const;

  /// Whether the product is held in nothing but `type` and 32 bits. A detour
  /// through a narrower type is rounding that the program asked for.
  bool roundsOnlyTo(mlir::Type type) const;

private:
  const Term *termOf(mlir::Value scalar, mlir::linalg::LinalgOp op,
                     llvm::DenseMap<mlir::Value, const Term *> &known);
  const Term *termOf(mlir::OpOperand &operand);

  mlir::Value product;
  BiasAxis bias;
  /// The types that the product has been held in so far.
  llvm::SetVector<mlir::Type> types;
  /// The first is the product.
  std::deque<Term> terms;
  llvm::DenseMap<mlir::Value, const Term *> contents;
};

} // namespace xetune
