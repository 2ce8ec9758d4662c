#include "space/attention/Attention.h"

#include "space/BlockIo.h"
#include "space/Prefetch.h"

namespace xetune {

using enum AttentionTiling::Knob;

Attention::Attention(const Problem &problem)
    : sequences(problem.extent("batch")), queries(problem.extent("seq")),
      batch(sequences.value), heads(problem.get<int64_t>("heads", 1)),
      seq(problem.get<int64_t>("seq")),
      headDim(problem.get<int64_t>("head_dim")),
      dtype(parseElementType(problem.get<std::string>("dtype"))),
      causal(problem.get<bool>("causal")), depth(roundUp(headDim, kLanes)) {
  // The second head's base may be the misaligned one.
  int64_t pitch = headDim * byteSize(dtype);
  uint64_t base =
      sequences.awkward() * heads > 1 ? queries.awkward() * pitch : 0;
  brokenRule = brokenSurfaceRule({.base = base,
                                  .width = pitch,
                                  .height = queries.awkward(),
                                  .pitch = pitch});
}

Attention::Attention(const Kernel &kernel) : Attention(kernel.problem) {
  while (blockRows > kernel.target.architecture.blockRows)
    blockRows /= 2;
}

std::vector<Tensor> Attention::tensors() const {
  Extents shape = {sequences, heads, queries, headDim};
  return {Tensor::of("Q", dtype, shape), Tensor::of("K", dtype, shape),
          Tensor::of("V", dtype, shape),
          Tensor::of("O", dtype, shape, Access::Write)};
}

AttentionTiling::AttentionTiling(const Attention &attention, const Point &p)
    : subgroups(ceilDiv(p[Wg0], p[Sg0])), tiles(ceilDiv(attention.seq, p[Wg0])),
      loadQ{kQueriesPerDpas, kLanes} {
  if (!attention.brokenRule)
    loadQ = {std::gcd(p[Sg0], attention.blockRows),
             std::gcd(attention.depth, 32)};
}

AttentionPrefetch::AttentionPrefetch(const Attention &attention, const Point &p)
    : shape{p[KTile], roundUp(attention.depth, 32)} {
  // The largest message that leaves one for each subgroup.
  int64_t subgroups = AttentionTiling(attention, p).subgroups;
  Shape message = {std::gcd(p[KTile], attention.blockRows), 32};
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
  return {{"Q", {grid, queries, tiling.loadQ}},
          {"K", {grid, keys, {kLanes, kLanes}}},
          {"V", {grid, keys, {p[LoadVK], p[LoadVN]}}},
          {"O", {grid, queries, {kQueriesPerDpas, kLanes}}}};
}

int64_t liveBytes(const Attention &attention, const Point &p) {
  // The output, the scores, each lane's maximum and sum, and one load of Q.
  int64_t floats = attention.depth + p[KTile] + 2 * kLanes;
  return p[Sg0] * (4 * floats + byteSize(attention.dtype) * 32);
}

} // namespace xetune
