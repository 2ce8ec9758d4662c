// The algebra of #xegpu.layout, at any rank.
#pragma once

#include "space/Math.h"

#include <optional>
#include <string>

namespace xetune {

/// Lanes in a subgroup. Block I/O and dpas are defined for 16 alone.
constexpr int64_t kLanes = 16;

/// An empty field is an absent one. `order` lists dimensions from the fastest
/// varying to the slowest, and defaults to the last dimension first.
struct Layout {
  Shape sgLayout, sgData, instData, laneLayout, laneData, order;
  bool operator==(const Layout &) const = default;
};

/// The attribute as MLIR prints it.
std::string toString(const Layout &layout);

/// Why a tile of `shape` cannot be spread as `layout` says, if it cannot.
/// Each dimension is split evenly, dealt round-robin or replicated among the
/// subgroups; the levels below must divide exactly.
std::optional<std::string> whyNotDistributable(const Shape &shape,
                                               const Layout &layout);

/// Whether MLIR 22's verifier accepts the subgroup level of a layout. It wants
/// `sg_layout` to divide the shape even along a replicated dimension, and does
/// not let one dimension be dealt round-robin while another is replicated.
bool mlirAcceptsSubgroupLevel(const Shape &shape, const Layout &layout);

/// The distance between the ids of subgroups that are neighbours along each
/// dimension.
Shape subgroupStrides(const Layout &layout);

/// The first element of each `sg_data` tile that one subgroup owns.
std::vector<Shape> subgroupTiles(const Shape &shape, const Layout &layout,
                                 int64_t subgroup);

} // namespace xetune
