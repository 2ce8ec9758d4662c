// What becomes of a layout when its tile is reshaped.
#pragma once

#include "space/Layout.h"

namespace xetune {

/// For each dimension of the collapsed tile, the extents that it is split into:
/// {{16}, {8, 8}} relates a 16x64 tile to a 16x8x8 one.
using Split = std::vector<Shape>;

// Both need `sg_layout` and `sg_data`. They give nothing, and say why, if the
// reshape would hand an element to another subgroup.

/// Spreads `sg_layout` from the outside in, and the other fields from the
/// inside out.
std::optional<Layout> expand(const Layout &layout, const Split &split,
                             std::string *why = nullptr);

/// Multiplies the fields of the dimensions that merge. This undoes `expand`.
std::optional<Layout> collapse(const Layout &layout, const Split &split,
                               std::string *why = nullptr);

/// The layout of a tile with one element for each run of `run` along `dim`,
/// such as a block scale, in which each subgroup holds the elements of its
/// runs.
std::optional<Layout> onePerRun(const Layout &layout, const Shape &shape,
                                size_t dim, int64_t run,
                                std::string *why = nullptr);

} // namespace xetune
