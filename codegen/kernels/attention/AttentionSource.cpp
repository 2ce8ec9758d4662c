// Fused attention. Each subgroup owns some queries and loops over the keys with
// a running maximum and sum, so no score ever reaches memory.
//
// The ordinary online softmax brings the maximum up to date in each step, which
// is called a careful step here. But the maximum only keeps the weights in
// range, and seldom grows by much. So the default's main loop takes it as it
// is. That loop ends when a weight gets too large, or keys are hidden, and a
// careful step of 16 keys follows. Subgroups then take different branches.
#include "codegen/kernels/Activations.h"
#include "codegen/kernels/Generate.h"
#include "codegen/kernels/attention/AttentionOutput.h"
#include "codegen/kernels/attention/SharedKeys.h"
#include "space/Error.h"

#include <cmath>

namespace xetune {

using enum AttentionTiling::Knob;

namespace {

class AttentionWriter : public AttentionOperands {
public:
  AttentionWriter(KernelWriter &w, const Attention &attention, const Point &p,
                  const QueryTile &tile)
      : AttentionOperands(w, attention, p, tile), p(p), q(queriesOf("Q")),
        factor(exponentFactor(attention)) {
    if (attention.isQuantized())
      keyScale = cacheScale(w, attention, "k_scale");
  }

  void write();

private:
  Tile perQuery(double value, int64_t columns) {
    return splat(w.b, value, ElementType::F32, {height, columns});
  }
  /// The weights as an operand of dpas. A NaN reaches the output through the
  /// sum.
  Tile rounded(const Tile &weights) const {
    return roundQuickly(weights, attention.weightType(), {.never = true});
  }
  /// LLVM's main branch finds no layout for a tile that is both reduced and
  /// used otherwise, unless it is told one.
  Tile pinned(const Tile &tile) {
    if (!isOnline)
      return tile;
    auto layout = w.attributeOf(ofSums(tile.shape()[1]));
    return {w.b, mlir::xegpu::ConvertLayoutOp::create(
                     w.b, tile.value.getType(), tile.value, layout, layout)};
  }
  Tiles pack() const;
  void unpack(const Tiles &all);
  Tiles packWith(const Index &key) const;
  Index unpackKey(const Tiles &all);
  void prefetch(const Index &key);
  Tiles multiply(const Index &key, int64_t count);
  Tile scoreAtOnce(const Index &key, int64_t count);
  Tile toScores(Tile products, const Index &key);
  Tile product(const Tile &left, const Tile &right, const Tile &sums);
  void reset(int64_t columns, int64_t width);
  void recompute(const Index &left);
  void addValues(const Tiles &weights, const Index &key, bool isCareful);
  Tile carefulWeights(const Index &key, int64_t count);
  Tiles quickWeights(const Index &key);
  Index mainLoop(const Index &from, const Index &to);
  Index carefulStep(const Index &key);
  /// Repeats `turn`, which returns the first key that it has not taken.
  void takeKeys(const Index &from, const Index &to,
                const std::function<Index(const Index &)> &turn);
  void loopOverSharedKeys();
  void loopOnline();

  Tile totalWeight();
  void store(Index left);
  void recomputeIfNotFinite();

