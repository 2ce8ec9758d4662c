#include "measure/reference/Products.h"

#include "measure/reference/Activations.h"
#include "measure/reference/MatmulInputs.h"

namespace xetune::products {

/// Twice the unit roundoff of f32, since dpas may truncate where IEEE rounds.
constexpr double kEpsilon = 0x1p-23;

/// A sum of K products, in any order, is off by at most this times the sum of
/// their magnitudes.
static double sumError(const Matmul &mm, Buffer::Fill fill) {
  return hasExactSums(mm, fill) ? 0 : double(mm.k + 1) * kEpsilon;
}

/// What an error grows to when its value is rounded to f32.
static double afterRounding(double error, double value) {
  bool isExact = error == 0 && roundTo(ElementType::F32, value) == value;
  return isExact ? 0 : error + (std::abs(value) + error) * kEpsilon + FLT_MIN;
}

/// Cauchy-Schwarz bounds the sum of the products' magnitudes by the two norms.
Result multiply(const Matmul &mm, Buffer::Fill fill,
                const std::function<Operands(int64_t, int64_t)> &operands) {
  constexpr int64_t kChunk = 512;
  Matrix errors;
  Matrix sums;
  Eigen::VectorXd normsOfA;
  Eigen::RowVectorXd normsOfB;
  for (int64_t k = 0; k < mm.k; k += kChunk) {
    auto [a, b, errorsOfB] = operands(k, std::min(kChunk, mm.k - k));
    if (k == 0) {
      errors = sums.setZero(a.rows(), b.cols());
      normsOfA.setZero(a.rows());
      normsOfB.setZero(b.cols());
    }
    sums.noalias() += a * b;
    if (errorsOfB.size() > 0)
      errors.noalias() += a.cwiseAbs() * errorsOfB;
    normsOfA += a.rowwise().squaredNorm();
    normsOfB += b.colwise().squaredNorm();
  }
  if (isInteger(mm.accumulator())) {
    sums =
        sums.unaryExpr([](double x) { return roundTo(ElementType::I32, x); });
    return {sums, sums.unaryExpr([&](double sum) {
              return isInteger(mm.out) ? 0 : afterRounding(0, sum);
            })};
  }
  return {sums, errors + sumError(mm, fill) * normsOfA.cwiseSqrt() *
                             normsOfB.cwiseSqrt()};
}

void applyEpilogue(const Matmul &mm, Buffer::Fill fill, Result &r,
                   const std::function<Matrix(const std::string &)> &read) {
  auto round = [&] {
    r.errors = r.errors.binaryExpr(r.values, &afterRounding);
    r.values = r.values.unaryExpr(
        [](double x) { return std::abs(x) > FLT_MAX ? x * HUGE_VAL : x; });
  };
  auto add = [&](const Matrix &other) {
    r.values += other;
    if (isInteger(mm.out))
      r.values =
          r.values.unaryExpr([&](double x) { return roundTo(mm.out, x); });
    else
      round();
  };
  auto multiplyBy = [&](const Matrix &other) {
    r.values.array() *= other.array();
    r.errors.array() *= other.array().abs();
    round();
  };
  // None of the functions is steeper than 1.13.
  auto activate = [&](double (*function)(double), double (*error)(double)) {
    r.errors = 1.13 * r.errors + r.values.unaryExpr(error);
    r.values = r.values.unaryExpr(function);
  };
  if (mm.hasRowScales())
    multiplyBy(read("a_scale"));
  if (mm.accumulate) {
    // A kernel may start its sum from C.
    Matrix before = read("C");
    r.errors += sumError(mm, fill) * before.cwiseAbs();
    add(before);
  }
  for (Epilogue step : mm.epilogue) {
    switch (step) {
    case Epilogue::Bias:
    case Epilogue::Add:
      add(read(operandOf(step)));
      break;
    case Epilogue::Mul:
      multiplyBy(read(operandOf(step)));
      break;
    case Epilogue::Relu:
      r.values = r.values.unaryExpr(&relu);
      break;
    case Epilogue::Gelu:
      activate(gelu, geluError);
      break;
    case Epilogue::GeluTanh:
      activate(geluTanh, siluError);
      break;
    case Epilogue::Silu:
      activate(silu, siluError);
    }
  }
}

} // namespace xetune::products
