// The accesses and reductions of `RowWriter` at workgroup level, for a compiler
// that distributes them itself. Only the accesses have a layout.
#pragma once

#include "codegen/kernels/Lanes.h"
#include "space/reduction/RowReduction.h"

namespace xetune {

class WholeRows {
public:
  WholeRows(KernelWriter &w, const RowReduction &rows, const Point &p);

  /// The workgroup's tile.
  const Shape shape;

  /// Which elements of the tile that starts at `column` are inside their row.
  Condition inside(const Index &column);
  /// An element past the end of its row repeats the first one, and a row past
  /// the last repeats the last. Without `column`, all are the first. A tensor
  /// that `isOneRow` gives that row for each.
  Tile load(const std::string &address, const std::optional<Index> &column,
            bool isOneRow);
  void store(const Tile &value, const std::string &address,
             const Index &column);
  /// A tile in which each element is the total of its row.
  Tile reduce(const lanes::Reduction &how, const Tile &value);

private:
  std::string spread(const std::string &perRow, std::string_view element);
  std::string everywhere(const Index &index);
  std::string apply(std::string_view op, const std::string &a,
                    const std::string &b);
  std::string columns(const Index &first);
  std::string access(const std::string &address, const std::string &offsets,
                     const Condition &mask, std::string_view policy);

  KernelWriter &w;
  const RowReduction &rows;
  const std::string indices, flags;
  NamedLayout layout;
  std::string starts;
  Condition rowInside;
};

} // namespace xetune
