// Where the queries, keys and values lie, and which keys a query sees.
#pragma once

#include "codegen/kernels/Scattered.h"
#include "space/attention/Attention.h"

namespace xetune {

class AttentionOperands {
public:
  AttentionOperands(KernelWriter &w, const Attention &attention,
                    const Point &p);

  /// The matrix of Q or O.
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
  /// What is added to the scores of `count` keys from `key` on, in f32.
  Tile maskAt(const Index &key, int64_t count) const;
  /// 16 elements of one row, or `count` of them.
  Tile gatherRow(const Matrix &from, const Place &at,
                 int64_t count = kLanes) const;
  /// Whether each query sees each of `count` keys from `key` on. With a `count`
  /// of 1, that key's column is repeated 16 times.
  Condition sees(const Index &key, int64_t count) const;

  /// The layout of a tile that has a row for each query, and `columns`.
  NamedLayout byQuery(std::string name, int64_t columns,
                      const Shape &inst) const;
  /// The layout of a tile that every subgroup needs whole.
  NamedLayout shared(std::string name, const Shape &shape,
                     const Shape &inst) const;
  NamedLayout ofSums(int64_t columns) const {
    return byQuery("sums", columns, {dpas.rows, dpas.columns});
  }
  KernelWriter::DpasLayouts operandsOf(int64_t depth, int64_t columns) const;

  KernelWriter &w;
  const Attention &attention;
  const MatrixInstruction &dpas = attention.dpas;
  const int64_t keysPerDpas = attention.keysPerDpas();
  /// The online softmax is written at workgroup level. Its queries are a
  /// workgroup's, and else a subgroup's; `height` is how many those are.
  const bool isOnline;
  const int64_t height, subgroups;
  /// The keys of one step of the online softmax.
  const int64_t span;
  /// `matrix` is a head, or for a decode a key head.
  Index sequence, matrix, split;
  /// The first query, and the number of keys in its sequence.
  Index row, length;
  /// The keys that the queries pass, and those that all of them see.
  Index first, end, firstOfAll, endOfAll;

private:
  Matrix headOf(const Tensor &tensor, const Index &outer,
                const Index &head) const;
  void findKeys(const Point &p);

  std::vector<Tensor> tensors;
};

} // namespace xetune
