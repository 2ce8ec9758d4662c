// Fused attention at lane level. Each subgroup owns some queries and walks
// along the keys with a running maximum and sum, so no score ever reaches
// memory.
#include "codegen/Generate.h"
#include "codegen/lanes/Blocks.h"
#include "space/Error.h"
#include "space/attention/Attention.h"

#include <cmath>
#include <numbers>
#include <utility>

namespace xetune {
namespace {

using enum AttentionTiling::Knob;

/// What eight queries carry from one step to the next.
struct Running {
  /// The sum is over this lane's keys alone.
  Tile max, sum;
  std::vector<Tile> output;
};

class AttentionWriter {
public:
  AttentionWriter(KernelWriter &w, const Attention &attention, const Point &p);
  void write();

private:
  Matrix matrixOf(size_t argument) {
    return w.matrix(attention.tensors()[argument], head);
  }
  Tile eight(double value) {
    return w.splat(value, ElementType::F32, {kQueriesPerDpas}, {});
  }
  void prefetch(const Index &key);
  lanes::Pieces scores(const Index &key, int64_t keys);
  void maskScores(lanes::Pieces &scores, const Index &key);
  std::vector<Tile> weigh(Running &running, const std::vector<Tile> &scores);
  Tile withoutOwnInfinities(const Tile &values, const Index &key);
  void addValues(const lanes::Pieces &weights, const Index &key, bool isEdge);
  void walk(const Index &from, const Index &to, bool isEdge);
  void addOwnInfinities();

