// Fused attention at lane level. Each subgroup owns some queries and loops
// over the keys with a running maximum and sum, so no score ever reaches
// memory.
#include "codegen/kernels/Blocks.h"
#include "codegen/kernels/Generate.h"
#include "codegen/kernels/Lanes.h"
#include "space/Error.h"
#include "space/attention/Attention.h"

#include <cmath>
#include <numbers>

namespace xetune {
namespace {

using enum AttentionTiling::Knob;

/// What eight queries carry from one step to the next.
struct SoftmaxState {
  /// The sum is over this lane's keys alone.
  Tile max, sum;
  std::vector<Tile> output;
};

class AttentionWriter {
public:
  AttentionWriter(KernelWriter &w, const Attention &attention, const Point &p);
  void write();

private:
  Matrix ofHead(size_t argument) {
    return matrixOf(w, attention.tensors()[argument], head);
  }
  Tile eight(double value) {
    return w.splat(value, ElementType::F32, {kQueriesPerDpas});
  }
  void prefetch(const Index &key);
  Fragments scores(const Index &key, int64_t keys);
  void maskScores(Fragments &scores, const Index &key);
  std::vector<Tile> weigh(SoftmaxState &running,
                          const std::vector<Tile> &scores);
  Tile withoutOwnInfinities(const Tile &values, const Index &key);
  void addValues(const Fragments &weights, const Index &key, bool isEdge);
  void loopOverKeys(const Index &from, const Index &to, bool isEdge);
  void addOwnInfinities();

