// Attention and its config as plain values, shared by the rules, the cost
// model, the code generator and the reference.
#pragma once

#include "space/Family.h"

namespace xetune {

/// O = softmax(scale Q K^T) V, for each head of each sequence. The last query
/// stands at the last key's position, and sees the keys that `before` and
/// `after` allow. docs/attention.md has the other keys.
struct Attention {
  explicit Attention(const Problem &problem);
  /// Also takes `dpas`, `depth` and `blockRows` from the kernel's target.
  explicit Attention(const Kernel &kernel);

  /// `batch`, `seq` and `kv_seq`, which may be ranges.
  Extent sequences, queries, keys;
  int64_t batch, heads, kvHeads, seq, kvSeq, headDim, pageSize;
  ElementType dtype;
  /// How many keys a query sees on either side of its own, if not all.
  std::optional<int64_t> before, after;
  bool hasMask, tokensFirst;
  double scale, softcap;
  /// One dpas scores `rows` queries against `columns` keys. As many keys make
  /// the `depth` of one that adds their values.
  MatrixInstruction dpas = {};
  /// `headDim`, rounded up to whole dpas operands.
  int64_t depth = 0;
  /// Why block I/O cannot reach the tensors, or null.
  const char *brokenRule = nullptr;
  /// The most rows that one message loads or prefetches.
  int64_t blockRows = 32;

  /// With one query, the heads that share a key head are the rows of one tile.
  bool isDecode() const { return queries.is(1); }
  int64_t keysPerDpas() const { return dpas.columns; }
  int64_t group() const { return heads / kvHeads; }
  /// The rows of each matrix of queries, and how many a sequence has of those.
  Extent rows() const { return isDecode() ? group() : queries; }
  int64_t matrices() const { return isDecode() ? kvHeads : heads; }
  /// The keys that a query sees, on average.
  double seenKeys() const;

  /// Q, K and V; those of mask, block_table and seq_lens that it has; and O.
  std::vector<Tensor> tensors() const;
  /// For each split of the keys, a decode's output before it is normalized, and
  /// then 16 columns that start with its maximum and its sum.
  Tensor partials(int64_t splits) const;
};

/// A config. Axis 0 runs along the queries.
struct AttentionTiling {
  /// Positions in a `Point`.
  enum Knob : uint8_t {
    Sg0,
    Wg0,
    KTile,
    SplitKv,
    Grf,
    LoadVK,
    LoadVN,
    PrefetchNb,
    Online
  };

  AttentionTiling(const Attention &attention, const Point &p);

  int64_t subgroups;
  /// Workgroups for one matrix of queries, and one split of the keys.
  int64_t tiles;
  /// The rows and columns of a message that loads Q.
  Shape loadQ;
};

/// The prefetch of one step's tile of K or V, which the subgroups share out. Of
/// a paged cache, it is 16 keys of that.
struct AttentionPrefetch {
  AttentionPrefetch(const Attention &attention, const Point &p);
  Shape shape;
  Layout layout;
};

std::map<std::string, Layout> attentionLayouts(const Attention &attention,
                                               const Point &p);

/// The bytes that a subgroup holds from one step to the next, and its scores.
int64_t liveBytes(const Attention &attention, const Point &p);

// The family's parts. The knobs and the rules keep references to their
// arguments.
std::vector<Knob> attentionKnobs(const Attention &attention,
                                 const Target &target);
std::vector<Rule> attentionRules(const Attention &attention,
                                 const Architecture &architecture);
Estimate estimateAttention(const Attention &attention, const Target &target,
                           const Point &p, const BinaryInfo *binary);

} // namespace xetune
