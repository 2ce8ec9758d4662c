#include "space/attention/Attention.h"

#include "space/Prefetch.h"
#include "space/Strides.h"

#include <cmath>
#include <utility>

namespace xetune {

using enum AttentionTiling::Knob;

static std::vector<Tensor> tensorsOf(const Attention &a,
                                     const Problem &problem) {
  using enum ElementType;
  Extents ofQueries = a.inOrder<Extent>({a.sequences, a.heads, a.queries},
                                        a.headDim, a.isRagged ? 3 : 4);
  Extent pages = ceilDiv(a.keys, std::max<int64_t>(a.pageSize, 1));
  AttentionAxes<Extent> ofKeys = {a.sequences, a.kvHeads, a.keys};
  if (a.pageSize)
    ofKeys = {problem.extent("pages", a.sequences * pages), a.kvHeads,
              a.pageSize};
  std::vector<Tensor> all = {Tensor::of("Q", a.dtype, ofQueries)};
  for (const char *name : {"K", "V"}) {
    all.push_back(
        Tensor::of(name, a.kvType, a.inOrder<Extent>(ofKeys, a.headDim)));
    all.back().isPool = a.pageSize > 0;
  }
  if (a.hasMask)
    all.push_back(Tensor::of("mask", a.dtype, {a.queries, a.keys}));
  if (a.hasSinks)
    all.push_back(Tensor::of("sinks", a.dtype, {a.heads}));
  if (a.pageSize)
    all.insert(all.end(), {Tensor::of("block_table", I32, {a.sequences, pages}),
                           Tensor::of("seq_lens", I32, {a.sequences})});
  if (a.isRagged)
    all.push_back(Tensor::of("query_offsets", I32, {a.sequences + 1}));
  if (a.isQuantized())
    all.insert(all.end(), {Tensor::of("k_scale", F32, {1}),
                           Tensor::of("v_scale", F32, {1})});
  all.push_back(Tensor::of("O", a.dtype, ofQueries, Access::Write));
  return withStrides(problem, std::move(all));
}

/// Q, K, V or O at its worst-case size, with the matrices that a kernel sees in
/// it as the last two of four axes. Their pitch counts even with one row.
static Tensor asMatrices(const Attention &attention, Tensor tensor) {
  std::ranges::transform(std::exchange(tensor.extents, {}),
                         tensor.shape.begin(), &Extent::worstCase);
  AttentionAxes<int64_t> sizes = attention.axesOf(tensor.shape);
  AttentionAxes<int64_t> steps = attention.axesOf(stridesOf(tensor));
  if (attention.isDecode() && (tensor.name == "Q" || tensor.name == "O")) {
    sizes = {sizes.outer, attention.kvHeads, attention.group()};
    steps = {steps.outer, steps.head * attention.group(), steps.head};
  }
  tensor.shape = {sizes.outer, sizes.head, std::max<int64_t>(sizes.token, 2),
                  attention.headDim};
  tensor.strides = {steps.outer, steps.head, steps.token, 1};
  return tensor;
}

Attention::Attention(const Problem &problem)
    : sequences(problem.extent("batch")), queries(problem.extent("seq")),
      keys(problem.extent("kv_seq", queries)), batch(sequences.value),
      seq(queries.value), heads(problem.get<int64_t>("heads", 1)),
      kvHeads(problem.get("kv_heads", heads)), kvSeq(keys.value),
      headDim(problem.get<int64_t>("head_dim")),
      pageSize(problem.get<int64_t>("page_size")),
      dtype(parseElementType(problem.get<std::string>("dtype"))),
      kvType(parseElementType(problem.get("kv_dtype", toString(dtype)))),
      hasMask(problem.get<bool>("mask")), hasSinks(problem.get<bool>("sinks")),
      isRagged(problem.get<bool>("ragged")),
      tokensFirst(problem.get<std::string>("layout") == "bshd"),
      scale(problem.get("scale", 1 / std::sqrt(double(headDim)))),
      softcap(problem.get<double>("softcap")) {
  if (isRagged) {
    batch = std::min(batch, queries.value);
    seq = ceilDiv(queries.value, batch);
  }
  if (auto window = problem.get<int64_t>("window"))
    before = after = window - 1;
  if (problem.get<bool>("causal"))
    after = 0;
  if (isDecode())
    after.reset();
  tensors = tensorsOf(*this, problem);
  for (const char *name : {"Q", "K", "V", "O"})
    if (!brokenRule)
      brokenRule = brokenBlockRule(asMatrices(*this, named(tensors, name)),
                                   {.row = 2, .column = 3});
}

Attention::Attention(const Kernel &kernel) : Attention(kernel.problem) {
  dpas = kernel.target.architecture.matrixInstruction(dtype);
  depth = roundUp(headDim, dpas.depth);
  width = slices() == 1 ? depth : roundUp(ceilDiv(depth, slices()), 32);
  while (blockRows > kernel.target.architecture.blockRows)
    blockRows /= 2;
}

double Attention::seenKeys() const {
  // The sum over the queries of their positions plus `shift`, within the keys.
  auto total = [&](int64_t shift) {
    auto upTo = [&](int64_t count) {
      auto rising = double(std::clamp<int64_t>(count, 0, kvSeq));
      return rising * (rising - 1) / 2 +
             double(std::max<int64_t>(count - kvSeq, 0) * kvSeq);
    };
    return upTo(kvSeq + shift) - upTo(kvSeq - seq + shift);
  };
  return (total(after.value_or(seq + kvSeq) + 1) -
          total(-before.value_or(kvSeq))) /
         double(seq);
}

int64_t Attention::readKeys() const {
  int64_t fewest = isRagged ? queries.value / batch : seq;
  return std::min(kvSeq, fewest + before.value_or(kvSeq));
}

Shape Attention::queryOffsets(int64_t draw) const {
  int64_t count = sequences.value;
  // The queries after the last sequence are a server's padding.
  int64_t total = queries.value - (draw % 4 == 3 ? queries.value / 8 : 0);
  std::mt19937_64 random(draw);
  Shape offsets = {0, total};
  for (int64_t i = 1; i < count; ++i)
    if (draw == 0)
      offsets.push_back(i * total / count);
    else if (random() % 3 == 0) // One with no query, or with one.
      offsets.push_back(std::min(
          offsets[random() % offsets.size()] + int64_t(random() % 2), total));
    else
      offsets.push_back(int64_t(random() % (total + 1)));
  std::ranges::sort(offsets);
  return offsets;
}

Tensor Attention::partials(int64_t splits) const {
  return Tensor::of(
      "partials", ElementType::F32,
      {sequences, kvHeads, splits * slices(), group(), width + kLanes},
      Access::Write);
}

AttentionTiling::AttentionTiling(const Attention &attention, const Point &p)
    : subgroups(ceilDiv(p[Wg0], p[Sg0])),
      tiles(ceilDiv(attention.isDecode() ? attention.group() : attention.seq,
                    p[Wg0])),
      gridTiles(ceilDiv(attention.rows(), p[Wg0])),
      loadQ{attention.dpas.rows, attention.dpas.depth} {
  if (attention.isRagged)
    gridTiles = gridTiles + (attention.sequences + -1);
  if (!attention.brokenRule)
    loadQ = {std::gcd(p[Sg0], attention.blockRows),
             std::gcd(attention.depth, 32)};
}

AttentionPrefetch::AttentionPrefetch(const Attention &attention, const Point &p,
                                     int64_t columns) {
  int64_t line = 64 / byteSize(attention.kvType);
  shape = {attention.pageSize ? attention.keysPerDpas() : p[KTile],
           roundUp(columns, line)};
  // The largest message that leaves one for each subgroup.
  int64_t subgroups = AttentionTiling(attention, p).subgroups;
  Shape message = {std::gcd(shape[0], attention.blockRows), line};
  while (message[0] > 4 && product(shape) / product(message) < subgroups)
    message[0] /= 2;
  layout = prefetchLayout(shape, message, subgroups);
}

AttentionSharing::AttentionSharing(const Attention &attention, const Point &p)
    : keys(int64_t{p[KTile]} * p[ShareKv]),
      bytes(keys * (attention.depth + attention.width) *
            byteSize(attention.dtype)),
      ofK{attention.keysPerDpas(), std::gcd(attention.depth, 32)},
      ofV{p[LoadVK], p[LoadVN]} {}

std::map<std::string, Layout> attentionLayouts(const Attention &attention,
                                               const Point &p) {
  AttentionTiling tiling(attention, p);
  Shape grid = {tiling.subgroups, 1};
  const MatrixInstruction &dpas = attention.dpas;
  // Every subgroup reads all of the workgroup's K and V.
  return {{"Q", {grid, {p[Sg0], attention.depth}, tiling.loadQ}},
          {"K",
           {grid,
            {p[KTile], attention.depth},
            {attention.keysPerDpas(), dpas.depth}}},
          {"V", {grid, {p[KTile], attention.width}, {p[LoadVK], p[LoadVN]}}},
          {"O", {grid, {p[Sg0], attention.width}, {dpas.rows, dpas.columns}}}};
}

int64_t liveBytes(const Attention &attention, const Point &p) {
  // The output, the scores, each lane's maximum and sum, and one load of Q.
  int64_t floats = attention.width + p[KTile] + 2 * kLanes;
  return p[Sg0] * (4 * floats + byteSize(attention.dtype) * 32);
}

} // namespace xetune