  KernelWriter &w;
  const Attention &attention;
  const Point &p;
  AttentionTiling tiling;
  Index seq, head, row;
  Matrix q, k, v;
  std::vector<SoftmaxState> state;
};

} // namespace

/// The constant vector 0, 1, 2 and so on.
static Tile counting(KernelWriter &w, int64_t size) {
  Shape numbers(size);
  std::iota(numbers.begin(), numbers.end(), 0);
  return lanes::integers(w, numbers);
}

AttentionWriter::AttentionWriter(KernelWriter &w, const Attention &attention,
                                 const Point &p)
    : w(w), attention(attention), p(p), tiling(attention, p),
      seq(w.sizeOf(attention.queries)) {
  head = w.workgroupId(2) * attention.heads;
  head = w.let("head", head + w.workgroupId(1));
  // The last queries come first, since under a causal mask they take longest.
  Index top = w.let("wg_row", (w.sizeOf(ceilDiv(attention.queries, p[Wg0])) -
                               1 - w.workgroupId(0)) *
                                  p[Wg0]);
  row =
      w.let("sg_row",
            top + w.subgroupOffsets({p[Wg0], attention.depth},
                                    attentionLayouts(attention, p).at("O"))[0]);
  q = ofHead(0);
  k = ofHead(1);
  v = ofHead(2);
}

void AttentionWriter::prefetch(const Index &key) {
  AttentionPrefetch plan(attention, p);
  for (const Matrix &matrix : {k, v})
    prefetchTile(w, matrix, {.row = key}, plan.shape,
                 {plan.layout, "prefetch"});
}

/// Q is read again at each step. Intel's compiler would move a load from before
/// the loop into it anyway, to free the registers.
Fragments AttentionWriter::scores(const Index &key, int64_t keys) {
  Fragments all(state.size(), std::vector<Tile>(keys / kLanes, eight(0)));
  Fragments queries;
  int64_t held = tiling.loadQ[1];
  for (int64_t left = 0; left < attention.depth; left += kLanes) {
    if (left % held == 0)
      queries = loadFragments(w, q, {.row = row, .column = left},
                              {.tile = {p[Sg0], held},
                               .message = tiling.loadQ,
                               .fragmentRows = kQueriesPerDpas});
    std::vector<Tile> transposed =
        loadFragments(w, k, {.row = left, .column = key},
                      {.tile = {kLanes, keys},
                       .message = {kLanes, kLanes},
                       .fragmentRows = kLanes,
                       .packed = true,
                       .transposed = true})[0];
    for (size_t j = 0; j < transposed.size(); ++j)
      for (size_t i = 0; i < all.size(); ++i)
        all[i][j] = w.let("scores", w.dpas(queries[i][left % held / kLanes],
                                           transposed[j], all[i][j]));
  }
  return all;
}

/// Hides the keys that do not exist or lie in a query's future, among 16.
void AttentionWriter::maskScores(Fragments &scores, const Index &key) {
  Index own = w.let("lane_key", key + w.laneId());
  Condition visible = own < seq;
  for (size_t i = 0; i < scores.size(); ++i) {
    if (attention.causal) {
      Tile ahead = lanes::toI32(w, own - (row + int64_t(i) * kQueriesPerDpas));
      visible =
          w.compare("arith.cmpi sle", ahead, counting(w, kQueriesPerDpas));
    }
    scores[i][0] =
        w.select(w.let("visible", visible), scores[i][0], eight(-HUGE_VAL));
  }
}

/// A full conversion to bf16 takes ten instructions, to break ties and keep
/// NaN. Ties do not matter here, and a NaN is in the sum already.
static Tile roundWeights(KernelWriter &w, const Tile &weights,
                         ElementType type) {
  if (type != ElementType::BF16)
    return w.convert(weights, type);
  Tile bits = w.cast("arith.bitcast", weights, ElementType::I32, weights.shape);
  Tile halves = w.cast("vector.bitcast", w.sum(bits, w.splatLike(0x8000, bits)),
                       type, {2 * kQueriesPerDpas});
  std::vector<Tile> upper(kQueriesPerDpas);
  for (int64_t i = 0; i < kQueriesPerDpas; ++i)
    upper[i] = lanes::element(w, halves, 2 * i + 1);
  return lanes::vectorOf(w, upper);
}

/// Moves `running` to the new maximum, and returns the scores' weights under
/// it.
std::vector<Tile> AttentionWriter::weigh(SoftmaxState &running,
                                         const std::vector<Tile> &scores) {
  double factor = std::numbers::log2e / std::sqrt(double(attention.headDim));
  Tile best = lanes::acrossLanes(w, lanes::kMax,
                                 lanes::combine(w, lanes::kMax, scores));
  Tile max = w.let("max", lanes::combine(w, lanes::kMax, {running.max, best}));
  Tile decay = w.let("decay", lanes::shiftedExp2(w, running.max, max, factor));
  running.max = max;
  running.sum = w.apply("arith.mulf", {running.sum, decay});
  for (Tile &output : running.output)
    output = w.apply("arith.mulf", {output, decay});

  std::vector<Tile> weights;
  for (const Tile &score : scores) {
    Tile weight = w.let("weight", lanes::shiftedExp2(w, score, max, factor));
    running.sum = w.let("sum", w.sum(running.sum, weight));
    weights.push_back(roundWeights(w, weight, attention.dtype));
  }
  return weights;
}

/// A hidden key has weight 0, but 0 times a NaN or an infinity of V is NaN,
/// which would reach queries that must not see it. So from the subgroup's first
/// query on, such values are left out here, and `addOwnInfinities` makes up for
/// it.
Tile AttentionWriter::withoutOwnInfinities(const Tile &values,
                                           const Index &key) {
  Tile earlier = lanes::toI32(w, row - key);
  Condition isEarlier =
      w.compare("arith.cmpi slt", counting(w, kLanes), earlier);
  // No tensor has i16 elements, so these are not tiles.
  const std::string type = "vector<16xi16>";
  auto op = [&](const auto &...text) {
    return w.compute(cat(text..., " : ", type));
  };
  std::string bits = w.compute(cat("arith.bitcast ", values.name, " : ",
                                   w.typeOf(values), " to ", type));
  std::string exponent = w.constant(
      cat("dense<", attention.dtype == ElementType::F16 ? 0x7C00 : 0x7F80,
          "> : ", type),
      "exponent_bits");
  Condition isFinite = Condition::named(
      op("arith.cmpi ne, ", op("arith.andi ", bits, ", ", exponent), ", ",
         exponent),
      isEarlier.test->type);
  std::string zero = w.constant("dense<0> : " + type, "zero");
  std::string kept =
      w.compute(cat("arith.select ", w.valueOf(isEarlier | isFinite), ", ",
                    bits, ", ", zero, " : ", isEarlier.test->type, ", ", type));
  return w.computeLike(values,
                       cat("arith.bitcast ", kept, " : ", type, " to "));
}

/// Adds each NaN and infinity in the subgroup's own rows of V to the queries
/// from that row on. No positive weight would change such a value.
void AttentionWriter::addOwnInfinities() {
  for (size_t j = 0; j < state.front().output.size(); ++j) {
    Fragments values =
        loadFragments(w, v, {.row = row, .column = int64_t(j) * kLanes},
                      {.tile = {p[Sg0], kLanes},
                       .message = {kQueriesPerDpas, kLanes},
                       .fragmentRows = kQueriesPerDpas});
    Tile total = lanes::scalar(w, 0);
    for (size_t i = 0; i < state.size(); ++i) {
      Tile wide = w.convert(values[i][0], ElementType::F32);
      Tile size = w.apply("math.absf", {wide});
      Condition isFinite = w.compare("arith.cmpf olt", size, eight(HUGE_VAL));
      Tile rest = w.select(isFinite, eight(0), wide);
      std::vector<Tile> totals(kQueriesPerDpas);
      for (int64_t query = 0; query < kQueriesPerDpas; ++query)
        totals[query] = total = w.sum(total, lanes::element(w, rest, query));
      state[i].output[j] =
          w.sum(state[i].output[j], lanes::vectorOf(w, totals));
    }
  }
}

void AttentionWriter::addValues(const Fragments &weights, const Index &key,
                                bool isEdge) {
  int64_t keys = std::ssize(weights.front()) * kLanes;
  Shape message = {isEdge ? kLanes : p[LoadVK], p[LoadVN]};
  for (int64_t left = 0; left < attention.depth; left += message[1]) {
    Fragments values = loadFragments(w, v, {.row = key, .column = left},
                                     {.tile = {keys, message[1]},
                                      .message = message,
                                      .fragmentRows = kLanes,
                                      .packed = true});
    for (size_t part = 0; part < values.size(); ++part)
      for (size_t j = left / kLanes; Tile fragment : values[part]) {
        if (isEdge && attention.causal)
          fragment = withoutOwnInfinities(fragment, key);
        for (size_t i = 0; i < state.size(); ++i)
          state[i].output[j] = w.let(
              "acc", w.dpas(weights[i][part], fragment, state[i].output[j]));
        ++j;
      }
  }
}

/// A loop over keys. At the edge, where some are hidden, it takes 16 at a time.
void AttentionWriter::loopOverKeys(const Index &from, const Index &to,
                                   bool isEdge) {
  auto pack = [&] {
    std::vector<Tile> all;
    for (const SoftmaxState &running : state) {
      all.insert(all.end(), {running.max, running.sum});
      all.insert(all.end(), running.output.begin(), running.output.end());
    }
    return all;
  };
  auto unpack = [&](const std::vector<Tile> &all) {
    auto next = all.begin();
    for (SoftmaxState &running : state) {
      running.max = *next++;
      running.sum = *next++;
      for (Tile &output : running.output)
        output = *next++;
    }
  };
  int64_t keys = isEdge ? kLanes : p[KTile];
  unpack(w.loop({.name = "key", .from = from, .to = to, .step = keys}, pack(),
                [&](const Index &key, const std::vector<Tile> &carried) {
                  unpack(carried);
                  if (!isEdge && p[PrefetchNb] > 0)
                    prefetch(key + p[PrefetchNb] * keys);
                  Fragments weights = scores(key, keys);
                  if (isEdge)
                    maskScores(weights, key);
                  for (size_t i = 0; i < state.size(); ++i)
                    weights[i] = weigh(state[i], weights[i]);
                  addValues(weights, key, isEdge);
                  return pack();
                }));
}

void AttentionWriter::write() {
  for (int64_t ahead = 0; ahead < p[PrefetchNb]; ++ahead)
    prefetch(ahead * p[KTile]);
  state.assign(
      p[Sg0] / kQueriesPerDpas,
      {.max = eight(lanes::kMax.neutral),
       .sum = eight(0),
       .output = std::vector<Tile>(attention.depth / kLanes, eight(0))});

  if (attention.causal) {
    Index edge = w.let("edge", minimum(row, seq) / p[KTile] * p[KTile]);
    loopOverKeys(0, edge, false);
    loopOverKeys(edge, minimum(row + p[Sg0], seq), true);
    addOwnInfinities();
  } else {
    Index edge = seq / p[KTile] * p[KTile];
    loopOverKeys(0, edge, false);
    if (!(seq - edge).is(0))
      loopOverKeys(edge, seq, true);
  }

  Matrix o = ofHead(3);
  for (int64_t top = 0; const SoftmaxState &running : state) {
    Tile sum = lanes::acrossLanes(w, lanes::kSum, running.sum);
    Tile factor = w.apply("arith.divf", {eight(1), sum});
    for (int64_t j = 0; j < std::ssize(running.output); ++j)
      storeTile(w, o, {.row = row + top, .column = j * kLanes},
                w.convert(w.apply("arith.mulf", {running.output[j], factor}),
                          o.type));
    top += kQueriesPerDpas;
  }
}

KernelSource attentionSource(const Kernel &kernel, const Point &p) {
  Attention attention(kernel);
  for (const auto &[tensor, layout] : attentionLayouts(attention, p))
    if (auto reason = whyNotDistributable(layout.sgData, layout))
      throw CandidateError(Status::CompileError, cat(tensor, ": ", *reason));
  AttentionTiling tiling(attention, p);
  KernelWriter w("attention", attention.tensors(),
                 {ceilDiv(attention.queries, p[Wg0]), attention.heads,
                  attention.sequences},
                 tiling.subgroups, KernelWriter::Level::Lane);
  AttentionWriter(w, attention, p).write();
  return KernelWriter::finish({&w}, kernel.target, p[Grf]);
}

} // namespace xetune
