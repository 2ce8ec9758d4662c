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

struct Query {
  Eigen::VectorXd q;
  /// Its row of the mask, and how many queries its sequence has from it on.
  int64_t row, remaining;
  double sink;
};

} // namespace

/// The row-major index of a token's first element, in Q, K, V or O of any
/// layout.
static int64_t indexOf(const Attention &attention, const Shape &shape,
                       const AttentionAxes<int64_t> &at) {
  AttentionAxes<int64_t> size = attention.axesOf(shape);
  int64_t within = attention.tokensFirst || shape.size() == 3
                       ? at.token * size.head + at.head
                       : at.head * size.token + at.token;
  return (at.outer * size.head * size.token + within) * shape.back();
}

static Buffer &inputOf(const InputRequest &request, std::string_view name) {
  return request
      .buffers[&named(request.buffers, name) - request.buffers.data()];
}

/// The scale of K or V.
static double scaleOf(const Attention &attention, const Buffers &buffers,
                      const char *name) {
  return attention.isQuantized() ? valueAt(named(buffers, name), {0}) : 1;
}

/// A sequence's first query, and the one after its last.
static std::pair<int64_t, int64_t> queriesOf(const Attention &attention,
                                             const Buffers &buffers,
                                             int64_t sequence) {
  if (!attention.isRagged)
    return {0, attention.seq};
  const Buffer &offsets = named(buffers, "query_offsets");
  auto start = int64_t(valueAt(offsets, {sequence}));
  auto end = int64_t(valueAt(offsets, {sequence + 1}));
  if ((sequence == 0 && start != 0) || end < start ||
      end > attention.queries.value)
    throw InputError(cat("query_offsets has ", start, " and then ", end,
                         ", but must rise from 0 to at most seq"));
  return {start, end};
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
  const Shape &shape = buffers[1].tensor().shape;
  if (!attention.pageSize)
    return indexOf(attention, shape, {sequence, head, key});
  return indexOf(attention, shape,
                 {pageOf(attention, buffers, sequence, key), head,
                  key % attention.pageSize});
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
  head.k *= scaleOf(attention, buffers, "k_scale");
  head.v *= scaleOf(attention, buffers, "v_scale");
  head.sizesOfV = head.v.cwiseAbs();
  head.sizesOfK = head.k.cwiseAbs();
  return head;
}

/// Fills in one row of the output, and how far a kernel's may lie from it.
static void attend(const Attention &attention, const Buffers &buffers,
                   const Head &head, const Query &query, int64_t left,
                   Row values, Row errors) {
  const Eigen::VectorXd &q = query.q;
  values.setZero();
  int64_t length = head.k.rows();
  int64_t position = length - query.remaining;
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
      double((q.array() != 0).count() + 4 + attention.isQuantized()) *
      kEpsilon * attention.scale *
      (head.sizesOfK.middleRows(first, keys) * q.cwiseAbs()).array();
  if (double cap = attention.softcap; cap > 0) {
    scores =
        scores.unaryExpr([&](double x) { return cap * std::tanh(x / cap); });
    scoreErrors += 8 * kEpsilon * cap;
  }
  if (attention.hasMask) {
    Eigen::ArrayXd mask(keys);
    named(buffers, "mask")
        .read(query.row * attention.kvSeq + first, {mask.data(), size_t(keys)});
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
  bool isHalf = attention.weightType() == ElementType::F16;
  constexpr double kLn2 = std::numbers::ln2;
  double offPowers =
      (weights > 0)
          .select((below - (below / kLn2).round() * kLn2).abs() + scoreErrors,
                  0)
          .maxCoeff();
  double rounding = std::fmin(
      std::ldexp(1, -precisionOf(attention.weightType())), 2 * offPowers);
  double relative = rounding + double(keys + 64) * kEpsilon + drift.sum() / sum;
  Eigen::ArrayXd slack =
      drift + weights * relative + (isHalf ? 0x1p-25 : 0x1p-126);
  errors = slack.matrix().transpose() *
           head.sizesOfV.block(first, left, keys, values.size()) / sum;
  if (query.sink == -INFINITY || max == -INFINITY)
    return;

  // The sink takes its share of the weights. What it leaves may underflow.
  double kept = 1 / (1 + std::exp(query.sink - max) / sum);
  double sinkError =
      4 * kEpsilon * (1 + std::abs(query.sink) + std::abs(query.sink - max));
  errors = errors * kept +
           values.cwiseAbs() *
               (kept * (1 - kept) * std::expm1(std::min(sinkError, 80.0)) +
                0x1p-100);
  values *= kept;
}

/// Some columns of a key add up to a score that is a multiple of ln 2. They are
/// others in each draw.
constexpr int64_t kExactColumns = 3;

/// The next column adds the square of this to all the scores of some queries.
/// That changes no weight, but no 16-bit type holds their maximum.
constexpr double kCommonFactor = 374;

static double exactColumn(ElementType type, double scale, int64_t column,
                          RandomStream key) {
  constexpr double kLargestE4M3 = 448;
  double rest = double(key.between(-12, 0)) * std::numbers::ln2 / scale;
  if (type == ElementType::F8E4M3)
    rest = std::clamp(rest, -kLargestE4M3, kLargestE4M3);
  for (; column > 0; --column)
    rest -= roundTo(type, rest);
  return scaledNormal(type, rest, 0);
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
  ElementType kvType = attention.kvType;
  int64_t reach = kvType == ElementType::BF16     ? 60
                  : kvType == ElementType::F8E4M3 ? 4
                                                  : 6;
  double scale =
      attention.scale * scaleOf(attention, request.buffers, "k_scale");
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
      return exactColumn(kvType, scale, columnOf(i), {seed + 5, i / width});
    if (columnOf(i) == kExactColumns)
      return kCommonFactor;
    return scaledNormal(kvType, random.nearOne(), -exponentAt(i));
  });
  // A kernel may take another path for the queries near a NaN, which would hide
  // the faults of its usual one. So most draws have none, and a problem's only
  // draw has it at the last key.
  int64_t nanKey = attention.kvSeq - 1 - request.draw * 5 % attention.kvSeq;
  int64_t nanAt =
      request.draw % 4 != 0
          ? -1
          : offsetOfKey(attention, request.buffers, 0, 0, nanKey) + 1 % width;
  request.buffers[2].draw(seed + 2, [=](int64_t i, RandomStream &random) {
    double value = scaledNormal(kvType, random.nearOne(), exponentAt(i));
    if (i == nanAt)
      return double(NAN);
    return i % width % 2 == 0 ? std::abs(value) : value;
  });
}

