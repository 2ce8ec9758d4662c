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

/// `operands` gives A and B for a part of K, by its start and its depth.
Result multiply(
    const Matmul &mm, Buffer::Fill fill,
    const std::function<std::pair<Matrix, Matrix>(int64_t, int64_t)> &operands);

/// Applies `accumulate` and the epilogue. `read` gives the result's part of a
/// tensor, by its name.
void applyEpilogue(const Matmul &mm, Buffer::Fill fill, Result &result,
                   const std::function<Matrix(const std::string &)> &read);

} // namespace xetune::products
