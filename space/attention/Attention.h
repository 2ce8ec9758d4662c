// Attention and its config as plain values, shared by the rules, the cost
// model, the code generator and the reference.
#pragma once

#include "space/Family.h"

namespace xetune {

/// O = softmax(Q K^T / sqrt(head_dim)) V, for each head of each batch. If
/// causal, a query sees only the keys up to its own position.
struct Attention {
  explicit Attention(const Problem &problem);
  /// Also takes the limits of the kernel's target.
  explicit Attention(const Kernel &kernel);

  /// `batch` and `seq`, which may be ranges.
  Extent sequences, queries;
  int64_t batch, heads, seq, headDim;
  ElementType dtype;
  bool causal;
  /// `headDim` in whole dpas operands.
  int64_t depth;
  /// Why block I/O cannot reach the tensors, or null.
  const char *brokenRule;
  /// The most rows that one message loads or prefetches.
  int64_t blockRows = 32;

  /// Q, K, V and O.
  std::vector<Tensor> tensors() const;
};

/// The queries in one dpas.
constexpr int64_t kQueriesPerDpas = 8;

/// A config. Axis 0 runs along the queries.
struct AttentionTiling {
  /// Positions in a `Point`.
  enum Knob : uint8_t { Sg0, Wg0, KTile, Grf, LoadVK, LoadVN, PrefetchNb };

  AttentionTiling(const Attention &attention, const Point &p);

  int64_t subgroups;
  /// Workgroups for one head.
  int64_t tiles;
  /// The rows and columns of a message that loads Q.
  Shape loadQ;
};

/// The prefetch of one step's tile of K or V, which the subgroups share out.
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
                                 const Architecture &architecture);
std::vector<Rule> attentionRules(const Attention &attention,
                                 const Architecture &architecture);
Estimate estimateAttention(const Attention &attention, const Target &target,
                           const Point &p, const BinaryInfo *binary);

} // namespace xetune
