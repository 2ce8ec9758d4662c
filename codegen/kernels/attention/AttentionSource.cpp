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

/// What turns a difference of scores into an exponent of 2. A plain score is
/// not scaled before.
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
        factor(exponentFactor(attention)),
        hidesKeys(attention.before || attention.after) {}

  void write();

private:
  Tile eight(double value) {
    return w.splat(value, ElementType::F32, {kQueriesPerDpas});
  }
  Tiles pack(const Index &key) const;
  Index unpack(const Tiles &all);
  void prefetch(const Index &key);
  Fragments products(const Index &key, int64_t keys, const Tiles &start);
  Fragments scores(const Index &key, int64_t keys);
  Tile withoutInfinities(const Tile &values);
  void addValues(const Fragments &weights, const Index &key, bool isCareful);
  void carefulStep(const Index &key);
  Fragments quickWeights(const Index &key);
  Index mainLoop(const Index &from);
  void addInfinities();
  void store();

  const Point &p;
  Matrix q;
  double factor;
  bool hidesKeys;
  std::vector<SoftmaxState> state;
  /// NaN once a careful step has left a value out, and else zero.
  Tile probe;
};

} // namespace

Tiles AttentionWriter::pack(const Index &key) const {
  Tiles all = {w.let("key", lanes::toI32(w, key)), probe};
  for (const SoftmaxState &running : state) {
    all.insert(all.end(), {running.max, running.sum});
    all.insert(all.end(), running.output.begin(), running.output.end());
  }
  return all;
}

