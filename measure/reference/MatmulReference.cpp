#include "measure/reference/MatmulInputs.h"
#include "measure/reference/Products.h"
#include "space/Error.h"

#include <tbb/blocked_range3d.h>
#include <tbb/parallel_for.h>

namespace xetune {
namespace {

using products::Matrix;

struct Window {
  int64_t batch, top, left, rows, columns;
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

/// The lower bits of an element hold the earlier code.
static double codeAt(const Weights &weights, double element, int64_t k) {
  // As the OCP Microscaling specification defines them.
  constexpr std::array kMagnitudes = {0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0};
  if (weights.packing() == 1)
    return element;
  int64_t code = int64_t(element) >> k % weights.packing() * 4 & 15;
  if (weights.format == Weights::Mxfp4)
    return code < 8 ? kMagnitudes[code] : -kMagnitudes[code - 8];
  return double(code < 8 || weights.hasZeros ? code : code - 16);
}

static void dequantize(const Matmul &mm, const Weights &weights,
                       const ReferenceRequest &request, const Window &w,
                       products::Operands &operands) {
  // The rows of a tensor that has one for each `run` of B's.
  auto rowsOf = [&](const char *name, int64_t run, bool transposed) {
    return readWindow(named(request.buffers, name),
                      {.batch = w.batch,
                       .top = w.top / run,
                       .left = w.left,
                       .rows = (w.top + w.rows - 1) / run - w.top / run + 1,
                       .columns = w.columns},
                      transposed);
  };
  int64_t packing = weights.packing();
  int64_t size = weights.groupSize ? weights.groupSize : mm.k;
  Matrix elements = rowsOf("B", packing, mm.transposeB);
  Matrix scales = rowsOf("scale", size, false);
  Matrix zeros = weights.hasZeros ? rowsOf("zeros", size, false)
                                  : Matrix::Zero(scales.rows(), w.columns);
  if (weights.format == Weights::Mxfp4)
    scales = scales.unaryExpr([](double byte) {
      return byte == 255 ? NAN : std::ldexp(1, int(byte) - 127);
    });
  operands.b =
      Matrix::NullaryExpr(w.rows, w.columns, [&](int64_t row, int64_t column) {
        int64_t k = w.top + row;
        int64_t group = k / size - w.top / size;
        return (codeAt(weights, elements(k / packing - w.top / packing, column),
                       k) -
                zeros(group, column)) *
               scales(group, column);
      });
  // A weight may be rounded to A's type, perhaps to a subnormal. A zero, or the
  // sum of int4 codes, may be rounded in f32 along with a bias of some
  // hundreds.
  bool isRounded = !isInteger(mm.dtype) && !weights.hasOneScale() &&
                   weights.format != Weights::Mxfp4;
  bool isBiased = weights.hasZeros ||
                  (!isInteger(mm.dtype) && weights.format == Weights::Int4);
  if (request.fill != Buffer::Fill::Random || (!isRounded && !isBiased))
    return;
  operands.errorsOfB =
      Matrix::NullaryExpr(w.rows, w.columns, [&](int64_t row, int64_t column) {
        double weight = std::max(std::abs(operands.b(row, column)),
                                 std::ldexp(1, leastExponentOf(mm.dtype)));
        double scale = scales((w.top + row) / size - w.top / size, column);
        return (isRounded ? std::ldexp(weight, -precisionOf(mm.dtype)) : 0) +
               (isBiased ? 0x1p-13 * std::abs(scale) : 0);
      });
}

/// The window's rows all belong to `group`.
static products::Result resultIn(const Matmul &mm,
                                 const ReferenceRequest &request,
                                 const Window &w, int64_t group) {
  products::Result result =
      products::multiply(mm, request.fill, [&](int64_t k, int64_t depth) {
        Window ofA{.batch = w.batch,
                   .top = w.top,
                   .left = k,
                   .rows = w.rows,
                   .columns = depth};
        Window ofB{.batch = w.batch + group,
                   .top = k,
                   .left = w.left,
                   .rows = depth,
                   .columns = w.columns};
        products::Operands operands{
            .a = readWindow(request.buffers[0], ofA, mm.transposeA)};
        if (mm.weights)
          dequantize(mm, *mm.weights, request, ofB, operands);
        else
          operands.b = readWindow(request.buffers[1], ofB, mm.transposeB);
        return operands;
      });
  products::applyEpilogue(
      mm, request.fill, result, [&](const std::string &name) -> Matrix {
        const Buffer &buffer = named(request.buffers, name);
        if (name == "a_scale")
          return readWindow(buffer,
                            {.left = w.top, .rows = 1, .columns = w.rows})
              .transpose()
              .replicate(1, w.columns);
        if (name != "bias")
          return readWindow(buffer, w);
        return readWindow(buffer, {.top = group,
                                   .left = w.left,
                                   .rows = 1,
                                   .columns = w.columns})
            .replicate(w.rows, 1);
      });
  return result;
}

/// Where each group's rows start, and where the last one's end.
static Shape offsetsOf(const Matmul &mm, const Buffers &buffers) {
  if (!mm.groups)
    return {0, mm.m};
  std::vector<double> offsets(mm.groups + 1);
  named(buffers, "offsets").read(0, offsets);
  if (!std::ranges::is_sorted(offsets) || offsets.front() != 0 ||
      offsets.back() > double(mm.m))
    throw InputError(
        "offsets must start at 0, never fall, and end at m or before");
  return {offsets.begin(), offsets.end()};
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
                    std::vector<double>(product(extent), kUnspecified)};
  Shape offsets = offsetsOf(mm, request.buffers);
  Eigen::Map<Matrix> values(expected.values.data(), extent[0] * extent[1],
                            extent[2]);
  Eigen::Map<Matrix> errors(expected.tolerances.data(), values.rows(),
                            values.cols());
  tbb::parallel_for(
      tbb::blocked_range3d<int64_t>(0, extent[0], 1, 0, extent[1], kGrain, 0,
                                    extent[2], kGrain),
      [&](const tbb::blocked_range3d<int64_t> &part) {
        int64_t batch = part.pages().begin();
        int64_t left = part.cols().begin();
        for (int64_t group = 0; group + 1 < std::ssize(offsets); ++group) {
          int64_t top =
              std::max(part.rows().begin(), offsets[group] - origin[1]);
          Window w{.batch = origin[0] + batch,
                   .top = origin[1] + top,
                   .left = origin[2] + left,
                   .rows = std::min(part.rows().end(),
                                    offsets[group + 1] - origin[1]) -
                           top,
                   .columns = int64_t(part.cols().size())};
          if (w.rows <= 0)
            continue;
          products::Result result = resultIn(mm, request, w, group);
          top += batch * extent[1];
          values.block(top, left, w.rows, w.columns) = result.values;
          errors.block(top, left, w.rows, w.columns) = result.errors;
        }
      },
      tbb::simple_partitioner());
  return expected;
}

} // namespace xetune
