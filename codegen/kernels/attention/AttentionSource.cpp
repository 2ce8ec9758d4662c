// Fused attention at lane level. Each subgroup owns some queries and loops
// over the keys with a running maximum and sum, so no score ever reaches
// memory.
//
// The maximum only keeps the weights in range, and seldom grows by much. So the
// main loop takes it as it is. It ends when a weight gets too large, or keys
// are hidden, and then a careful step takes 16 keys and brings it up to date.
#include "codegen/kernels/Activations.h"
#include "codegen/kernels/Generate.h"
#include "codegen/kernels/Lanes.h"
#include "codegen/kernels/attention/AttentionOperands.h"
#include "space/Error.h"

#include <cmath>
#include <numbers>

namespace xetune {

using enum AttentionTiling::Knob;
using Tiles = KernelWriter::Tiles;

/// The factor that turns a difference of scores into an exponent of 2. Without
/// a mask or a cap, it includes the problem's scale.
static double exponentFactor(const Attention &attention) {
  bool isPlain = !attention.hasMask && attention.softcap == 0;
  return std::numbers::log2e * (isPlain ? attention.scale : 1);
}

/// A query that sees no key gives zeros.
static Tile inverseOf(KernelWriter &w, const Tile &sum) {
  Tile zero = w.splatLike(0, sum);
  return w.select(w.compare("arith.cmpf oeq", sum, zero), zero,
                  w.apply("arith.divf", {w.splatLike(1, sum), sum}));
}

namespace {

/// What eight queries carry from one step to the next.
struct SoftmaxState {
  /// The sum is over this lane's keys alone.
  Tile max, sum;
  Tiles output;
};

class AttentionWriter : AttentionOperands {
public:
  AttentionWriter(KernelWriter &w, const Attention &attention, const Point &p)
      : AttentionOperands(w, attention, p), p(p), q(queriesOf("Q")),
        factor(exponentFactor(attention)) {}

  void write();

private:
  /// The same value for each query of one dpas.
  Tile perQuery(double value) {
    return w.splat(value, ElementType::F32, {dpas.rows});
  }
  Tiles pack(const Index &key) const;
  Index unpack(const Tiles &all);
  void prefetch(const Index &key);
  Tiles multiply(Tiles sums, const std::vector<Keys> &parts);
  Tile toScores(Tile products, int64_t query, const Index &key);
  void reset(int64_t columns);
  void recompute(const Index &left);
  void addValues(const Fragments &weights, const Index &key, bool isCareful);
  Fragments carefulWeights(const Index &key);
  Fragments quickWeights(const Index &key);
  Index mainLoop(const Index &from);

  void store(const Index &left);
  void recomputeIfNotFinite();

