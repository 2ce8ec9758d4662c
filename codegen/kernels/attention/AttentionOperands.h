// Where the queries, keys and values lie, and which keys a query sees.
#pragma once

#include "codegen/kernels/attention/QueryTile.h"

namespace xetune {

/// Where a head starts in Q, K, V or O, in elements. `outer` is a sequence or a
/// page.
Index offsetOfHead(KernelWriter &w, const Attention &attention,
                   const Tensor &tensor, const Index &outer, const Index &head);
/// What multiplies the operands that come from an 8-bit K or V. `name` is the
/// tensor that holds their scale.
Tile cacheScale(KernelWriter &w, const Attention &attention, const char *name);

class AttentionOperands : public QueryTile {
public:
  AttentionOperands(KernelWriter &w, const Attention &attention, const Point &p,
                    const QueryTile &tile);

  /// The matrix of Q or O.
  Matrix queriesOf(const std::string &name) const;
  struct Keys {
    Matrix matrix;
    Index row;
  };
  /// The rows of K or V from `key` on, which is below `length`. In a paged
  /// cache the matrix ends with the page, or with `exactly`, at the sequence's
  /// last key. 8-bit floats are bytes in it.
  Keys keysOf(const std::string &name, const Index &key,
              bool exactly = false) const;
  /// The transpose of `count` keys, for `depth` of their columns from `left`
  /// on.
  Tile loadKeys(const Keys &keys, const Index &left, int64_t depth,
                int64_t count) const;
  /// A tile of V as it is stored, from the slice's column `left` on. One of
  /// bytes may have more rows than are asked for.
  Tile loadValues(const Keys &keys, const Index &left, Shape shape,
                  Shape message) const;
  /// `count` rows of such a tile of K or V, from `top` on, as an operand of
  /// dpas. Of 8-bit floats, it lacks their `cacheScale`.
  Tile toOperand(const Tile &stored, int64_t top, int64_t count,
                 ElementType type) const;
  /// Any tile of V in f32, likewise without that scale. Unlike `toOperand`, it
  /// leaves each NaN in its place.
  Tile toFloats(const Tile &stored) const;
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
  /// The number of keys in the sequence, and the first column of the slice.
  Index length, column;
  /// The keys that the queries pass, and those that all of them see.
  Index first, end, firstOfAll, endOfAll;
  /// The keys that the whole workgroup passes, if it shares them.
  Index firstShared, endShared;

private:
  Matrix headOf(const Tensor &tensor, const Index &outer,
                const Index &head) const;
  void findKeys(const Point &p);

  const std::vector<Tensor> &tensors = attention.tensors;
};

} // namespace xetune