  const Point &p;
  Matrix q;
  double factor;
  Tile keyScale;
  /// The keys between two prefetches.
  int64_t stride = int64_t{p[KTile]} * std::max(p[ShareKv], 1);
  /// Set while the keys come from SLM.
  std::optional<SharedKeys> inSlm;
  /// What the queries carry from one step to the next. The sum has a column for
  /// each of 16 keys, and the output a tile for each message of V.
  Tile max, sum;
  Tiles output;
};

} // namespace

Tiles AttentionWriter::pack() const {
  Tiles all = {max, sum};
  llvm::append_range(all, output);
  return all;
}

/// Restores the state from what a loop carries.
void AttentionWriter::unpack(const Tiles &all) {
  max = all[0];
  sum = all[1];
  std::copy_n(all.begin() + 2, output.size(), output.begin());
}

/// A loop without a counter carries the current key first.
Tiles AttentionWriter::packWith(const Index &key) const {
  Tiles all = pack();
  all.insert(all.begin(), let("key", toI32(w.b, key)));
  return all;
}

Index AttentionWriter::unpackKey(const Tiles &all) {
  unpack({all.begin() + 1, all.end()});
  return toIndex(all.front());
}

void AttentionWriter::reset(int64_t columns, int64_t width) {
  max = splat(w.b, kMax.neutral, ElementType::F32, {height});
  sum = isOnline ? splatLike(0, max) : perQuery(0, keysPerDpas);
  output.assign(columns / width, perQuery(0, width));
}

void AttentionWriter::prefetch(const Index &key) {
  AttentionPrefetch ofK(attention, p, attention.depth);
  AttentionPrefetch ofV(attention, p, attention.width);
  for (int64_t done = 0; done < stride; done += ofK.shape[0])
    for (const auto &[name, plan, left] :
         {std::tuple("K", ofK, Index()), std::tuple("V", ofV, column)}) {
      auto [from, top] =
          keysOf(name, attention.pageSize ? minimum(key + done, length - 1)
                                          : key + done);
      prefetchTile(w, from, {.row = top, .column = left}, plan.shape,
                   {plan.layout, "prefetch"});
    }
}

/// The products of the queries with each 16 of `count` keys. Q is read again at
/// each step. Intel's compiler would move a load from before the loop into it
/// anyway, to free the registers.
Tiles AttentionWriter::multiply(const Index &key, int64_t count) {
  std::vector<Keys> parts;
  for (int64_t done = 0; done < count; done += keysPerDpas)
    parts.push_back(keysOf("K", key + done));
  Tiles sums(parts.size(), perQuery(0, keysPerDpas));
  Shape message = AttentionTiling(attention, p).loadQ;
  Tile queries;
  Tiles stored(parts.size());
  for (int64_t left = 0; left < attention.depth; left += dpas.depth) {
    if (left % message[1] == 0)
      queries =
          loadTile(w, q, {.row = row, .column = left}, {height, message[1]},
                   byQuery("load_q", message[1], message));
    int64_t within = left % attention.loadDepth();
    for (Index at = key;
         auto [part, loaded, products] : llvm::zip(parts, stored, sums)) {
      if (within == 0 && !inSlm)
        loaded = loadKeys(part, left, dpas.depth, keysPerDpas);
      Tile keys = inSlm
                      ? inSlm->keys(at, left)
                      : toOperand(loaded, within, dpas.depth, attention.dtype);
      at = at + keysPerDpas;
      products = let("scores",
                     product(sliceOf(queries, 1, left % message[1], dpas.depth),
                             keys, products));
    }
  }
  return sums;
}

/// The same as one tile.
Tile AttentionWriter::scoreAtOnce(const Index &key, int64_t count) {
  int64_t depth = attention.depth;
  NamedLayout loaded =
      byQuery("load_q", depth, AttentionTiling(attention, p).loadQ);
  KernelWriter::DpasLayouts operands = operandsOf(depth, count);
  Tile queries =
      w.relayout(loadTile(w, q, {.row = row}, {height, depth}, loaded), loaded,
                 operands.a);
  Tile keys = toOperand(loadKeys(keysOf("K", key), 0, depth, count), 0, depth,
                        attention.dtype);
  return let("scores", product(queries, keys, perQuery(0, count)));
}

Tile AttentionWriter::product(const Tile &left, const Tile &right,
                              const Tile &sums) {
  return w.dpas(left, right, sums,
                operandsOf(left.shape()[1], sums.shape()[1]));
}

/// Scales, caps and masks the products with the keys from `key` on.
Tile AttentionWriter::toScores(Tile products, const Index &key) {
  if (attention.isQuantized())
    products = products * keyScale;
  double cap = attention.softcap;
  // tanh(x) is 2 logistic(2x) - 1.
  if (cap > 0)
    products =
        fma(logistic(products, 2 * attention.scale / cap), 2 * cap, -cap);
  if (!attention.hasMask)
    return products;
  return fma(products, cap > 0 ? 1 : attention.scale,
             maskAt(key, products.shape()[1]));
}

/// Starts again, for the 16 columns from `left` on, and adds each NaN and
/// infinity of V only to the queries that see it. No positive weight would
/// change one.
void AttentionWriter::recompute(const Index &left) {
  auto isSpecial = [](const Tile &x) {
    return compare(FloatTest::UGE, abs(x), HUGE_VAL);
  };
  auto addFinite = [&](const Index &key, const Tiles &carried) {
    unpack(carried);
    Shape operand = {dpas.depth, dpas.columns};
    Tile values =
        sliceOf(loadValues(keysOf("V", key, true), left, operand, operand), 0,
                0, keysPerDpas);
    Tile floats = toFloats(values);
    if (attention.isQuantized())
      values = convert(floats, ElementType::F16);
    values =
        bitcast(select(isSpecial(floats), 0, bitcast(values, ElementType::I16)),
                attention.weightType());
    Tile weights = carefulWeights(key, keysPerDpas);
    output[0] = let("acc", product(weights, values, output[0]));
    return pack();
  };
  auto addSpecial = [&](const Index &key, const Tiles &carried) {
    unpack(carried);
    auto [from, top] = keysOf("V", key);
    Tile value =
        toFloats(gatherRow(from, {.row = top, .column = column + left}));
    value = select(isSpecial(value), value, 0);
    output[0] = output[0] + select(sees(key, 1), value, 0);
    return pack();
  };
  reset(kLanes, kLanes);
  Tiles finite =
      w.loop({.name = "key", .from = first, .to = end, .step = keysPerDpas},
             pack(), addFinite);
  unpack(w.loop({.name = "key", .from = first, .to = end}, finite, addSpecial));
}

void AttentionWriter::addValues(const Tiles &weights, const Index &key,
                                bool isCareful) {
  Shape message = {isCareful ? keysPerDpas : p[LoadVK], p[LoadVN]};
  std::vector<Keys> parts;
  for (int64_t done = 0; done < std::ssize(weights) * keysPerDpas;
       done += message[0])
    parts.push_back(keysOf("V", key + done, isCareful));
  for (int64_t left = 0; Tile &sums : output) {
    for (int64_t next = 0; const Keys &part : parts) {
      Tile stored = inSlm ? Tile() : loadValues(part, left, message, message);
      for (int64_t top = 0; top < message[0]; top += keysPerDpas, ++next) {
        Tile values =
            inSlm ? inSlm->values(key + next * keysPerDpas, left, message[1])
                  : toOperand(stored, top, keysPerDpas, attention.weightType());
        sums = let("acc", product(weights[next], values, sums));
      }
    }
    left += message[1];
  }
}

/// The softmax weights of `count` keys. It updates the maximum and the sum.
Tile AttentionWriter::carefulWeights(const Index &key, int64_t count) {
  Tile products = isOnline ? scoreAtOnce(key, count) : multiply(key, count)[0];
  Condition visible = let("visible", sees(key, count));
  Tile score = pinned(select(visible, toScores(products, key), -HUGE_VAL));
  Tile before = std::exchange(max, reduceRows(kMax, score, max));
  Tile decay = let("decay", shiftedExp2(before, max, factor));
  Tile weights =
      let("weights", pinned(shiftedExp2(score, perRow(max), factor)));
  sum = let("sum", isOnline ? fma(sum, decay, reduceRows(kSum, weights))
                            : fma(sum, perRow(decay), weights));
  for (Tile &sums : output)
    sums = sums * perRow(decay);
  return rounded(weights);
}

/// The weights of a whole step, relative to the maximum so far. For plain
/// scores, one instruction scales and shifts. It is off by no more than the
/// maximum's own rounding, and if that makes a weight overflow, a careful step
/// follows.
Tiles AttentionWriter::quickWeights(const Index &key) {
  Tiles weights = multiply(key, p[KTile]);
  for (Index at = key; Tile &each : weights) {
    Tile scores = toScores(each, at);
    each = let("weights", hasPlainScores(attention)
                              ? exp2(fma(scores, factor, perRow(max * -factor)))
                              : shiftedExp2(scores, perRow(max), factor));
    at = at + keysPerDpas;
  }
  return weights;
}

/// Returns the first key that it has not taken.
Index AttentionWriter::mainLoop(const Index &from, const Index &to) {
  // A weight up to this is well inside the range of f16.
  constexpr double kLargestWeight = 1 << 14;
  auto test = [&](const Tiles &carried) {
    Index next = narrow(toIndex(carried[0])) + p[KTile];
    return next < narrow(toIndex(carried.back())) + 1;
  };
  auto step = [&](const Tiles &carried) {
    Index key = unpackKey(carried);
    if (p[PrefetchNb] > 0 && !inSlm)
      prefetch(key + p[PrefetchNb] * stride);
    Tiles weights = quickWeights(key);
    Tile added =
        std::accumulate(weights.begin() + 1, weights.end(), weights[0]);
    for (Tile &each : weights)
      each = rounded(each);
    Condition fits =
        let("fits", compare(FloatTest::ULE, reduce(kMax, added, {0, 1}),
                            kLargestWeight));
    Tiles unchanged = packWith(key);
    unchanged.push_back(toI32(w.b, 0));
    return w.either(
        fits,
        [&] {
          sum = let("sum", sum + added);
          addValues(weights, key, false);
          Tiles next = packWith(key + p[KTile]);
          next.push_back(carried.back());
          return next;
        },
        unchanged);
  };
  // The last value is the end of its keys, and 0 once a weight is too large.
  Tiles carried = packWith(from);
  carried.push_back(
      let("limit",
          toI32(w.b, attention.before ? zeroUnless(firstOfAll < from + 1, to)
                                      : to)));
  return unpackKey(w.repeat(carried, test, step));
}

Index AttentionWriter::carefulStep(const Index &key) {
  addValues({carefulWeights(key, keysPerDpas)}, key, true);
  return key + keysPerDpas;
}

void AttentionWriter::takeKeys(
    const Index &from, const Index &to,
    const std::function<Index(const Index &)> &turn) {
  unpackKey(w.repeat(
      packWith(from),
      [&](const Tiles &carried) {
        Index key = narrow(toIndex(carried[0]));
        return key < narrow(to);
      },
      [&](const Tiles &carried) {
        return packWith(turn(unpackKey(carried)));
      }));
}

/// The workgroup fills SLM in step, and in between each subgroup goes its own
/// way. A careful step would leave too few keys for the last quick one, so the
/// first keys only give the maximum a start, and are then taken like the rest.
void AttentionWriter::loopOverSharedKeys() {
  max = w.either(first < end,
                 [&] {
                   AttentionWriter trial = *this;
                   trial.carefulWeights(first, keysPerDpas);
                   return Tiles{trial.max};
                 },
                 {max})[0];
  mlir::Value buffer = sharedBuffer(w, ElementType::I32,
                                    AttentionSharing(attention, p).bytes / 4);
  unpack(w.loop(
      {.name = "shared_key",
       .from = firstShared,
       .to = endShared,
       .step = stride},
      pack(), [&](const Index &start, const Tiles &carried) {
        unpack(carried);
        if (p[PrefetchNb] > 0)
          prefetch(start + p[PrefetchNb] * stride);
        inSlm.emplace(*this, p, buffer, start);
        Index stop = minimum(narrow(end), narrow(start) + stride);
        takeKeys(attention.before ? start + excess(first, start) : start, stop,
                 [&](const Index &from) {
                   Index key = mainLoop(from, minimum(narrow(endOfAll), stop));
                   return unpackKey(w.either(
                       narrow(key) < stop,
                       [&] { return packWith(carefulStep(key)); },
                       packWith(key)));
                 });
        inSlm.reset();
        return pack();
      }));
}

void AttentionWriter::loopOnline() {
  auto step = [&](const Index &key, const Tiles &carried) {
    unpack(carried);
    Tile weights = carefulWeights(key, span);
    Tile values = loadValues(keysOf("V", key, true), 0, {span, attention.width},
                             {p[LoadVK], p[LoadVN]});
    values = toOperand(values, 0, span, attention.weightType());
    output[0] = let("acc", product(weights, values, output[0]));
    return pack();
  };
  unpack(w.loop({.name = "key", .from = first, .to = end, .step = p[KTile]},
                pack(), [&](const Index &key, const Tiles &carried) {
                  if (p[PrefetchNb] > 0)
                    prefetch(key + p[PrefetchNb] * stride);
                  if (span == p[KTile])
                    return step(key, carried);
                  return w.loop({.name = "page_key",
                                 .from = key,
                                 .to = minimum(key + p[KTile], end),
                                 .step = span},
                                carried, step);
                }));
}

/// Of each query. A split decode's sinks are left to its second launch.
Tile AttentionWriter::totalWeight() {
  Tile total = isOnline ? sum : reduceRows(kSum, sum);
  if (!attention.hasSinks || p[SplitKv] > 1)
    return total;
  const Tensor &sinks = named(attention.tensors, "sinks");
  if (!attention.isDecode())
    return total + sinkWeights(attention, loadScalar(w, sinks, matrix), max);
  // Each row is a head, whose sink counts in the first lane. Intel's compiler
  // miscompiles a sum across lanes that all hold the same.
  Matrix ofGroup{.name = sinks.name,
                 .address = w.address(sinks, matrix * attention.group()),
                 .type = sinks.type,
                 .shape = {attention.group(), kLanes},
                 .strides = {1, 0}};
  Tile all = gatherTile(w, ofGroup, {.row = row},
                        {.shape = {height, kLanes},
                         .layout = byQuery("sinks", kLanes, {1, kLanes})});
  Tile once = select(w.coordinates(all.shape(), 1) < 1, all, -HUGE_VAL);
  return reduceRows(kSum, sinkWeights(attention, once, perRow(max)), total);
}

void AttentionWriter::store(Index left) {
  bool isSplit = p[SplitKv] > 1;
  Matrix to =
      isSplit ? matrixOf(w, attention.partials(p[SplitKv]),
                         ((sequence * attention.kvHeads + matrix) * p[SplitKv] +
                          split) *
                                 attention.slices() +
                             slice)
              : queriesOf("O");
  if (!isSplit)
    left = column + left;
  Tile total = totalWeight();
  Tile inverse = isSplit ? 1 : perRow(outputFactor(w, attention, total));
  for (const Tile &sums : output) {
    storeTile(w, to, {.row = row, .column = left},
              isSplit ? sums : convert(sums * inverse, to.type),
              ofSums(sums.shape()[1]));
    left = left + sums.shape()[1];
  }
  if (isSplit)
    storeTile(w, to, {.row = row, .column = attention.width},
              select(w.coordinates({height, kLanes}, 1) < 1, perRow(max),
                     perRow(total)),
              ofSums(kLanes));
}

/// A hidden key has weight 0, but 0 times a NaN or an infinity of V is NaN.
/// Such a value spoils the output of every query, so a subgroup tests only its
/// first.
void AttentionWriter::recomputeIfNotFinite() {
  std::optional<Tile> zeros;
  for (const Tile &sums : output) {
    Tile part = (isOnline ? sums : sliceOf(sums, 0, 0, 1)) * 0;
    zeros = zeros ? *zeros + part : part;
  }
  Tile probe = reduce(kSum, *zeros, {0, 1});
  w.loop(
      {.name = "left",
       .to = zeroUnless(compare(FloatTest::UNO, probe, probe), attention.width),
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
             prefetch((p[ShareKv] ? firstShared : first) + ahead * stride);
         });

  reset(attention.width, isOnline ? attention.width : p[LoadVN]);
  if (isOnline)
    loopOnline();
  else if (p[ShareKv])
    loopOverSharedKeys();
  else
    takeKeys(first, end, [&](const Index &key) {
      return mainLoop(carefulStep(key), endOfAll);
    });
  store(0);
  if (attention.before || attention.after)
    recomputeIfNotFinite();
}

KernelSource attentionSource(const Kernel &kernel, const Point &p) {
  Attention attention(kernel);
  for (const auto &[tensor, layout] : attentionLayouts(attention, p))
    if (auto reason = whyNotDistributable(layout.sgData, layout))
      throw CandidateError(Status::CompileError, cat(tensor, ": ", *reason));
  std::vector<Tensor> arguments = attention.tensors;
  if (p[SplitKv] > 1)
    arguments.back() = attention.partials(p[SplitKv]);
  KernelWriter w(kernel.target, p[Grf]);
  AttentionTiling tiling(attention, p);
  w.begin("attention", arguments,
          {tiling.gridTiles * (p[SplitKv] * attention.slices()),
           attention.matrices(), attention.isRagged ? 1 : attention.sequences},
          tiling.subgroups);
  QueryTile tile(w, attention, p);
  w.when(tile.hasQueries,
         [&] { AttentionWriter(w, attention, p, tile).write(); });
  if (p[SplitKv] == 1)
    return w.finish();
  writeMerge(w, attention, p[SplitKv]);
  KernelSource source = w.finish();
  source.signature.scratch = {arguments.back()};
  return source;
}

} // namespace xetune
