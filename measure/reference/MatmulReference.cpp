#include "measure/reference/Activations.h"
#include "measure/reference/MatmulInputs.h"
#include "measure/reference/Reference.h"
#include "space/matmul/Matmul.h"

#include <Eigen/Core>
#include <tbb/blocked_range3d.h>
#include <tbb/parallel_for.h>

namespace xetune {
namespace {

using Matrix =
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Twice the unit roundoff of f32, since dpas may truncate where IEEE rounds.
constexpr double kEpsilon = 0x1p-23;

struct Window {
  int64_t batch, top, left, rows, columns;
};

struct Result {
  Matrix values, errors;
};

} // namespace

static Matrix readWindow(const Buffer &buffer, Window w,
                         bool transposed = false) {
  if (transposed)
    return readWindow(buffer, {.batch = w.batch,
                               .top = w.left,
                               .left = w.top,
                               .rows = w.columns,
                               .columns = w.rows})
        .transpose();
  const Shape &shape = buffer.tensor().shape;
  int64_t height = shape.size() > 1 ? shape[shape.size() - 2] : 1;
  Matrix values(w.rows, w.columns);
  for (int64_t row = 0; row < w.rows; ++row)
    buffer.read((w.batch * height + w.top + row) * shape.back() + w.left,
                {&values(row, 0), size_t(w.columns)});
  return values;
}

/// A window of an MXFP4 B, as the OCP Microscaling specification defines it.
/// The lower half of a byte holds the earlier code.
static Matrix dequantize(const Buffers &buffers, const Window &w) {
  constexpr std::array kMagnitudes = {0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0};
  Matrix values(w.rows, w.columns);
  for (int64_t row = 0; row < w.rows; ++row) {
    int64_t k = w.top + row;
    Matrix bytes = readWindow(buffers[1], {.batch = 0,
                                           .top = k / 2,
                                           .left = w.left,
                                           .rows = 1,
                                           .columns = w.columns});
    Matrix scales = readWindow(buffers[2], {.batch = 0,
                                            .top = k / kScaleBlock,
                                            .left = w.left,
                                            .rows = 1,
                                            .columns = w.columns});
    values.row(row) = bytes.binaryExpr(scales, [&](double byte, double scale) {
      int code = int(byte) >> k % 2 * 4 & 15;
      double magnitude =
          scale == 255 ? NAN
                       : std::ldexp(kMagnitudes[code % 8], int(scale) - 127);
      return code < 8 ? magnitude : -magnitude;
    });
  }
  return values;
}

/// A sum of K products, in any order, is off by at most this times the sum of
/// their magnitudes.
static double sumError(const Matmul &mm, const ReferenceRequest &request) {
  return hasExactSums(mm, request.fill) ? 0 : double(mm.k + 1) * kEpsilon;
}

/// Cauchy-Schwarz bounds the sum of the products' magnitudes by the two norms.
static Result products(const Matmul &mm, const ReferenceRequest &request,
                       const Window &w) {
  constexpr int64_t kChunk = 512;
  Matrix sums = Matrix::Zero(w.rows, w.columns);
  Eigen::VectorXd normsOfA = Eigen::VectorXd::Zero(w.rows);
  Eigen::RowVectorXd normsOfB = Eigen::RowVectorXd::Zero(w.columns);
  for (int64_t k = 0; k < mm.k; k += kChunk) {
    int64_t depth = std::min(kChunk, mm.k - k);
    Matrix a = readWindow(request.buffers[0],
                          {.batch = w.batch,
                           .top = w.top,
                           .left = k,
                           .rows = w.rows,
                           .columns = depth},
                          mm.transposeA);
    Window ofB{.batch = w.batch,
               .top = k,
               .left = w.left,
               .rows = depth,
               .columns = w.columns};
    Matrix b = mm.isQuantized()
                   ? dequantize(request.buffers, ofB)
                   : readWindow(request.buffers[1], ofB, mm.transposeB);
    sums.noalias() += a * b;
    normsOfA += a.rowwise().squaredNorm();
    normsOfB += b.colwise().squaredNorm();
  }
  if (isInteger(mm.dtype)) {
    sums =
        sums.unaryExpr([](double x) { return roundTo(ElementType::I32, x); });
    return {sums, sums.cwiseAbs() * (isInteger(mm.out) ? 0 : kEpsilon)};
  }
  double scale = sumError(mm, request);
  return {sums, scale * normsOfA.cwiseSqrt() * normsOfB.cwiseSqrt()};
}

static void applyEpilogue(const Matmul &mm, const ReferenceRequest &request,
                          const Window &w, Result &r) {
  auto named = [&](std::string_view name) -> const Buffer & {
    return *std::ranges::find(request.buffers, name,
                              [](const Buffer &b) { return b.tensor().name; });
  };
  auto add = [&](const Matrix &other) {
    r.values += other;
    if (isInteger(mm.out))
      r.values =
          r.values.unaryExpr([&](double x) { return roundTo(mm.out, x); });
    else
      r.errors = r.errors.binaryExpr(r.values, [](double error, double sum) {
        bool isExact = error == 0 && roundTo(ElementType::F32, sum) == sum;
        return isExact ? 0 : error + (std::abs(sum) + error) * kEpsilon;
      });
  };
  // Neither function is steeper than 1.13.
  auto activate = [&](double (*function)(double), double (*error)(double)) {
    r.errors = 1.13 * r.errors + r.values.unaryExpr(error);
    r.values = r.values.unaryExpr(function);
  };
  if (mm.accumulate) {
    // A kernel may start its sum from C.
    Matrix before = readWindow(named("C"), w);
    r.errors += sumError(mm, request) * before.cwiseAbs();
    add(before);
  }
  for (Epilogue step : mm.epilogue) {
    if (step == Epilogue::Bias)
      add(readWindow(named("bias"), {.batch = 0,
                                     .top = 0,
                                     .left = w.left,
                                     .rows = 1,
                                     .columns = w.columns})
              .replicate(w.rows, 1));
    else if (step == Epilogue::Add)
      add(readWindow(named("D"), w));
    else if (step == Epilogue::Relu)
      r.values = r.values.unaryExpr(&relu);
    else if (step == Epilogue::Gelu)
      activate(gelu, geluError);
    else
      activate(silu, siluError);
  }
}

ExpectedOutputs matmulReference(const ReferenceRequest &request) {
  constexpr int64_t kGrain = 256;
  Matmul mm(request.problem);
  Shape origin = request.origin;
  Shape extent = request.extent;
  if (!mm.isBatched()) {
    origin.insert(origin.begin(), 0);
    extent.insert(extent.begin(), 1);
  }
  Expected expected{std::vector<double>(product(extent)),
                    std::vector<double>(product(extent))};
  Eigen::Map<Matrix> values(expected.values.data(), extent[0] * extent[1],
                            extent[2]);
  Eigen::Map<Matrix> errors(expected.tolerances.data(), values.rows(),
                            values.cols());
  tbb::parallel_for(
      tbb::blocked_range3d<int64_t>(0, extent[0], 1, 0, extent[1], kGrain, 0,
                                    extent[2], kGrain),
      [&](const tbb::blocked_range3d<int64_t> &part) {
        int64_t batch = part.pages().begin();
        int64_t top = part.rows().begin();
        int64_t left = part.cols().begin();
        Window w{.batch = origin[0] + batch,
                 .top = origin[1] + top,
                 .left = origin[2] + left,
                 .rows = int64_t(part.rows().size()),
                 .columns = int64_t(part.cols().size())};
        Result result = products(mm, request, w);
        applyEpilogue(mm, request, w, result);
        top += batch * extent[1];
        values.block(top, left, w.rows, w.columns) = result.values;
        errors.block(top, left, w.rows, w.columns) = result.errors;
      },
      tbb::simple_partitioner());
  return expected;
}

ExpectedOutputs scaledMatmulReference(const ReferenceRequest &request) {
  return matmulReference(request);
}

static const RegisterInputs kInputs("matmul", drawMatmulInputs);
static const RegisterInputs kScaledInputs("scaled_matmul", drawMatmulInputs);

} // namespace xetune
