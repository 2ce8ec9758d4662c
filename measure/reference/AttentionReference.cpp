// Attention by its definition, one query at a time.
#include "measure/reference/Inputs.h"
#include "measure/reference/Pointwise.h"
#include "measure/reference/Reference.h"
#include "space/Error.h"
#include "space/Text.h"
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

/// The keys and values of one key head of one sequence.
struct Head {
  Matrix k, v, sizesOfK, sizesOfV;
};

} // namespace

/// The offset of a token's first element, in a tensor of any of the layouts.
static int64_t offsetOf(const Attention &attention, const Buffer &buffer,
                        int64_t outer, int64_t head, int64_t token) {
  const Shape &shape = buffer.tensor().shape;
  auto [second, third] =
      attention.tokensFirst ? std::pair(token, head) : std::pair(head, token);
  return ((outer * shape[1] + second) * shape[2] + third) * shape[3];
}

static int64_t lengthOf(const Attention &attention, const Buffers &buffers,
                        int64_t sequence) {
  if (!attention.pageSize)
    return attention.kvSeq;
  auto length = int64_t(valueAt(named(buffers, "seq_lens"), {sequence}));
  if (length < 0 || length > attention.kvSeq)
    throw InputError(cat("seq_lens has ", length, ", outside 0 to kv_seq"));
  return length;
}

static int64_t pageOf(const Attention &attention, const Buffers &buffers,
                      int64_t sequence, int64_t key) {
  auto page = int64_t(valueAt(named(buffers, "block_table"),
                              {sequence, key / attention.pageSize}));
  if (page < 0 || page >= buffers[1].tensor().shape[0])
    throw InputError(cat("block_table has ", page, ", which is no page of K"));
  return page;
}

static int64_t offsetOfKey(const Attention &attention, const Buffers &buffers,
                           int64_t sequence, int64_t head, int64_t key) {
  if (!attention.pageSize)
    return offsetOf(attention, buffers[1], sequence, head, key);
  return offsetOf(attention, buffers[1],
                  pageOf(attention, buffers, sequence, key), head,
                  key % attention.pageSize);
}

static Head readHead(const Attention &attention, const Buffers &buffers,
                     int64_t sequence, int64_t index) {
  auto read = [&](const Buffer &buffer) {
    Matrix values(lengthOf(attention, buffers, sequence), attention.headDim);
    for (int64_t key = 0; key < values.rows(); ++key)
      buffer.read(offsetOfKey(attention, buffers, sequence, index, key),
                  {&values(key, 0), size_t(values.cols())});
    return values;
  };
  Head head{.k = read(buffers[1]), .v = read(buffers[2])};
  head.sizesOfV = head.v.cwiseAbs();
  head.sizesOfK = head.k.cwiseAbs();
  return head;
}

/// Fills in one row of the output, and how far a kernel's may lie from it.
static void attend(const Attention &attention, const Buffers &buffers,
                   const Head &head, const Eigen::VectorXd &q, int64_t query,
                   int64_t left, Row values, Row errors) {
  int64_t length = head.k.rows();
  int64_t position = query + length - attention.seq;
  int64_t first =
      attention.before ? std::max<int64_t>(0, position - *attention.before) : 0;
  int64_t keys =
      (attention.after ? std::min(length, position + *attention.after + 1)
                       : length) -
      first;
  if (keys <= 0)
    return;
  Eigen::ArrayXd scores =
      attention.scale * (head.k.middleRows(first, keys) * q).array();
  // A score is off as a matmul's element is, and its weight by that factor.
  Eigen::ArrayXd scoreErrors =
      double((q.array() != 0).count() + 4) * kEpsilon * attention.scale *
      (head.sizesOfK.middleRows(first, keys) * q.cwiseAbs()).array();
  if (double cap = attention.softcap; cap > 0) {
    scores =
        scores.unaryExpr([&](double x) { return cap * std::tanh(x / cap); });
    scoreErrors += 8 * kEpsilon * cap;
  }
  if (attention.hasMask) {
    Eigen::ArrayXd mask(keys);
    named(buffers, "mask")
        .read(query * attention.kvSeq + first, {mask.data(), size_t(keys)});
    scores += mask;
    scoreErrors += kEpsilon * mask.abs().min(1e30);
  }
  double max = scores.maxCoeff<Eigen::PropagateNaN>();
  Eigen::ArrayXd below = scores - (max == -INFINITY ? 0 : max);
  Eigen::ArrayXd weights =
      below.unaryExpr([](double x) { return std::exp(x); });
  double sum = max == -INFINITY ? 1 : weights.sum();
  values = weights.matrix().transpose() *
           head.v.block(first, left, keys, values.size()) / sum;

  // So is its distance from the maximum.
  scoreErrors += 2 * kEpsilon * below.abs().min(100);
  Eigen::ArrayXd drift =
      (weights > 0).select(weights * scoreErrors.min(80).expm1(), 0);
  // A weight is then rounded for the second dpas, in f16 perhaps to a
  // subnormal. If all of a query's weights lie close to powers of two, they do
  // so under any running maximum, and rounding moves them no further than that.
  bool isHalf = attention.dtype == ElementType::F16;
  constexpr double kLn2 = std::numbers::ln2;
  double offPowers =
      (weights > 0)
          .select((below - (below / kLn2).round() * kLn2).abs() + scoreErrors,
                  0)
          .maxCoeff();
  double rounding =
      std::fmin(std::ldexp(1, -precisionOf(attention.dtype)), 2 * offPowers);
  double relative = rounding + double(keys + 64) * kEpsilon + drift.sum() / sum;
  Eigen::ArrayXd slack =
      drift + weights * relative + (isHalf ? 0x1p-25 : 0x1p-126);
  errors = slack.matrix().transpose() *
           head.sizesOfV.block(first, left, keys, values.size()) / sum;
}

