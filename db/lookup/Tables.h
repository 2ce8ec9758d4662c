// What is stored for a problem, as tables. A winner is a table of one entry.
#pragma once

#include "db/lookup/Lookup.h"

#include <span>

namespace xetune {

using Layers = std::span<const std::unique_ptr<Winners>>;

struct StoredTable {
  /// Its config and its time are those at the size that was asked for, or at
  /// the largest. The time is 0 if that size was not timed.
  Winner winner;
  DispatchTable table;
  std::map<int64_t, double> timesUs;
  /// False for a part of a wider range's table, or for a sibling GPU's.
  bool isOwn = true;
  /// For a winner, where those that it beat are.
  Winners *layer = nullptr;
};

/// The best is first: a range's own tables, then others that cover it, then the
/// winners at one size. A plain problem has its own winners, or else the
/// kernels of the ranges that hold it.
std::vector<StoredTable> storedTables(Layers layers, const Kernel &kernel,
                                      const Query &query);

StoredTable asTable(Winner winner, Winners *layer = nullptr);

} // namespace xetune
