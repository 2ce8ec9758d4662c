// Which queries a workgroup of attention has.
#pragma once

#include "codegen/kernels/Scattered.h"
#include "space/attention/Attention.h"

namespace xetune {

struct QueryTile {
  QueryTile(KernelWriter &w, const Attention &attention, const Point &p);

  /// `matrix` is a head, or for a decode a key head.
  Index sequence, matrix, split, slice;
  /// The workgroup's first row in the matrix of queries. `row` is the same for
  /// the online softmax, and else the subgroup's.
  Index workgroupRow, row;
  /// The number of the query after the sequence's last.
  Index queryEnd;
  /// A ragged batch leaves some tiles without a query. Subgroups that share
  /// keys all stay while one has any.
  Condition hasQueries;
};

} // namespace xetune