/// Some columns of a key add up to a score that is a multiple of ln 2. They are
/// others in each draw.
constexpr int64_t kExactColumns = 3;

/// The next column adds the square of this to all the scores of some queries.
/// That changes no weight, but no 16-bit type holds their maximum.
constexpr double kCommonFactor = 374;

static double exactColumn(const Attention &attention, int64_t column,
                          RandomStream key) {
  double rest =
      double(key.between(-12, 0)) * std::numbers::ln2 / attention.scale;
  for (; column > 0; --column)
    rest -= roundTo(attention.dtype, rest);
  return scaledNormal(attention.dtype, rest, 0);
}

/// Each column of Q is scaled up as that of K is scaled down, which leaves the
/// scores moderate. Some queries pick out a few keys. Others see only the exact
/// columns, or nothing, so their weights are powers of two and lose nothing in
/// rounding. Half of V's columns are positive: their sums do not cancel, so
/// they show a narrow accumulator.
static void drawWideInputs(const Attention &attention,
                           const InputRequest &request) {
  ElementType type = attention.dtype;
  int64_t width = attention.headDim;
  int64_t reach = type == ElementType::F16 ? 6 : 60;
  uint64_t seed = request.seed;
  int64_t draw = request.draw;
  auto exponentAt = [=](int64_t i) {
    return RandomStream(seed + 3, i % width).between(-reach, reach);
  };
  auto columnOf = [=](int64_t i) {
    return (i + draw * (kExactColumns + 1)) % width;
  };
  request.buffers[0].draw(seed, [=](int64_t i, RandomStream &random) -> double {
    RandomStream query(seed + 4, i / width);
    bool isExact = columnOf(i) < kExactColumns;
    if (columnOf(i) == kExactColumns)
      return i / width % 5 == 4 ? kCommonFactor : 0;
    if (query.oneIn(2))
      return isExact ? double(query.between(-1, 2)) : 0;
    return scaledNormal(type, random.nearOne(),
                        isExact ? 0 : exponentAt(i) + query.between(0, 4));
  });
  request.buffers[1].draw(seed + 1, [=](int64_t i, RandomStream &random) {
    if (columnOf(i) < kExactColumns)
      return exactColumn(attention, columnOf(i), {seed + 5, i / width});
    if (columnOf(i) == kExactColumns)
      return kCommonFactor;
    return scaledNormal(type, random.nearOne(), -exponentAt(i));
  });
  // A kernel may take another path for the queries near a NaN, which would hide
  // the faults of its usual one. So most draws have none, and a problem's only
  // draw has it at the last key.
  int64_t nanKey = attention.kvSeq - 1 - request.draw * 5 % attention.kvSeq;
  int64_t nanAt =
      width < 4 || request.draw % 4 != 0
          ? -1
          : offsetOfKey(attention, request.buffers, 0, 0, nanKey) + 1;
  request.buffers[2].draw(seed + 2, [=](int64_t i, RandomStream &random) {
    double value = scaledNormal(type, random.nearOne(), exponentAt(i));
    if (i == nanAt)
      return double(NAN);
    return i % width % 2 == 0 ? std::abs(value) : value;
  });
}