/// Returns the key.
Index AttentionWriter::unpack(const Tiles &all) {
  auto next = all.begin() + 1;
  probe = *next++;
  for (SoftmaxState &running : state) {
    running.max = *next++;
    running.sum = *next++;
    for (Tile &output : running.output)
      output = *next++;
  }
  return lanes::toIndex(all.front());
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

/// Q is read again at each step. Intel's compiler would move a load from before
/// the loop into it anyway, to free the registers.
Fragments AttentionWriter::products(const Index &key, int64_t keys,
                                    const Tiles &start) {
  Fragments all;
  for (const Tile &each : start)
    all.emplace_back(keys / kLanes, each);
  std::vector<Keys> parts;
  for (int64_t done = 0; done < keys; done += kLanes)
    parts.push_back(keysOf("K", key + done));
  Shape message = AttentionTiling(attention, p).loadQ;
  Fragments queries;
  for (int64_t left = 0; left < attention.depth; left += kLanes) {
    if (left % message[1] == 0)
      queries = loadFragments(w, q, {.row = row, .column = left},
                              {.tile = {p[Sg0], message[1]},
                               .message = message,
                               .fragmentRows = kQueriesPerDpas});
    Tiles transposed;
    for (const auto &[from, top] : parts)
      transposed.push_back(loadFragments(w, from, {.row = left, .column = top},
                                         {.tile = {kLanes, kLanes},
                                          .message = {kLanes, kLanes},
                                          .fragmentRows = kLanes,
                                          .packed = true,
                                          .transposed = true})[0][0]);
    for (size_t j = 0; j < transposed.size(); ++j)
      for (size_t i = 0; i < all.size(); ++i)
        all[i][j] =
            w.let("scores", w.dpas(queries[i][left % message[1] / kLanes],
                                   transposed[j], all[i][j]));
  }
  return all;
}

Fragments AttentionWriter::scores(const Index &key, int64_t keys) {
  Fragments all = products(key, keys, Tiles(state.size(), eight(0)));
  double cap = attention.softcap;
  for (int64_t i = 0; i < std::ssize(all); ++i)
    for (int64_t j = 0; Tile &score : all[i]) {
      // tanh(x) is 2 logistic(2x) - 1.
      if (cap > 0)
        score =
            w.apply("math.fma", {logistic(w, score, 2 * attention.scale / cap),
                                 eight(2 * cap), eight(-cap)});
      if (attention.hasMask)
        score = w.apply("math.fma",
                        {score, eight(cap > 0 ? 1 : attention.scale),
                         maskAt(i * kQueriesPerDpas, key + j++ * kLanes)});
    }
  return all;
}

/// A hidden key has weight 0, but 0 times a NaN or an infinity of V is NaN,
/// which would reach queries that must not see it. So a careful step leaves
/// such values out, and `addInfinities` makes up for it.
Tile AttentionWriter::withoutInfinities(const Tile &values) {
  probe = w.let("probe",
                w.dpas(w.cast("arith.bitcast",
                              w.splat(0, ElementType::I16, {kQueriesPerDpas}),
                              values.type, {kQueriesPerDpas}),
                       values, probe));
  Tile bits = w.cast("arith.bitcast", values, ElementType::I16, values.shape);
  Tile exponent =
      w.splatLike(attention.dtype == ElementType::F16 ? 0x7C00 : 0x7F80, bits);
  Condition isFinite = w.compare(
      "arith.cmpi ne", w.apply("arith.andi", {bits, exponent}), exponent);
  return w.cast("arith.bitcast", w.select(isFinite, bits, w.splatLike(0, bits)),
                values.type, values.shape);
}

/// Adds each NaN and infinity of V to the queries that see it. No positive
/// weight would change such a value, and nor does adding it twice.
void AttentionWriter::addInfinities() {
  Tile total = lanes::acrossLanes(w, lanes::kSum, lanes::element(w, probe, 0));
  Index to = zeroUnless(w.compare("arith.cmpf uno", total, total), end);
  unpack(w.loop(
      {.name = "key", .from = first, .to = to}, pack(0),
      [&](const Index &key, const Tiles &carried) {
        unpack(carried);
        auto [from, top] = keysOf("V", key);
        for (int64_t j = 0; j < attention.depth / kLanes; ++j) {
          Tile value = w.convert(
              gatherFragment(w, from, {.row = top, .column = j * kLanes}, 1),
              ElementType::F32);
          Condition isFinite =
              w.compare("arith.cmpf olt", w.apply("math.absf", {value}),
                        lanes::scalar(w, HUGE_VAL));
          Tile rest = w.select(isFinite, lanes::scalar(w, 0), value);
          for (int64_t i = 0; SoftmaxState &running : state)
            running.output[j] = w.sum(
                running.output[j],
                w.select(sees(i++ * kQueriesPerDpas, key), rest, eight(0)));
        }
        return pack(0);
      }));
}

void AttentionWriter::addValues(const Fragments &weights, const Index &key,
                                bool isCareful) {
  Shape message = {isCareful ? kLanes : p[LoadVK], p[LoadVN]};
  std::vector<Keys> parts;
  for (int64_t done = 0; done < std::ssize(weights.front()) * kLanes;
       done += message[0])
    parts.push_back(keysOf("V", key + done, isCareful));
  for (int64_t left = 0; left < attention.depth; left += message[1])
    for (size_t part = 0; const auto &[from, top] : parts)
      for (const Tiles &values :
           loadFragments(w, from, {.row = top, .column = left},
                         {.tile = message,
                          .message = message,
                          .fragmentRows = kLanes,
                          .packed = true})) {
        for (size_t j = left / kLanes; Tile fragment : values) {
          if (isCareful && hidesKeys)
            fragment = withoutInfinities(fragment);
          for (size_t i = 0; i < state.size(); ++i)
            state[i].output[j] = w.let(
                "acc", w.dpas(weights[i][part], fragment, state[i].output[j]));
          ++j;
        }
        ++part;
      }
}

void AttentionWriter::carefulStep(const Index &key) {
  Fragments weights = scores(key, kLanes);
  for (int64_t i = 0; SoftmaxState &running : state) {
    Condition visible =
        w.let("visible", sees(i * kQueriesPerDpas, key + w.laneId()));
    Tile score = w.select(visible, weights[i][0], eight(-HUGE_VAL));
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
    weights[i++][0] = lanes::roundQuickly(w, weight, attention.dtype);
  }
  addValues(weights, key, true);
}

/// Under the maximum so far. Plain scores get it subtracted for free, as the
/// value that their sums start from.
Fragments AttentionWriter::quickWeights(const Index &key) {
  bool isPlain = !attention.hasMask && attention.softcap == 0;
  Tiles starts;
  for (const SoftmaxState &running : state)
    starts.push_back(w.apply("arith.negf", {running.max}));
  Fragments all =
      isPlain ? products(key, p[KTile], starts) : scores(key, p[KTile]);
  for (size_t i = 0; i < all.size(); ++i)
    for (Tile &score : all[i])
      score = w.let("weight",
                    w.apply("math.exp2",
                            {w.apply("arith.mulf",
                                     {isPlain ? score : w.sum(score, starts[i]),
                                      eight(factor)})}));
  return all;
}

/// Returns the first key that it has not taken.
Index AttentionWriter::mainLoop(const Index &from) {
  // Well inside the range of f16.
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
    for (Tiles &ofEight : weights) {
      sums.push_back(lanes::combine(w, lanes::kSum, ofEight));
      for (Tile &weight : ofEight)
        weight = lanes::roundQuickly(w, weight, attention.dtype);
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

void AttentionWriter::store() {
  Matrix to =
      p[SplitKv] == 1
          ? queriesOf("O")
          : matrixOf(w, attention.partials(p[SplitKv]),
                     (sequence * attention.kvHeads + matrix) * p[SplitKv] +
                         split);
  for (Index top = row; const SoftmaxState &running : state) {
    Tile sum = lanes::acrossLanes(w, lanes::kSum, running.sum);
    Tiles columns = running.output;
    if (p[SplitKv] > 1)
      columns.push_back(w.select(w.laneId() < 1, running.max, sum));
    else
      for (Tile inverse = inverseOf(w, sum); Tile &column : columns)
        column = w.convert(w.apply("arith.mulf", {column, inverse}), to.type);
    for (int64_t j = 0; j < std::ssize(columns); ++j)
      storeTile(w, to, {.row = top, .column = j * kLanes}, columns[j]);
    top = top + kQueriesPerDpas;
  }
}

void AttentionWriter::write() {
  w.when(attention.pageSize && p[PrefetchNb] > 0 ? 0 < length : Condition(),
         [&] {
           for (int64_t ahead = 0; ahead < p[PrefetchNb]; ++ahead)
             prefetch(first + ahead * p[KTile]);
         });
  probe = eight(0);
  state.assign(p[Sg0] / kQueriesPerDpas,
               {.max = eight(lanes::kMax.neutral),
                .sum = eight(0),
                .output = Tiles(attention.depth / kLanes, eight(0))});
  unpack(w.repeat(
      pack(first),
      [&](const Tiles &carried) {
        return narrow(lanes::toIndex(carried[0])) < narrow(end);
      },
      [&](const Tiles &carried) {
        Index key = unpack(carried);
        carefulStep(key);
        return pack(mainLoop(key + kLanes));
      }));
  if (hidesKeys)
    addInfinities();
  store();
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
  source.scratch = {arguments.back()};
  return source;
}

} // namespace xetune
