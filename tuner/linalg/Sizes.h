// Sizes that a type leaves open. The matchers take each `?` for one large
// prime, so that strides and products of sizes still tell dimensions apart.
#pragma once

#include "tuner/linalg/Match.h"

namespace xetune {

/// With more `?` in one type, the product of its sizes could overflow.
constexpr size_t kMostOpenSizes = 2;

/// With that prime in the place of each `?`.
Shape dimsOf(mlir::Value value);
llvm::SmallVector<int64_t> loopsOf(mlir::linalg::LinalgOp op);

/// The match's problem, canonical. Each size with a `?` in it is a range, from
/// the product of its other factors to twice that; see `spanning`.
Problem checkedProblem(const Match &match);

/// One dimension of a tensor or a memref. It looks through the ops that made a
/// tensor, so that it does not keep them alive.
mlir::Value dimOf(mlir::ImplicitLocOpBuilder &b, mlir::Value value,
                  int64_t dim);
/// One for each `?`.
llvm::SmallVector<mlir::Value> dynamicSizesOf(mlir::ImplicitLocOpBuilder &b,
                                              mlir::Value value);

/// By name, the value of each range of the match's problem, as an index.
std::map<std::string, mlir::Value>
runTimeSizesOf(mlir::ImplicitLocOpBuilder &b, const Match &match,
               const std::vector<Tensor> &tensors);

} // namespace xetune