/// The pages lie in any order, and each sequence has all its keys.
static void drawPages(const Attention &attention, const InputRequest &request) {
  Buffer &table = request.buffers.end()[-3];
  std::vector<double> pages(product(table.tensor().shape));
  std::iota(pages.begin(), pages.end(), 0);
  std::ranges::shuffle(pages, std::mt19937_64(request.seed));
  table.write(0, pages);
  request.buffers.end()[-2].fillBetween(attention.kvSeq, attention.kvSeq, 0);
}

/// In the sets that are not timed, each sequence has a random number of keys,
/// and NaN after them.
static void shortenSequences(const Attention &attention,
                             const InputRequest &request) {
  request.buffers.end()[-2].fillBetween(0, attention.kvSeq, request.seed);
  int64_t pageSize = attention.pageSize;
  // For each page, how many of its keys are within their sequence.
  Shape filled(request.buffers[1].tensor().shape[0], pageSize);
  for (int64_t sequence = 0; sequence < attention.batch; ++sequence)
    for (int64_t key = 0; key < attention.kvSeq; key += pageSize)
      filled[pageOf(attention, request.buffers, sequence, key)] =
          lengthOf(attention, request.buffers, sequence) - key;
  int64_t perKey =
      attention.headDim * (attention.tokensFirst ? attention.kvHeads : 1);
  int64_t perPage = attention.headDim * attention.kvHeads * pageSize;
  for (Buffer &cache : std::span(request.buffers).subspan(1, 2)) {
    auto whole = std::make_shared<Buffer>(cache.tensor());
    std::swap(*whole, cache);
    cache.define([=](int64_t i, std::span<double> values) {
      whole->read(i, values);
      for (double &value : values) {
        if (i / perKey % pageSize >= filled[i / perPage])
          value = NAN;
        ++i;
      }
    });
  }
}

void drawAttentionInputs(const InputRequest &request) {
  Attention attention(request.problem);
  bool isWide = request.fill == Buffer::Fill::Wide;
  if (attention.pageSize)
    drawPages(attention, request);
  if (isWide)
    drawWideInputs(attention, request);
  // It hides a third of the keys, and from some queries all of them. In one
  // draw of four it lowers the other scores, as a bias by position does.
  if (attention.hasMask && isWide)
    request.buffers[3].draw(request.seed,
                            [keys = attention.kvSeq, draw = request.draw](
                                int64_t i, RandomStream &random) {
                              if (i / keys % 11 == 7 || random.oneIn(3))
                                return -HUGE_VAL;
                              return draw % 4 == 3 ? random.nearOne() - 6 : 0;
                            });
  if (attention.pageSize && !request.isTimed())
    shortenSequences(attention, request);
}

ExpectedOutputs attentionReference(const ReferenceRequest &request) {
  Attention attention(request.problem);
  const Shape &origin = request.origin;
  const Shape &extent = request.extent;
  size_t heads = attention.tokensFirst ? 2 : 1;
  size_t tokens = 3 - heads;
  Expected expected{std::vector<double>(product(extent)),
                    std::vector<double>(product(extent))};
  for (int64_t sequence = 0; sequence < extent[0]; ++sequence) {
    Head head;
    for (int64_t i = 0; i < extent[heads]; ++i) {
      int64_t index = origin[heads] + i;
      if (i == 0 || index % attention.group() == 0)
        head = readHead(attention, request.buffers, origin[0] + sequence,
                        index / attention.group());
      tbb::parallel_for(int64_t{0}, extent[tokens], [&](int64_t row) {
        int64_t query = origin[tokens] + row;
        Eigen::VectorXd q(attention.headDim);
        request.buffers[0].read(offsetOf(attention, request.buffers[0],
                                         origin[0] + sequence, index, query),
                                {q.data(), size_t(q.size())});
        auto [second, third] =
            attention.tokensFirst ? std::pair(row, i) : std::pair(i, row);
        int64_t at =
            ((sequence * extent[1] + second) * extent[2] + third) * extent[3];
        attend(attention, request.buffers, head, q, query, origin[3],
               {&expected.values[at], extent[3]},
               {&expected.tolerances[at], extent[3]});
      });
    }
  }
  return expected;
}

} // namespace xetune
