// Attention and its config as plain values, shared by the rules, the cost
// model, the code generator and the reference.
#pragma once

#include "space/Family.h"

namespace xetune {

/// A size, a stride or a coordinate along each axis of Q, K, V or O but the
/// last. `outer` is that of the sequences or the pages.
template <typename T>
struct AttentionAxes {
  T outer, head, token;
};

/// O = softmax(scale Q K^T) V, for each head of each sequence. The last query
/// stands at the last key's position, and sees the keys that `before` and
/// `after` allow. docs/attention.md has the other keys.
struct Attention {
  explicit Attention(const Problem &problem);
  /// Also takes `dpas`, `depth`, `width` and `blockRows` from the kernel's
  /// target.
  explicit Attention(const Kernel &kernel);

  /// `batch`, `seq` and `kv_seq`, which may be ranges.
  Extent sequences, queries, keys;
  /// The sequences that have queries, and the most that one has. Of a ragged
  /// batch, they are those that it is timed with.
  int64_t batch, seq;
  int64_t heads, kvHeads, kvSeq, headDim, pageSize;
  ElementType dtype, kvType;
  /// How many keys a query sees on either side of its own, if not all.
  std::optional<int64_t> before, after;
  bool hasMask, hasSinks, isRagged, tokensFirst;
  double scale, softcap;
  /// Q, K and V; those of mask, sinks, block_table, seq_lens, query_offsets,
  /// k_scale and v_scale that it has; and O.
  std::vector<Tensor> tensors;
  /// One dpas scores `rows` queries against `columns` keys. As many keys make
  /// the `depth` of one that adds their values.
  MatrixInstruction dpas = {};
  /// `headDim`, rounded up to whole dpas operands.
  int64_t depth = 0;
  /// The columns of O that a workgroup computes. It is `depth` unless the head
  /// has several `slices`.
  int64_t width = 0;
  /// Why block I/O cannot reach the tensors, or null.
  const char *brokenRule = nullptr;
  /// The most rows that one message loads or prefetches.
  int64_t blockRows = 32;

  /// With one query, the heads that share a key head are the rows of one tile.
  bool isDecode() const { return queries.is(1) && !isRagged; }
  /// Whether K and V are 8-bit floats.
  bool isQuantized() const { return kvType != dtype; }
  /// The type in which the weights multiply V. An 8-bit float is quickest to
  /// widen to f16.
  ElementType weightType() const {
    return isQuantized() ? ElementType::F16 : dtype;
  }
  int64_t keysPerDpas() const { return dpas.columns; }
  /// The least that a message loads of K's columns, or of V's rows.
  int64_t loadDepth() const { return 32 / byteSize(kvType); }
  int64_t group() const { return heads / kvHeads; }
  /// Eight rows of a head above 256 would fill the largest register file. So
  /// each workgroup takes a slice of V's columns, and all compute the scores.
  int64_t slices() const { return ceilDiv(headDim, 256); }
  /// The rows of each matrix of queries, and how many a sequence has of those.
  /// A ragged batch's sequences share their matrices.
  Extent rows() const { return isDecode() ? group() : queries; }
  int64_t matrices() const { return isDecode() ? kvHeads : heads; }
  /// The keys that a query sees, on average.
  double seenKeys() const;
  /// The keys that any query of a sequence sees, at least.
  int64_t readKeys() const;

  /// Names the entries of a list that has one for each axis. A ragged Q or O
  /// has no outer axis, and gets 0 for it.
  template <typename T>
  AttentionAxes<T> axesOf(const std::vector<T> &all) const {
    if (all.size() == 3)
      return {0, all[1], all[0]};
    return {all[0], all[tokensFirst ? 2 : 1], all[tokensFirst ? 1 : 2]};
  }
  /// Undoes `axesOf`, for a tensor of `rank`.
  template <typename T>
  std::vector<T> inOrder(const AttentionAxes<T> &axes, const T &column,
                         size_t rank = 4) const {
    if (rank == 3)
      return {axes.token, axes.head, column};
    return {axes.outer, tokensFirst ? axes.token : axes.head,
            tokensFirst ? axes.head : axes.token, column};
  }

  /// The `query_offsets` that verify a ragged batch. Those of `draw` 0 are
  /// timed, and share the queries out evenly. The others have sequences of any
  /// length, of which some are empty. A large problem gets only draws 0 and 1.
  Shape queryOffsets(int64_t draw) const;
  /// For each split of the keys and each slice, a decode's output before it is
  /// normalized, and then 16 columns that start with its maximum and its sum.
  Tensor partials(int64_t splits) const;
};

/// The number of the first tile of a ragged batch's sequence, whose queries
/// start at `offset`. It leaves room for the tiles of all sequences before it.
template <typename T>
T firstTileOf(const T &offset, const T &sequence, int64_t height) {
  return offset / height + sequence;
}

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
    Online,
    ShareKv
  };

  AttentionTiling(const Attention &attention, const Point &p);

  int64_t subgroups;
  /// The tiles of one head of a sequence that have queries.
  int64_t tiles;
  /// Workgroups for one matrix of queries, one split of the keys and one slice.
  /// A ragged batch has one to spare between any two sequences.
  Extent gridTiles;
  /// The rows and columns of a message that loads Q.
  Shape loadQ;
};

/// The prefetch of one step's tile of K or V, which the subgroups share out. Of
/// a paged cache, it is 16 keys of that.
struct AttentionPrefetch {
  AttentionPrefetch(const Attention &attention, const Point &p,
                    int64_t columns);
  Shape shape;
  Layout layout;
};

/// What a workgroup with `share_kv` keeps in SLM at once, and the keys and
/// columns of the pieces that its subgroups bring there.
struct AttentionSharing {
  AttentionSharing(const Attention &attention, const Point &p);
  int64_t keys, bytes;
  Shape ofK, ofV;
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