  KernelWriter &w;
  const Attention &attention;
  const Point &p;
  AttentionTiling tiling;
  Index head = 0, row = 0;
  Matrix q, k, v;
  std::vector<Running> state;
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
    : w(w), attention(attention), p(p), tiling(attention, p) {
  head = w.mul(w.workgroupId(2), attention.heads);
  head = w.add(head, w.workgroupId(1));
  // The last queries come first, since under a causal mask they take longest.
  Index top =
      w.mul(w.arith("subi", tiling.tiles - 1, w.workgroupId(0)), p[Wg0]);
  row = w.subgroupStart({p[Wg0], attention.depth},
                        attentionLayouts(attention, p).at("O"), top)[0];
  q = matrixOf(0);
  k = matrixOf(1);
  v = matrixOf(2);
}

void AttentionWriter::prefetch(const Index &key) {
  AttentionPrefetch plan(attention, p);
  for (const Matrix &matrix : {k, v})
    w.prefetch(matrix, plan.shape, plan.layout, key, 0);
}

/// Q is read again at each step. Intel's compiler would move a load from before
/// the loop into it anyway, to free the registers.
lanes::Pieces AttentionWriter::scores(const Index &key, int64_t keys) {
  lanes::Pieces all(state.size(), std::vector<Tile>(keys / kLanes, eight(0)));
  lanes::Pieces queries;
  int64_t held = tiling.loadQ[1];
  for (int64_t left = 0; left < attention.depth; left += kLanes) {
    if (left % held == 0)
      queries = lanes::loadBlocks(
          w, q, {{p[Sg0], held}, tiling.loadQ, kQueriesPerDpas}, row, left);
    std::vector<Tile> turned = lanes::loadBlocks(
        w, k.transposed(), {{kLanes, keys}, {kLanes, kLanes}, kLanes, true},
        left, key)[0];
    for (size_t j = 0; j < turned.size(); ++j)
      for (size_t i = 0; i < all.size(); ++i)
        all[i][j] =
            w.dpas(queries[i][left % held / kLanes], turned[j], all[i][j]);
  }
  return all;
}

/// Hides the keys that do not exist or lie in a query's future, among 16.
void AttentionWriter::maskScores(lanes::Pieces &scores, const Index &key) {
  Index own = w.add(key, lanes::id(w));
  Typed visible{w.compare("ult", own, attention.seq), "i1"};
  for (size_t i = 0; i < scores.size(); ++i) {
    if (attention.causal) {
      Tile ahead = lanes::toI32(
          w, w.arith("subi", own, w.add(row, int64_t(i) * kQueriesPerDpas)));
      visible = lanes::compare(w, "arith.cmpi sle", ahead,
                               counting(w, kQueriesPerDpas));
    }
    scores[i][0] = lanes::select(w, visible, scores[i][0], eight(-HUGE_VAL));
  }
}

/// A full conversion to bf16 takes ten instructions, to break ties and keep
/// NaN. Ties do not matter here, and a NaN is in the sum already.
static Tile roundWeights(KernelWriter &w, const Tile &weights,
                         ElementType type) {
  if (type != ElementType::BF16)
    return w.convert(weights, type);
  Tile bits = lanes::cast(w, "arith.bitcast", weights,
                          {"", ElementType::I32, weights.shape});
  Tile halves =
      lanes::cast(w, "vector.bitcast", w.sum(bits, w.splatLike(0x8000, bits)),
                  {"", type, {2 * kQueriesPerDpas}});
  std::vector<Tile> upper(kQueriesPerDpas);
  for (int64_t i = 0; i < kQueriesPerDpas; ++i)
    upper[i] = lanes::element(w, halves, 2 * i + 1);
  return lanes::vectorOf(w, upper);
}

/// Moves `running` to the new maximum, and returns the scores' weights under
/// it.
std::vector<Tile> AttentionWriter::weigh(Running &running,
                                         const std::vector<Tile> &scores) {
  double factor = std::numbers::log2e / std::sqrt(double(attention.headDim));
  Tile best = lanes::acrossLanes(w, lanes::kMax,
                                 lanes::combine(w, lanes::kMax, scores));
  Tile max = lanes::combine(w, lanes::kMax, {running.max, best});
  Tile decay = lanes::shiftedExp2(w, running.max, max, factor);
  running.max = max;
  running.sum = w.apply("arith.mulf", {running.sum, decay});
  for (Tile &output : running.output)
    output = w.apply("arith.mulf", {output, decay});

  std::vector<Tile> weights;
  for (const Tile &score : scores) {
    Tile weight = lanes::shiftedExp2(w, score, max, factor);
    running.sum = w.sum(running.sum, weight);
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
  Tile earlier = lanes::toI32(w, w.arith("subi", row, key));
  Typed isEarlier =
      lanes::compare(w, "arith.cmpi slt", counting(w, kLanes), earlier);
  const std::string type = "vector<16xi16>";
  auto op = [&](const auto &...text) {
    return w.define(cat(text..., " : ", type));
  };
  std::string bits = w.define(cat("arith.bitcast ", values.name, " : ",
                                  w.vectorType(values), " to ", type));
  std::string exponent =
      op("arith.constant dense<",
         attention.dtype == ElementType::F16 ? 0x7C00 : 0x7F80, ">");
  std::string isFinite =
      op("arith.cmpi ne, ", op("arith.andi ", bits, ", ", exponent), ", ",
         exponent);
  std::string keep = w.define(
      cat("arith.ori ", isEarlier.name, ", ", isFinite, " : ", isEarlier.type));
  std::string kept = w.define(cat("arith.select ", keep, ", ", bits, ", ",
                                  op("arith.constant dense<0>"), " : ",
                                  isEarlier.type, ", ", type));
  Tile result = values;
  result.name = w.define(
      cat("arith.bitcast ", kept, " : ", type, " to ", w.vectorType(values)));
  return result;
}

/// Adds each NaN and infinity in the subgroup's own rows of V to the queries
/// from that row on. No positive weight would change such a value.
void AttentionWriter::addOwnInfinities() {
  for (size_t j = 0; j < state.front().output.size(); ++j) {
    lanes::Pieces values = lanes::loadBlocks(
        w, v, {{p[Sg0], kLanes}, {kQueriesPerDpas, kLanes}, kQueriesPerDpas},
        row, int64_t(j) * kLanes);
    Tile total = lanes::scalar(w, 0);
    for (size_t i = 0; i < state.size(); ++i) {
      Tile wide = w.convert(values[i][0], ElementType::F32);
      Tile size = w.apply("math.absf", {wide});
      Typed isFinite =
          lanes::compare(w, "arith.cmpf olt", size, eight(HUGE_VAL));
      Tile rest = lanes::select(w, isFinite, eight(0), wide);
      std::vector<Tile> totals(kQueriesPerDpas);
      for (int64_t query = 0; query < kQueriesPerDpas; ++query)
        totals[query] = total = w.sum(total, lanes::element(w, rest, query));
      state[i].output[j] =
          w.sum(state[i].output[j], lanes::vectorOf(w, totals));
    }
  }
}

void AttentionWriter::addValues(const lanes::Pieces &weights, const Index &key,
                                bool isEdge) {
  int64_t keys = std::ssize(weights.front()) * kLanes;
  Shape message = {isEdge ? kLanes : p[LoadVK], p[LoadVN]};
  for (int64_t left = 0; left < attention.depth; left += message[1]) {
    lanes::Pieces values = lanes::loadBlocks(
        w, v, {{keys, message[1]}, message, kLanes, true}, key, left);
    for (size_t part = 0; part < values.size(); ++part)
      for (size_t j = left / kLanes; Tile piece : values[part]) {
        if (isEdge && attention.causal)
          piece = withoutOwnInfinities(piece, key);
        for (size_t i = 0; i < state.size(); ++i)
          state[i].output[j] =
              w.dpas(weights[i][part], piece, state[i].output[j]);
        ++j;
      }
  }
}

/// A loop over keys. At the edge, where some are hidden, it takes 16 at a time.
void AttentionWriter::walk(const Index &from, const Index &to, bool isEdge) {
  auto pack = [&] {
    std::vector<Tile> all;
    for (const Running &running : state) {
      all.insert(all.end(), {running.max, running.sum});
      all.insert(all.end(), running.output.begin(), running.output.end());
    }
    return all;
  };
  auto unpack = [&](const std::vector<Tile> &all) {
    auto next = all.begin();
    for (Running &running : state) {
      running.max = *next++;
      running.sum = *next++;
      for (Tile &output : running.output)
        output = *next++;
    }
  };
  int64_t keys = isEdge ? kLanes : p[KTile];
  unpack(w.loop(from, to, keys, pack(),
                [&](const Index &key, const std::vector<Tile> &carried) {
                  unpack(carried);
                  if (!isEdge && p[PrefetchNb] > 0)
                    prefetch(w.add(key, p[PrefetchNb] * keys));
                  lanes::Pieces weights = scores(key, keys);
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
  state.assign(p[Sg0] / kQueriesPerDpas,
               {eight(lanes::kMax.neutral), eight(0),
                std::vector<Tile>(attention.depth / kLanes, eight(0))});

  if (attention.causal) {
    Index edge =
        w.mul(w.arith("divui", w.arith("minui", row, attention.seq), p[KTile]),
              p[KTile]);
    walk(0, edge, false);
    walk(edge, w.arith("minui", w.add(row, p[Sg0]), attention.seq), true);
    addOwnInfinities();
  } else {
    int64_t edge = attention.seq / p[KTile] * p[KTile];
    walk(0, edge, false);
    if (edge < attention.seq)
      walk(edge, attention.seq, true);
  }

  Matrix o = matrixOf(3);
  for (int64_t top = 0; const Running &running : state) {
    Tile sum = lanes::acrossLanes(w, lanes::kSum, running.sum);
    Tile factor = w.apply("arith.divf", {eight(1), sum});
    Index at = w.add(row, std::exchange(top, top + kQueriesPerDpas));
    for (int64_t j = 0; j < std::ssize(running.output); ++j)
      lanes::storeBlock(
          w,
          w.convert(w.apply("arith.mulf", {running.output[j], factor}), o.type),
          o, at, j * kLanes);
  }
}

KernelSource attentionSource(const Kernel &kernel, const Point &p) {
  Attention attention(kernel.problem);
  for (const auto &[tensor, layout] : attentionLayouts(attention, p))
    if (auto reason = whyNotDistributable(layout.sgData, layout))
      throw CandidateError(Status::CompileError, cat(tensor, ": ", *reason));
  AttentionTiling tiling(attention, p);
  KernelWriter w("attention", attention.tensors(),
                 {tiling.tiles, attention.heads, attention.batch},
                 tiling.subgroups, KernelWriter::Level::Lane);
  AttentionWriter(w, attention, p).write();
  return KernelWriter::finish({&w}, kernel.target, p[Grf]);
}

} // namespace xetune
