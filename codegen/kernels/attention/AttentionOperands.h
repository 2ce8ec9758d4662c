// Where a subgroup's queries, keys and values lie, and which keys it sees.
#pragma once

#include "codegen/kernels/Blocks.h"
#include "space/attention/Attention.h"

namespace xetune {

class AttentionOperands {
public:
  AttentionOperands(KernelWriter &w, const Attention &attention,
                    const Point &p);

  /// The subgroup's matrix of Q or O.
  Matrix queriesOf(const std::string &name) const;
  struct Keys {
    Matrix matrix;
    Index row;
  };
  /// The rows of K or V from `key` on, which is below `length`. In a paged
  /// cache the matrix ends with the page, or with `exactly`, at the sequence's
  /// last key.
  Keys keysOf(const std::string &name, const Index &key,
              bool exactly = false) const;
  /// What is added to the scores of eight queries and 16 keys, in f32.
  Tile maskAt(int64_t query, const Index &key) const;
  /// Which of the eight queries from `query` on see a key.
  Condition sees(int64_t query, const Index &key) const;

  KernelWriter &w;
  const Attention &attention;
  const MatrixInstruction &dpas = attention.dpas;
  const int64_t keysPerDpas = attention.keysPerDpas();
  /// `matrix` is a head, or for a decode a key head.
  Index sequence, matrix, split;
  /// The subgroup's first query, and the number of keys in its sequence.
  Index row, length;
  /// The keys that the subgroup passes, and those that all its queries see.
  Index first, end, firstOfAll, endOfAll;

private:
  Matrix headOf(const Tensor &tensor, const Index &outer,
                const Index &head) const;
  void findKeys(const Point &p);

  std::vector<Tensor> tensors;
};

} // namespace xetune