/// The pages lie in any order and all over the pool, and each sequence has all
/// its keys. A pool that is too small is used again and again.
static void drawPages(const Attention &attention, const InputRequest &request) {
  Buffer &table = inputOf(request, "block_table");
  int64_t pool = request.buffers[1].tensor().shape[0];
  std::vector<double> pages(product(table.tensor().shape));
  int64_t used = std::min<int64_t>(pool, std::ssize(pages));
  for (int64_t i = 0; i < used; ++i) {
    int64_t page = (i + 1) * pool / used - 1;
    pages[i] = double(page);
  }
  std::shuffle(pages.begin(), pages.begin() + used,
               std::mt19937_64(request.seed));
  for (size_t i = used; i < pages.size(); ++i)
    pages[i] = pages[i - used];
  table.write(0, pages);
  inputOf(request, "seq_lens").fillBetween(attention.kvSeq, attention.kvSeq, 0);
}

/// In the sets that are not timed, each sequence has a random number of keys,
/// and NaN after them.
static void shortenSequences(const Attention &attention,
                             const InputRequest &request) {
  inputOf(request, "seq_lens").fillBetween(0, attention.kvSeq, request.seed);
  int64_t pageSize = attention.pageSize;
  // For each page, how many of its keys are within their sequence.
  Shape filled(request.buffers[1].tensor().shape[0]);
  for (int64_t sequence = 0; sequence < attention.sequences.value; ++sequence)
    for (int64_t key = 0; key < attention.kvSeq; key += pageSize) {
      int64_t &most = filled[pageOf(attention, request.buffers, sequence, key)];
      most =
          std::max(most, lengthOf(attention, request.buffers, sequence) - key);
    }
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
  if (attention.isRagged) {
    Shape offsets =
        attention.queryOffsets(request.isTimed() ? 0 : request.draw + 1);
    inputOf(request, "query_offsets")
        .write(0, std::vector<double>(offsets.begin(), offsets.end()));
  }
  for (uint64_t seed = request.seed; const char *name : {"k_scale", "v_scale"})
    if (attention.isQuantized())
      inputOf(request, name).draw(++seed, [](int64_t, RandomStream &random) {
        double value = random.nearOne();
        return std::copysign(0.3, value) + value / 4;
      });
  if (attention.hasSinks && isWide)
    inputOf(request, "sinks")
        .draw(request.seed, [](int64_t, RandomStream &random) {
          return random.oneIn(8) ? -HUGE_VAL : 8 * random.nearOne();
        });
  if (isWide)
    drawWideInputs(attention, request);
  // A kernel that hides keys computes a result again if it is not finite. That
  // mends a fault which makes NaNs of negative numbers, and so hides what the
  // fault does to the others.
  if (request.fill == Buffer::Fill::SmallIntegers &&
      (attention.before || attention.after))
    for (size_t cache : {1, 2})
      request.buffers[cache].fillBetween(0, 2, request.seed + cache);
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
  const Buffers &buffers = request.buffers;
  AttentionAxes<int64_t> origin = attention.axesOf(request.origin);
  AttentionAxes<int64_t> extent = attention.axesOf(request.extent);
  // The rows after a ragged batch's last sequence stay as they were.
  Expected expected{std::vector<double>(product(request.extent),
                                        poisonValue(attention.dtype)),
                    std::vector<double>(product(request.extent))};
  int64_t sequences =
      attention.isRagged ? attention.sequences.value : extent.outer;
  for (int64_t sequence = origin.outer; sequence < origin.outer + sequences;
       ++sequence) {
    auto [start, end] = queriesOf(attention, buffers, sequence);
    int64_t outer = attention.isRagged ? 0 : sequence;
    int64_t from = std::max(start, origin.token);
    int64_t to = std::min(end, origin.token + extent.token);
    Head head;
    for (int64_t i = 0; i < extent.head && from < to; ++i) {
      int64_t index = origin.head + i;
      if (i == 0 || index % attention.group() == 0)
        head =
            readHead(attention, buffers, sequence, index / attention.group());
      double sink = attention.hasSinks
                        ? valueAt(named(buffers, "sinks"), {index})
                        : -HUGE_VAL;
      tbb::parallel_for(from, to, [&](int64_t row) {
        Query query{.q = Eigen::VectorXd(attention.headDim),
                    .row = row,
                    .remaining = end - row,
                    .sink = sink};
        buffers[0].read(
            indexOf(attention, buffers[0].tensor().shape, {outer, index, row}),
            {query.q.data(), size_t(query.q.size())});
        int64_t at = indexOf(attention, request.extent,
                             {outer - origin.outer, i, row - origin.token});
        attend(attention, buffers, head, query, request.origin.back(),
               {&expected.values[at], request.extent.back()},
               {&expected.tolerances[at], request.extent.back()});
      });
    }
  }
  return expected;
}

} // namespace xetune
