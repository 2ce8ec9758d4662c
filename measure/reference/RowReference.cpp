// Softmax, the norms and quantize by their definitions.
#include "measure/reference/Inputs.h"
#include "measure/reference/Reference.h"
#include "space/reduction/RowReduction.h"

#include <Eigen/Core>
#include <tbb/parallel_for.h>

namespace xetune {
namespace {

using Row = Eigen::ArrayXd;

struct Result {
  Row values, errors;
};

constexpr double kEpsilon = 0x1p-23;
/// The GPU may flush what is smaller.
constexpr double kLeastNormal = 0x1p-126;

} // namespace

static Row readRow(const Buffer &buffer, int64_t row) {
  Row values(buffer.tensor().shape.back());
  buffer.read(row * values.size(), {values.data(), size_t(values.size())});
  return values;
}

/// The relative error of a sum over a row, of which a lane adds a sixteenth,
/// and of the few operations around it.
static double sumError(const Row &x) {
  return (32 + double(x.size()) / kLanes) * kEpsilon;
}

static Result softmax(const Row &x) {
  Row below = x - x.maxCoeff<Eigen::PropagateNaN>();
  // Eigen's own exponential does not reach zero.
  Row y = below.unaryExpr([](double value) { return std::exp(value); });
  y /= y.sum();
  // The exponential turns its argument's rounding into a relative error.
  return {y, y * (sumError(x) + 2 * kEpsilon * below.abs().min(1000)) +
                 kLeastNormal};
}

static Result layernorm(const Row &x, const Row &gamma, const Row &beta,
                        double epsilon) {
  Row centred = x - x.mean();
  double inverse = 1 / std::sqrt(centred.square().mean() + epsilon);
  Row normal = centred * inverse;
  // The mean may be off in proportion to the row's range, not to its size.
  double shift = (x.maxCoeff() - x.minCoeff()) * inverse;
  Row y = normal * gamma + beta;
  return {y, (normal.abs() + shift) * gamma.abs() * sumError(x) +
                 y.abs() * kEpsilon + kLeastNormal};
}

static Result rmsnorm(const Row &x, const Row &gamma, double epsilon) {
  Row y = x / std::sqrt(x.square().mean() + epsilon) * gamma;
  // Beside a huge element, a kernel may lose those below 2^-46.
  return {y, y.abs() * sumError(x) + (gamma.abs() + 1) * 0x1p-90};
}

/// `compute` takes the number of a row.
template <typename Compute>
static Expected byRows(const ReferenceRequest &request,
                       const Compute &compute) {
  const Shape &shape = request.buffers[0].tensor().shape;
  int64_t width = request.extent.back();
  int64_t elements = product(request.extent);
  Expected expected{std::vector<double>(elements),
                    std::vector<double>(elements)};
  tbb::parallel_for(int64_t{0}, elements / width, [&](int64_t index) {
    int64_t row = 0;
    int64_t stride = 1;
    int64_t rest = index;
    for (size_t dim = shape.size() - 1; dim-- > 0; stride *= shape[dim]) {
      row += (request.origin[dim] + rest % request.extent[dim]) * stride;
      rest /= request.extent[dim];
    }
    Result result = compute(row);
    int64_t left = request.origin.back();
    std::copy_n(&result.values[left], width, &expected.values[index * width]);
    std::copy_n(&result.errors[left], width,
                &expected.tolerances[index * width]);
  });
  return expected;
}

ExpectedOutputs softmaxReference(const ReferenceRequest &request) {
  return byRows(request, [&](int64_t row) {
    return softmax(readRow(request.buffers[0], row));
  });
}

static Row readGamma(const ReferenceRequest &request,
                     const RowReduction &rows) {
  return readRow(request.buffers[1], 0) + double(float(rows.gammaOffset));
}

ExpectedOutputs layernormReference(const ReferenceRequest &request) {
  RowReduction rows(request.problem);
  Row gamma = readGamma(request, rows);
  Row beta = readRow(request.buffers[2], 0);
  return byRows(request, [&](int64_t row) {
    return layernorm(readRow(request.buffers[0], row), gamma, beta,
                     rows.epsilon);
  });
}

ExpectedOutputs rmsnormReference(const ReferenceRequest &request) {
  RowReduction rows(request.problem);
  auto sum = [&](int64_t row) -> Row {
    Row x = readRow(request.buffers[0], row);
    if (rows.hasResidual)
      x += readRow(request.buffers[2], row);
    return x.unaryExpr(
        [&](double value) { return roundTo(rows.dtype, value); });
  };
  Row gamma = readGamma(request, rows);
  ExpectedOutputs all = byRows(request, [&](int64_t row) {
    return rmsnorm(sum(row), gamma, rows.epsilon);
  });
  if (rows.hasResidual)
    all.push_back(byRows(request, [&](int64_t row) {
      return Result{sum(row), Row::Constant(rows.length, kLeastNormal)};
    }));
  return all;
}

/// It skips NaN.
static double largestOf(const Row &x) {
  return x.isNaN().select(0, x.abs()).maxCoeff();
}

static Result quantize(const Row &x) {
  // How near to a tie the roundings of the factor may tip a product.
  constexpr double kNearTie = 4 * kLargestCode * kEpsilon;
  double largest = largestOf(x);
  Row y = x * (largest < kLeastQuantized ? 0 : kLargestCode / largest);
  Row tie = y.floor() + 0.5;
  auto isNearTie = (y - tie).abs() < kNearTie;
  Row none = Row::Zero(x.size());
  return {.values = isNearTie.select(tie, y.round()),
          .errors =
              y.isNaN().select(kUnspecified, isNearTie.select(0.5, none))};
}

ExpectedOutputs quantizeReference(const ReferenceRequest &request) {
  const Buffer &x = request.buffers[0];
  ExpectedOutputs all =
      byRows(request, [&](int64_t row) { return quantize(readRow(x, row)); });
  ReferenceRequest column = request;
  column.origin.back() = 0;
  column.extent.back() = 1;
  all.push_back(byRows(column, [&](int64_t row) {
    Row scale = Row::Constant(1, largestOf(readRow(x, row)) / kLargestCode);
    return Result{.values = scale,
                  .errors = 2 * kEpsilon * scale + kLeastNormal};
  }));
  return all;
}

/// The rows take turns at being each of these, from draw to draw too.
enum class RowKind {
  AnyScale,
  /// Far from zero beside its spread, which shows a wrong maximum or pivot.
  Offset,
  /// So small that only a norm's epsilon counts.
  Tiny,
  /// It begins with a run of minus infinity, as under a mask.
  Masked,
  /// A few elements stand far above the rest.
  Peaked,
  Special,
  Huge,
  /// Moderate, but for a first element far below, which makes a poor pivot.
  Outlier,
  Count
};

static void drawWideRows(const InputRequest &request, Buffer &x,
                         uint64_t seed) {
  ElementType type = x.tensor().type;
  int64_t length = x.tensor().shape.back();
  bool isHalf = type == ElementType::F16;
  int64_t least = isHalf ? -8 : -60;
  int64_t most = isHalf ? 13 : 124;
  uint64_t seedOfRows = ~request.seed;
  int64_t draw = request.draw;
  x.draw(seed, [=](int64_t i, RandomStream &random) -> double {
    RandomStream row(seedOfRows, i / length);
    int64_t column = row.between(0, length - 1);
    auto scaled = [&](int64_t low, int64_t high) {
      return scaledNormal(type, random.nearOne(), row.between(low, high));
    };
    using enum RowKind;
    switch (RowKind((i / length + draw) % int64_t(Count))) {
    case AnyScale:
      return scaled(least, most);
    case Offset:
      return std::ldexp(row.nearOne(), precisionOf(type) - 4) + scaled(1, 2);
    case Tiny:
      return scaled(-11, -8);
    case Masked:
      return i % length < column ? -INFINITY : scaled(0, 6);
    case Peaked:
      return scaled(0, 0) + (random.oneIn(1 + length / 8) ? 10 : 0);
    case Special:
      return i % length == column ? random.special() : scaled(0, 6);
    case Huge:
      return scaled(most / 3, most);
    default:
      return i % length == 0 ? -4096 : scaled(0, 6);
    }
  });
}

void drawRowInputs(const InputRequest &request) {
  // Whole numbers near 240, which every type holds. Their exponentials
  // overflow, so a kernel passes only if it subtracts the maximum.
  if (request.fill == Buffer::Fill::SmallIntegers)
    request.buffers[0].fillBetween(232, 248, request.seed);
  if (request.fill != Buffer::Fill::Wide)
    return;
  drawWideRows(request, request.buffers[0], request.seed);
  if (request.problem.get<bool>("residual"))
    drawWideRows(request, request.buffers[2], request.seed + 1);
}

/// Among the small integers, some rows are all zeros.
void drawQuantizeInputs(const InputRequest &request) {
  Buffer &x = request.buffers[0];
  if (request.fill == Buffer::Fill::Wide)
    drawWideRows(request, x, request.seed);
  if (request.fill == Buffer::Fill::SmallIntegers)
    x.draw(request.seed,
           [length = x.tensor().shape.back()](int64_t i, RandomStream &random) {
             return i / length % 3 == 1 ? 0.0 : double(random.between(-9, 9));
           });
}

} // namespace xetune
