// Follows one element of a tensor back through the ops that made it, whatever
// transposes, broadcasts, reshapes and casts lie between them. The matchers of
// kernels that stand for many ops read their formulas this way.
#pragma once

#include "tuner/linalg/Matchers.h"

namespace xetune::trace {

struct Run {
  int64_t extent, stride;
  bool operator==(const Run &) const = default;
};
/// How one index of a kernel moves in a tensor: its digits, the lowest first.
using Axis = llvm::SmallVector<Run, 2>;
using Axes = llvm::SmallVector<Axis, 4>;

/// Drops runs of one, and joins those that continue each other.
Axes normalized(Axes axes);

struct Reading {
  mlir::Value tensor;
  Axes axes;
};

/// An axis for each of a tensor's last `count` dimensions, after one for all
/// that come before. Absent for anything but a dense tensor of such a rank.
std::optional<Reading> wholeOf(mlir::Value tensor, size_t count);

/// Turns a reading of one operand of a linalg op into one of another. The loops
/// that do not move in the first become a new, last axis, if `addsAxis`.
std::optional<Reading> across(const Reading &reading, mlir::OpOperand &from,
                              mlir::OpOperand &to, bool addsAxis = false);

/// An element. Casts between `type` and f32 are passed over, since a kernel
/// computes in f32 and rounds once.
class Element {
public:
  Element(const Reading &reading, mlir::Type type) : type(type) {
    follow(reading);
  }

  /// The tensors that hold it, the earliest last.
  llvm::SmallVector<Reading> holders;
  std::optional<double> number;
  /// The scalar op that computes it, if it is no mere copy.
  mlir::Operation *op = nullptr;

  template <typename... Ops>
  bool is() const {
    return llvm::isa_and_nonnull<Ops...>(op);
  }
  Element operand(unsigned index) const;
  /// Both orders of the operands, if it is an `Op`.
  template <typename Op>
  std::vector<std::pair<Element, Element>> commuted() const {
    if (!is<Op>())
      return {};
    return {{operand(0), operand(1)}, {operand(1), operand(0)}};
  }
  /// What it is a constant multiple of. `factor` is multiplied by the constant.
  Element unscaled(double &factor) const;
  /// The earliest tensor of `type` that holds it in just this way, or null.
  mlir::Value tensorWith(const Axes &axes) const;

  /// If it is a sum that starts from zero, the term, with a new last axis.
  std::optional<Element> summand() const;

private:
  Element(mlir::Value scalar, mlir::linalg::LinalgOp owner, Reading result,
          mlir::Type type, bool isReduced);
  void follow(Reading reading);
  /// Gives the tensor that the scalar is a copy of, or else describes it.
  std::optional<Reading> enter(mlir::Value scalar);

  mlir::Type type;
  /// The linalg op around `op`, and the reading of its result.
  mlir::linalg::LinalgOp owner;
  Reading result;
  bool isReduced = false;
};

/// The reading, and those of the tensors that its one user after another makes
/// of it by casts, transposes and reshapes.
llvm::SmallVector<Reading> copiesOf(const Reading &reading, mlir::Type type);
/// The one use of a tensor, apart from questions about its size. Or null.
mlir::OpOperand *onlyUse(mlir::Value tensor);

/// Adds to a match's ops those between its inputs and its result that nothing
/// else uses. The others stay, and the kernel computes their part again.
void absorbProducers(Match &match, const Claimed &claimed);

/// With its producers and its canonical problem. Absent if the family has no
/// such problem, so that the ops may still become kernels one by one.
std::optional<Match> completed(Match match, const Claimed &claimed);

} // namespace xetune::trace
