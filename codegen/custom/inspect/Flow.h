// The tiles and the accesses of a user's kernel, with their layouts.
#pragma once

#include "codegen/compiler/passes/KernelLevel.h"
#include "space/Layout.h"

namespace xetune {

/// A vector or a descriptor's block, and how it is spread.
struct SpreadTile {
  /// A `stated` layout takes the place of the value's own.
  explicit SpreadTile(mlir::Value value,
                      mlir::xegpu::DistributeLayoutAttr stated = nullptr);

  Shape shape;
  int64_t bits = 0;
  /// Null, and `layout` empty, if nothing says how it is spread.
  mlir::xegpu::DistributeLayoutAttr attribute;
  /// `sgData` is filled in wherever `sgLayout` is given.
  Layout layout;

  bool isForWorkgroup() const { return !layout.sgLayout.empty(); }
  /// How many subgroups the layout is for, a slice's dropped dimensions too.
  int64_t subgroups() const;
  /// What one instruction works on.
  Shape instruction() const;
  /// How many of the elements one subgroup has.
  double subgroupElements() const;
  /// Equal for two dimensions that are dealt to the subgroups alike.
  Shape ownersAlong(size_t dim) const;
  std::string describe() const;
};

struct MemoryAccess {
  enum Kind { Load, Store, Prefetch, Update } kind;
  /// A memref, an address or a descriptor.
  mlir::Value place;
  /// What is moved; for block access, the descriptor.
  SpreadTile tile;

  static std::optional<MemoryAccess> of(mlir::Operation *op);
  bool isBlock() const {
    return mlir::isa<mlir::xegpu::TensorDescType>(place.getType());
  }
};

} // namespace xetune
