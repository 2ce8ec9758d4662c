// The keys and values that a workgroup has put in SLM, as operands of dpas. So
// they are loaded and widened once for all of its subgroups.
#pragma once

#include "codegen/kernels/attention/AttentionOperands.h"

namespace xetune {

class SharedKeys {
public:
  /// Writes the code that fills `buffer` with the keys from `first` on. Every
  /// subgroup must run it.
  SharedKeys(const AttentionOperands &operands, const Point &p,
             mlir::Value buffer, const Index &first);

  /// The transpose of the 16 keys from `key` on, for one dpas of their columns
  /// from `left` on.
  Tile keys(const Index &key, int64_t left) const;
  /// Their values, for `columns` from `left` on.
  Tile values(const Index &key, int64_t left, int64_t columns) const;

private:
  using Mover = std::function<void(const Index &key, const Index &left)>;
  /// Deals the pieces of K or V out to the subgroups.
  void forOwnPieces(const Shape &whole, const Shape &piece,
                    const Mover &move) const;
  /// In words, for a `key` that counts from `first`. The columns of V follow
  /// those of K.
  Index offsetsOf(const Index &key, const Index &left,
                  const Shape &words) const;
  void store(const Tile &operand, const Index &key, const Index &left) const;
  Tile load(const Index &key, int64_t left, int64_t columns,
            ElementType type) const;

  const AttentionOperands &operands;
  const Attention &attention = operands.attention;
  KernelWriter &w = operands.w;
  mlir::Value buffer;
  Index first;
  AttentionSharing plan;
};

} // namespace xetune
