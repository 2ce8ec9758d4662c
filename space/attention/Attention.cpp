#include "space/attention/Attention.h"

#include "space/BlockIo.h"
#include "space/Prefetch.h"
#include <cmath>

namespace xetune {

using enum AttentionTiling::Knob;

/// Checks the second head or sequence, since the first is always aligned.
static const char *brokenRuleOf(int64_t matrices, int64_t heads, int64_t rows,
                                int64_t width, bool tokensFirst) {
  int64_t pitch = tokensFirst ? heads * width : width;
  uint64_t base = matrices * heads > 1 ? rows * pitch : 0;
  return brokenSurfaceRule({.base = tokensFirst && heads > 1 ? width : base,
                            .width = width,
                            .height = rows,
                            .pitch = pitch});
}

Attention::Attention(const Problem &problem)
    : sequences(problem.extent("batch")), queries(problem.extent("seq")),
      keys(problem.extent("kv_seq", queries)), batch(sequences.value),
      heads(problem.get<int64_t>("heads", 1)),
      kvHeads(problem.get("kv_heads", heads)), seq(queries.value),
      kvSeq(keys.value), headDim(problem.get<int64_t>("head_dim")),
      pageSize(problem.get<int64_t>("page_size")),
      dtype(parseElementType(problem.get<std::string>("dtype"))),
      hasMask(problem.get<bool>("mask")),
      tokensFirst(problem.get<std::string>("layout") == "bshd"),
      scale(problem.get("scale", 1 / std::sqrt(double(headDim)))),
      softcap(problem.get<double>("softcap")) {
  if (auto window = problem.get<int64_t>("window"))
    before = after = window - 1;
  if (problem.get<bool>("causal"))
    after = 0;
  if (isDecode())
    after.reset();
  int64_t width = headDim * byteSize(dtype);
  brokenRule =
      brokenRuleOf(sequences.worstCase(), matrices(), rows().worstCase(), width,
                   tokensFirst && !isDecode());
  if (!brokenRule)
    brokenRule = brokenRuleOf(pageSize ? 2 : sequences.worstCase(), kvHeads,
                              pageSize ? pageSize : keys.worstCase(), width,
                              tokensFirst);
}

Attention::Attention(const Kernel &kernel) : Attention(kernel.problem) {
  dpas = kernel.target.architecture.matrixInstruction(dtype);
  depth = roundUp(headDim, dpas.depth);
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

std::vector<Tensor> Attention::tensors() const {
  auto of = [&](const char *name, const Extent &outer, int64_t count,
                const Extent &tokens) {
    return Tensor::of(name, dtype,
                      {outer, tokensFirst ? tokens : count,
                       tokensFirst ? count : tokens, headDim});
  };
  Extent pages = ceilDiv(keys, std::max<int64_t>(pageSize, 1));
  std::vector<Tensor> all = {of("Q", sequences, heads, queries)};
  for (const char *name : {"K", "V"})
    all.push_back(pageSize ? of(name, sequences * pages, kvHeads, pageSize)
                           : of(name, sequences, kvHeads, keys));
  if (hasMask)
    all.push_back(Tensor::of("mask", dtype, {queries, keys}));
  if (pageSize)
    all.insert(all.end(),
               {Tensor::of("block_table", ElementType::I32, {sequences, pages}),
                Tensor::of("seq_lens", ElementType::I32, {sequences})});
  all.push_back(of("O", sequences, heads, queries));
  all.back().access = Access::Write;
  return all;
}

Tensor Attention::partials(int64_t splits) const {
  return Tensor::of("partials", ElementType::F32,
                    {sequences, kvHeads, splits, group(), depth + kLanes},
                    Access::Write);
}

AttentionTiling::AttentionTiling(const Attention &attention, const Point &p)
    : subgroups(ceilDiv(p[Wg0], p[Sg0])),
      tiles(ceilDiv(attention.rows().value, p[Wg0])),
      loadQ{attention.dpas.rows, attention.dpas.depth} {
  if (!attention.brokenRule)
    loadQ = {std::gcd(p[Sg0], attention.blockRows),
             std::gcd(attention.depth, 32)};
}

AttentionPrefetch::AttentionPrefetch(const Attention &attention, const Point &p)
    : shape{attention.pageSize ? attention.keysPerDpas() : p[KTile],
            roundUp(attention.depth, 32)} {
  // The largest message that leaves one for each subgroup.
  int64_t subgroups = AttentionTiling(attention, p).subgroups;
  Shape message = {std::gcd(shape[0], attention.blockRows), 32};
  while (message[0] > 4 && product(shape) / product(message) < subgroups)
    message[0] /= 2;
  layout = prefetchLayout(shape, message, subgroups);
}

std::map<std::string, Layout> attentionLayouts(const Attention &attention,
                                               const Point &p) {
  AttentionTiling tiling(attention, p);
  Shape grid = {tiling.subgroups, 1};
  Shape queries = {p[Sg0], attention.depth};
  // Every subgroup reads all of K and V.
  Shape keys = {p[KTile], attention.depth};
  return {
      {"Q", {grid, queries, tiling.loadQ}},
      {"K", {grid, keys, {attention.keysPerDpas(), attention.dpas.depth}}},
      {"V", {grid, keys, {p[LoadVK], p[LoadVN]}}},
      {"O", {grid, queries, {attention.dpas.rows, attention.dpas.columns}}}};
}

int64_t liveBytes(const Attention &attention, const Point &p) {
  // The output, the scores, each lane's maximum and sum, and one load of Q.
  int64_t floats = attention.depth + p[KTile] + 2 * kLanes;
  return p[Sg0] * (4 * floats + byteSize(attention.dtype) * 32);
}

} // namespace xetune
