// Attention by its definition, one query at a time.
#include "measure/reference/Reference.h"
#include "space/attention/Attention.h"

#include <Eigen/Core>
#include <tbb/parallel_for.h>

namespace xetune {
namespace {

using Matrix =
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Row = Eigen::Map<Eigen::RowVectorXd>;

constexpr double kEpsilon = 0x1p-23;

struct Head {
  Matrix q, k, v, sizesOfV;
  Eigen::VectorXd normsOfK;
};

} // namespace

static Head readHead(const Attention &attention, const Buffers &buffers,
                     int64_t index) {
  auto read = [&](const Buffer &buffer) {
    Matrix values(attention.seq, attention.headDim);
    buffer.read(index * values.size(), {values.data(), size_t(values.size())});
    return values;
  };
  Head head{read(buffers[0]), read(buffers[1]), read(buffers[2])};
  head.sizesOfV = head.v.cwiseAbs();
  head.normsOfK = head.k.rowwise().norm();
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
  Eigen::ArrayXd scoreErrors = double(attention.headDim + 4) * kEpsilon *
                               scale * head.q.row(query).norm() *
                               head.normsOfK.head(keys).array();
  Eigen::ArrayXd drift =
      (weights > 0).select(weights * scoreErrors.min(80).expm1(), 0);
  // A weight is then rounded for the second dpas, in f16 perhaps to a
  // subnormal.
  bool isHalf = attention.dtype == ElementType::F16;
  double relative = (isHalf ? 0x1p-11 : 0x1p-8) + double(keys + 64) * kEpsilon +
                    drift.sum() / sum;
  Eigen::ArrayXd slack =
      drift + weights * relative + (isHalf ? 0x1p-25 : 0x1p-126);
  errors = slack.matrix().transpose() *
           head.sizesOfV.block(0, left, keys, values.size()) / sum;
}

Expected attentionReference(const ReferenceRequest &request) {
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