  const Point &p;
  Matrix q;
  /// The shape of K or V as the second operand of a dpas.
  const Shape operand = {dpas.depth, dpas.columns};
  double factor;
  std::vector<SoftmaxState> state;
};

} // namespace

Tiles AttentionWriter::pack(const Index &key) const {
  Tiles all = {w.let("key", lanes::toI32(w, key))};
  for (const SoftmaxState &running : state) {
    all.insert(all.end(), {running.max, running.sum});
    all.insert(all.end(), running.output.begin(), running.output.end());
  }
  return all;
}

/// Restores the state from what a loop carries, and returns the current key.
Index AttentionWriter::unpack(const Tiles &all) {
  auto next = all.begin() + 1;

  for (SoftmaxState &running : state) {
    running.max = *next++;
    running.sum = *next++;
    for (Tile &output : running.output)
      output = *next++;
  }
  return lanes::toIndex(all.front());
}

void AttentionWriter::reset(int64_t columns) {
  state.assign(p[Sg0] / dpas.rows,
               {.max = perQuery(lanes::kMax.neutral),
                .sum = perQuery(0),
                .output = Tiles(columns / kLanes, perQuery(0))});
}

void AttentionWriter::prefetch(const Index &key) {
  AttentionPrefetch plan(attention, p);
  for (int64_t done = 0; done < p[KTile]; done += plan.shape[0])
    for (const char *name : {"K", "V"}) {
      auto [from, top] = keysOf(
          name, attention.pageSize ? minimum(key + done, length - 1) : key);
      prefetchTile(w, from, {.row = top}, plan.shape,
                   {plan.layout, "prefetch"});
    }
}

/// Adds to `sums` the products of each eight queries with each part's 16 keys.
/// Q is read again at each step. Intel's compiler would move a load from before
/// the loop into it anyway, to free the registers.
Tiles AttentionWriter::multiply(Tiles sums, const std::vector<Keys> &parts) {
  Shape message = AttentionTiling(attention, p).loadQ;
  Fragments queries;
  for (int64_t left = 0; left < attention.depth; left += dpas.depth) {
    if (left % message[1] == 0)
      queries = loadFragments(w, q, {.row = row, .column = left},
                              {.tile = {p[Sg0], message[1]},
                               .message = message,
                               .fragmentRows = dpas.rows});
    Tiles transposed;
    for (const auto &[from, top] : parts)
      transposed.push_back(loadFragments(w, from, {.row = left, .column = top},
                                         {.tile = operand,
                                          .message = operand,
                                          .fragmentRows = dpas.depth,
                                          .packed = true,
                                          .transposed = true})[0][0]);
    for (size_t j = 0; j < transposed.size(); ++j)
      for (size_t i = 0; i < queries.size(); ++i) {
        Tile &sum = sums[i * parts.size() + j];
        sum = w.let("scores", w.dpas(queries[i][left % message[1] / dpas.depth],
                                     transposed[j], sum));
      }
  }
  return sums;
}

/// Caps and masks the products of eight queries and 16 keys.
Tile AttentionWriter::toScores(Tile products, int64_t query, const Index &key) {
  double cap = attention.softcap;
  // tanh(x) is 2 logistic(2x) - 1.
  if (cap > 0)
    products =
        w.apply("math.fma", {logistic(w, products, 2 * attention.scale / cap),
                             perQuery(2 * cap), perQuery(-cap)});
  if (!attention.hasMask)
    return products;
  return w.apply("math.fma", {products, perQuery(cap > 0 ? 1 : attention.scale),
                              maskAt(query, key)});
}

/// Starts again, for the 16 columns from `left` on, and adds each NaN and
/// infinity of V only to the queries that see it. No positive weight would
/// change one.
void AttentionWriter::recompute(const Index &left) {
  auto isSpecial = [&](const Tile &x) {
    return w.compare("arith.cmpf uge", w.apply("math.absf", {x}),
                     lanes::scalar(w, HUGE_VAL));
  };
  auto addFinite = [&](const Index &key, const Tiles &carried) {
    unpack(carried);
    auto [from, top] = keysOf("V", key, true);
    Tile values = loadFragments(w, from, {.row = top, .column = left},
                                {.tile = operand,
                                 .message = operand,
                                 .fragmentRows = dpas.depth,
                                 .packed = true})[0][0];
    Tile bits = w.cast("arith.bitcast", values, ElementType::I16, values.shape);
    bits = w.select(isSpecial(w.convert(values, ElementType::F32)),
                    w.splatLike(0, bits), bits);
    values = w.cast("arith.bitcast", bits, values.type, values.shape);
    Fragments weights = carefulWeights(key);
    for (size_t i = 0; i < state.size(); ++i)
      state[i].output[0] =
          w.let("acc", w.dpas(weights[i][0], values, state[i].output[0]));
    return pack(0);
  };
  auto addSpecial = [&](const Index &key, const Tiles &carried) {
    unpack(carried);
    auto [from, top] = keysOf("V", key);
    Tile value =
        w.convert(gatherFragment(w, from, {.row = top, .column = left}, 1),
                  ElementType::F32);
    value = w.select(isSpecial(value), value, lanes::scalar(w, 0));
    for (int64_t i = 0; SoftmaxState &running : state)
      running.output[0] =
          w.sum(running.output[0],
                w.select(sees(i++ * dpas.rows, key), value, perQuery(0)));
    return pack(0);
  };
  reset(kLanes);
  Tiles finite =
      w.loop({.name = "key", .from = first, .to = end, .step = keysPerDpas},
             pack(0), addFinite);
  unpack(w.loop({.name = "key", .from = first, .to = end}, finite, addSpecial));
}

void AttentionWriter::addValues(const Fragments &weights, const Index &key,
                                bool isCareful) {
  Shape message = {isCareful ? keysPerDpas : p[LoadVK], p[LoadVN]};
  std::vector<Keys> parts;
  for (int64_t done = 0; done < std::ssize(weights.front()) * keysPerDpas;
       done += message[0])
    parts.push_back(keysOf("V", key + done, isCareful));
  for (int64_t left = 0; left < attention.depth; left += message[1])
    for (size_t part = 0; const auto &[from, top] : parts)
      for (const Tiles &values :
           loadFragments(w, from, {.row = top, .column = left},
                         {.tile = message,
                          .message = message,
                          .fragmentRows = dpas.depth,
                          .packed = true})) {
        for (size_t j = left / kLanes; const Tile &fragment : values) {
          for (size_t i = 0; i < state.size(); ++i)
            state[i].output[j] = w.let(
                "acc", w.dpas(weights[i][part], fragment, state[i].output[j]));
          ++j;
        }
        ++part;
      }
}

/// The softmax weights of one dpas's keys. It updates the maximum and the sum.
Fragments AttentionWriter::carefulWeights(const Index &key) {
  Tiles products =
      multiply(Tiles(state.size(), perQuery(0)), {keysOf("K", key)});
  Fragments weights;
  for (SoftmaxState &running : state) {
    int64_t query = std::ssize(weights) * dpas.rows;
    Condition visible = w.let("visible", sees(query, key + w.laneId()));
    Tile score =
        w.select(visible, toScores(products[weights.size()], query, key),
                 perQuery(-HUGE_VAL));
    Tile max = w.let(
        "max", lanes::combine(
                   w, lanes::kMax,
                   {running.max, lanes::acrossLanes(w, lanes::kMax, score)}));
    Tile decay =
        w.let("decay", lanes::shiftedExp2(w, running.max, max, factor));
    Tile weight = w.let("weight", lanes::shiftedExp2(w, score, max, factor));
    running.max = max;
    running.sum =
        w.let("sum", w.apply("math.fma", {running.sum, decay, weight}));
    for (Tile &output : running.output)
      output = w.apply("arith.mulf", {output, decay});
    // A NaN reaches the output through the sum.
    weights.push_back(
        {lanes::roundQuickly(w, weight, attention.dtype, /*keptNans=*/0)});
  }
  return weights;
}

/// The weights of a whole step, relative to the maximum so far. For plain
/// scores, one instruction scales and shifts. It is off by no more than the
/// maximum's own rounding, and if that makes a weight overflow, a careful step
/// follows.
Fragments AttentionWriter::quickWeights(const Index &key) {
  bool isPlain = !attention.hasMask && attention.softcap == 0;
  std::vector<Keys> parts;
  for (int64_t done = 0; done < p[KTile]; done += keysPerDpas)
    parts.push_back(keysOf("K", key + done));
  Tiles products =
      multiply(Tiles(state.size() * parts.size(), perQuery(0)), parts);
  Fragments weights(state.size());
  for (size_t at = 0; at < products.size(); ++at) {
    auto [i, j] = std::div(int64_t(at), std::ssize(parts));
    const Tile &max = state[i].max;
    Tile weight =
        isPlain
            ? w.apply(
                  "math.exp2",
                  {w.apply("math.fma",
                           {products[at], perQuery(factor),
                            w.apply("arith.mulf", {max, perQuery(-factor)})})})
            : lanes::shiftedExp2(
                  w,
                  toScores(products[at], i * dpas.rows, key + j * keysPerDpas),
                  max, factor);
    weights[i].push_back(w.let("weight", weight));
  }
  return weights;
}

/// Returns the first key that it has not taken.
Index AttentionWriter::mainLoop(const Index &from) {
  // A weight up to this is well inside the range of f16.
  constexpr double kLargestWeight = 1 << 14;
  auto test = [&](const Tiles &carried) {
    Index key = lanes::toIndex(carried[0]);
    return narrow(key) + p[KTile] < narrow(lanes::toIndex(carried.back())) + 1;
  };
  auto step = [&](const Tiles &carried) {
    Index key = unpack(carried);
    if (p[PrefetchNb] > 0)
      prefetch(key + int64_t{p[PrefetchNb]} * p[KTile]);
    Fragments weights = quickWeights(key);
    Tiles sums;
    for (Tiles &ofQueries : weights) {
      sums.push_back(lanes::combine(w, lanes::kSum, ofQueries));
      for (Tile &weight : ofQueries) // The sum has any NaN.
        weight =
            lanes::roundQuickly(w, weight, attention.dtype, /*keptNans=*/0);
    }
    Tile largest = lanes::acrossLanes(w, lanes::kMax,
                                      lanes::withinLane(w, lanes::kMax, sums));
    Condition fits = w.let("fits", w.compare("arith.cmpf ule", largest,
                                             lanes::scalar(w, kLargestWeight)));
    Tiles unchanged = pack(key);
    unchanged.push_back(lanes::toI32(w, 0));
    return w.either(
        fits,
        [&] {
          for (size_t i = 0; i < state.size(); ++i)
            state[i].sum = w.let("sum", w.sum(state[i].sum, sums[i]));
          addValues(weights, key, false);
          Tiles next = pack(key + p[KTile]);
          next.push_back(carried.back());
          return next;
        },
        unchanged);
  };
  // The last value is the end of its keys, and 0 once a weight is too large.
  Tiles carried = pack(from);
  carried.push_back(w.let(
      "limit", lanes::toI32(w, attention.before
                                   ? zeroUnless(firstOfAll < from + 1, endOfAll)
                                   : endOfAll)));
  return unpack(w.repeat(carried, test, step));
}

void AttentionWriter::store(const Index &left) {
  Matrix to =
      p[SplitKv] == 1
          ? queriesOf("O")
          : matrixOf(w, attention.partials(p[SplitKv]),
                     (sequence * attention.kvHeads + matrix) * p[SplitKv] +
                         split);
  for (Index top = row; const SoftmaxState &running : state) {
    Tile sum = lanes::acrossLanes(w, lanes::kSum, running.sum);
    for (int64_t j = 0; Tile values : running.output) {
      if (p[SplitKv] == 1)
        values = w.convert(w.apply("arith.mulf", {values, inverseOf(w, sum)}),
                           to.type);
      storeTile(w, to, {.row = top, .column = left + j++ * kLanes}, values);
    }
    if (p[SplitKv] > 1)
      storeTile(w, to, {.row = top, .column = attention.depth},
                w.select(w.laneId() < 1, running.max, sum));
    top = top + dpas.rows;
  }
}

/// A hidden key has weight 0, but 0 times a NaN or an infinity of V is NaN.
/// Such a value spoils the output of every query, so only the first is tested.
void AttentionWriter::recomputeIfNotFinite() {
  Tiles probes;
  for (const Tile &output : state.front().output)
    probes.push_back(w.apply(
        "arith.mulf", {lanes::element(w, output, 0), lanes::scalar(w, 0)}));
  Tile probe = lanes::acrossLanes(w, lanes::kSum,
                                  lanes::combine(w, lanes::kSum, probes));
  w.loop({.name = "left",
          .to = zeroUnless(w.compare("arith.cmpf uno", probe, probe),
                           attention.depth),
          .step = kLanes},
         {}, [&](const Index &left, Tiles nothing) {
           recompute(left);
           store(left);
           return nothing;
         });
}

void AttentionWriter::write() {
  w.when(attention.pageSize && p[PrefetchNb] > 0 ? 0 < length : Condition(),
         [&] {
           for (int64_t ahead = 0; ahead < p[PrefetchNb]; ++ahead)
             prefetch(first + ahead * p[KTile]);
         });

  reset(attention.depth);
  unpack(w.repeat(
      pack(first),
      [&](const Tiles &carried) {
        return narrow(lanes::toIndex(carried[0])) < narrow(end);
      },
      [&](const Tiles &carried) {
        Index key = unpack(carried);
        addValues(carefulWeights(key), key, true);
        return pack(mainLoop(key + keysPerDpas));
      }));

  store(0);
  if (attention.before || attention.after)
    recomputeIfNotFinite();
}

/// The second launch of a split decode, with a lane for each column of a head.
static KernelWriter writeMerge(const Attention &attention, int64_t splits) {
  Tensor partials = attention.partials(splits);
  Tensor output = attention.tensors().back();
  KernelWriter w("attention_merge", {partials, output},
                 {attention.group(), attention.kvHeads, attention.sequences},
                 attention.depth / kLanes, KernelWriter::Level::Lane);
  Index matrix = w.workgroupId(2) * attention.kvHeads + w.workgroupId(1);
  Index column = w.let("column", w.subgroupId() * kLanes + w.laneId());
  Tile zero = lanes::scalar(w, 0);
  Tiles totals = w.loop(
      {.name = "split", .to = splits},
      {lanes::scalar(w, lanes::kMax.neutral), zero, zero},
      [&](const Index &split, const Tiles &carried) {
        Index row =
            (matrix * splits + split) * attention.group() + w.workgroupId(0);
        std::string address = w.address(partials, row * partials.shape.back());
        Tile pair =
            lanes::loadChunk(w, address, partials.type, attention.depth, 2);
        Tile own = lanes::element(w, pair, 0);
        Tile max =
            w.let("max", lanes::combine(w, lanes::kMax, {carried[0], own}));
        auto merged = [&](const Tile &soFar, const Tile &part) {
          double factor = exponentFactor(attention);
          return w.apply(
              "math.fma",
              {soFar, lanes::shiftedExp2(w, carried[0], max, factor),
               w.apply("arith.mulf",
                       {part, lanes::shiftedExp2(w, own, max, factor)})});
        };
        return Tiles{
            max, w.let("sum", merged(carried[1], lanes::element(w, pair, 1))),
            w.let("acc",
                  merged(carried[2], lanes::loadChunk(w, address, partials.type,
                                                      column, 1)))};
      });
  Index head = matrix * attention.group() + w.workgroupId(0);
  lanes::storeChunk(
      w,
      w.convert(w.apply("arith.mulf", {totals[2], inverseOf(w, totals[1])}),
                output.type),
      w.address(output, head * attention.headDim), column,
      column < attention.headDim);
  return w;
}

KernelSource attentionSource(const Kernel &kernel, const Point &p) {
  Attention attention(kernel);
  for (const auto &[tensor, layout] : attentionLayouts(attention, p))
    if (auto reason = whyNotDistributable(layout.sgData, layout))
      throw CandidateError(Status::CompileError, cat(tensor, ": ", *reason));
  std::vector<Tensor> arguments = attention.tensors();
  if (p[SplitKv] > 1)
    arguments.back() = attention.partials(p[SplitKv]);
  KernelWriter w("attention", arguments,
                 {ceilDiv(attention.rows(), p[Wg0]) * p[SplitKv],
                  attention.matrices(), attention.sequences},
                 AttentionTiling(attention, p).subgroups,
                 KernelWriter::Level::Lane);
  AttentionWriter(w, attention, p).write();
  if (p[SplitKv] == 1)
    return KernelWriter::finish({&w}, kernel.target, p[Grf]);
  KernelWriter merge = writeMerge(attention, p[SplitKv]);
  KernelSource source =
      KernelWriter::finish({&w, &merge}, kernel.target, p[Grf]);
  source.signature.scratch = {arguments.back()};
  return source;
}

} // namespace xetune
