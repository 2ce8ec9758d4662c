// Attention by its definition, one query at a time.
#include "measure/reference/Inputs.h"
#include "measure/reference/Reference.h"
#include "space/attention/Attention.h"

#include <Eigen/Core>
#include <tbb/parallel_for.h>

#include <numbers>

namespace xetune {
namespace {

using Matrix =
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Row = Eigen::Map<Eigen::RowVectorXd>;

constexpr double kEpsilon = 0x1p-23;

struct Head {
  Matrix q, k, v, sizesOfK, sizesOfV;
};

} // namespace

static Head readHead(const Attention &attention, const Buffers &buffers,
                     int64_t index) {
  auto read = [&](const Buffer &buffer) {
    Matrix values(attention.seq, attention.headDim);
    buffer.read(index * values.size(), {values.data(), size_t(values.size())});
    return values;
  };
  Head head{
      .q = read(buffers[0]), .k = read(buffers[1]), .v = read(buffers[2])};
  head.sizesOfV = head.v.cwiseAbs();
  head.sizesOfK = head.k.cwiseAbs();
  return head;
}

/// Fills in one row of the output, and how far a kernel's may lie from it.
static void attend(const Attention &attention, const Head &head, int64_t query,
                   int64_t left, Row values, Row errors) {
  int64_t keys = attention.causal ? query + 1 : attention.seq;
  double scale = 1 / std::sqrt(double(attention.headDim));
  Eigen::ArrayXd scores =
      scale * (head.k.topRows(keys) * head.q.row(query).transpose()).array();
  Eigen::ArrayXd below = scores - scores.maxCoeff<Eigen::PropagateNaN>();
  Eigen::ArrayXd weights =
      below.unaryExpr([](double x) { return std::exp(x); });
  double sum = weights.sum();
  values = weights.matrix().transpose() *
           head.v.block(0, left, keys, values.size()) / sum;

  // A score is off as a matmul's element is, and its weight by that factor.
  Eigen::ArrayXd scoreErrors =
      double((head.q.row(query).array() != 0).count() + 4) * kEpsilon * scale *
      (head.sizesOfK.topRows(keys) * head.q.row(query).cwiseAbs().transpose())
          .array();
  Eigen::ArrayXd drift =
      (weights > 0).select(weights * scoreErrors.min(80).expm1(), 0);
  // A weight is then rounded for the second dpas, in f16 perhaps to a
  // subnormal. If all of a query's weights lie close to powers of two, they do
  // so under any running maximum, and rounding moves them no further than that.
  bool isHalf = attention.dtype == ElementType::F16;
  constexpr double kLn2 = std::numbers::ln2;
  double offPowers =
      ((below - (below / kLn2).round() * kLn2).abs() + scoreErrors).maxCoeff();
  double rounding =
      std::fmin(std::ldexp(1, -precisionOf(attention.dtype)), 2 * offPowers);
  double relative = rounding + double(keys + 64) * kEpsilon + drift.sum() / sum;
  Eigen::ArrayXd slack =
      drift + weights * relative + (isHalf ? 0x1p-25 : 0x1p-126);
  errors = slack.matrix().transpose() *
           head.sizesOfV.block(0, left, keys, values.size()) / sum;
}

/// The first columns of a key add up to a score that is a multiple of ln 2.
constexpr int64_t kExactColumns = 3;

/// The next column adds the square of this to all the scores of some queries.
/// That changes no weight, but no 16-bit type holds their maximum.
constexpr double kCommonFactor = 374;

static double exactColumn(const Attention &attention, int64_t column,
                          RandomStream key) {
  double rest = double(key.between(-12, 0)) * std::numbers::ln2 *
                std::sqrt(double(attention.headDim));
  for (; column > 0; --column)
    rest -= roundTo(attention.dtype, rest);
  return scaledNormal(attention.dtype, rest, 0);
}

/// Each column of Q is scaled up as that of K is scaled down, which leaves the
/// scores moderate. Some queries pick out a few keys. Others see only the exact
/// columns, or nothing, so their weights are powers of two and lose nothing in
/// rounding. Half of V's columns are positive: their sums do not cancel, so
/// they show a narrow accumulator. One value is a NaN.
static void drawWideInputs(const InputRequest &request) {
  if (request.fill != Buffer::Fill::Wide)
    return;
  Attention attention(request.problem);
  ElementType type = attention.dtype;
  int64_t width = attention.headDim;
  int64_t reach = type == ElementType::F16 ? 6 : 60;
  uint64_t seed = request.seed;
  auto exponentAt = [&](int64_t i) {
    return RandomStream(seed + 3, i % width).between(-reach, reach);
  };
  request.buffers[0].generate(
      seed, [&](int64_t i, RandomStream &random) -> double {
        RandomStream query(seed + 4, i / width);
        bool isExact = i % width < kExactColumns;
        if (i % width == kExactColumns)
          return i / width % 5 == 4 ? kCommonFactor : 0;
        if (query.oneIn(2))
          return isExact ? double(query.between(-1, 2)) : 0;
        return scaledNormal(type, random.nearOne(),
                            isExact ? 0 : exponentAt(i) + query.between(0, 4));
      });
  request.buffers[1].generate(seed + 1, [&](int64_t i, RandomStream &random) {
    if (i % width < kExactColumns)
      return exactColumn(attention, i % width, {seed + 5, i / width});
    if (i % width == kExactColumns)
      return kCommonFactor;
    return scaledNormal(type, random.nearOne(), -exponentAt(i));
  });
  int64_t nanAt = width < 4 ? -1 : attention.seq / 2 * width + 1;
  request.buffers[2].generate(seed + 2, [&](int64_t i, RandomStream &random) {
    double value = scaledNormal(type, random.nearOne(), exponentAt(i));
    if (i == nanAt)
      return double(NAN);
    return i % width % 2 == 0 ? std::abs(value) : value;
  });
}

static const RegisterInputs kInputs("attention", drawWideInputs);

ExpectedOutputs attentionReference(const ReferenceRequest &request) {
  Attention attention(request.problem);
  const Shape &origin = request.origin;
  const Shape &extent = request.extent;
  Expected expected{std::vector<double>(product(extent)),
                    std::vector<double>(product(extent))};
  for (int64_t i = 0; i < extent[0] * extent[1]; ++i) {
    Head head = readHead(attention, request.buffers,
                         (origin[0] + i / extent[1]) * attention.heads +
                             origin[1] + i % extent[1]);
    tbb::parallel_for(int64_t{0}, extent[2], [&](int64_t row) {
      int64_t at = (i * extent[2] + row) * extent[3];
      attend(attention, head, origin[2] + row, origin[3],
             {&expected.values[at], extent[3]},
             {&expected.tolerances[at], extent[3]});
    });
  }
  return expected;
}

} // namespace xetune
