// Sums of products with their error bounds, and the epilogue that follows them.
#pragma once

#include "measure/reference/Reference.h"
#include "space/matmul/Matmul.h"

#include <Eigen/Core>

namespace xetune::products {

using Matrix =
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

struct Result {
  Matrix values, errors;
};

struct Operands {
  Matrix a, b;
  /// How far a kernel's B may lie from this one. Empty if it is the same.
  Matrix errorsOfB;
};

/// `operands` gives A and B for a part of K, by its start and its depth.
Result multiply(const Matmul &mm, Buffer::Fill fill,
                const std::function<Operands(int64_t, int64_t)> &operands);

/// Applies A's scales, `accumulate` and the epilogue. `read` gives the result's
/// part of a tensor, by its name.
void applyEpilogue(const Matmul &mm, Buffer::Fill fill, Result &result,
                   const std::function<Matrix(const std::string &)> &read);

} // namespace xetune::products
