// What becomes of a matmul's sums: A's scales, `accumulate`, the epilogue and
// the store.
#pragma once

#include "codegen/kernels/Blocks.h"
#include "space/matmul/Matmul.h"

namespace xetune {

/// Which of a problem's products a workgroup takes part in.
struct Product {
  Index batch, group;
  /// Where the group's rows end.
  std::optional<Index> end;
  /// Whether no tile reaches past the last row.
  bool hasAllRows = false;
};

void writeOutput(KernelWriter &w, const Matmul &mm, const Product &product,
                 const Tile &sums, const NamedLayout &layout, Place at);

} // namespace xetune
