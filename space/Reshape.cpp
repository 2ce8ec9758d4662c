#include "space/Reshape.h"

#include "space/Rules.h"

#include <algorithm>
#include <utility>

namespace xetune {

constexpr std::array kSizeFields = {&Layout::sgLayout, &Layout::sgData,
                                    &Layout::instData, &Layout::laneLayout,
                                    &Layout::laneData};

namespace {

/// The two shapes of a split, and which dimensions belong together.
struct Sides {
  explicit Sides(const Split &split) {
    for (const Shape &extents : split) {
      parent.insert(parent.end(), extents.size(), std::ssize(collapsed));
      collapsed.push_back(product(extents));
      expanded.insert(expanded.end(), extents.begin(), extents.end());
    }
  }

  Shape collapsed, expanded;
  /// For each expanded dimension, the collapsed one that it is part of.
  Shape parent;
};

} // namespace

static bool owns(const Layout &layout, const Shape &shape, size_t dim,
                 int64_t position, int64_t index) {
  int64_t period =
      std::min(layout.sgLayout[dim], shape[dim] / layout.sgData[dim]);
  return index / layout.sgData[dim] % period == position % period;
}

/// A subgroup's elements are a product of one set for each dimension, so the
/// collapsed dimensions can be compared one by one.
static bool keepsSubgroups(const Layout &flat, const Layout &split,
                           const Sides &sides, std::string *why) {
  Shape flatStrides = subgroupStrides(flat);
  Shape splitStrides = subgroupStrides(split);
  auto ownsInSplit = [&](int64_t id, size_t dim, int64_t index) {
    for (size_t part = sides.expanded.size(); part-- > 0;) {
      if (sides.parent[part] != int64_t(dim))
        continue;
      if (!owns(split, sides.expanded, part, id / splitStrides[part],
                index % sides.expanded[part]))
        return false;
      index /= sides.expanded[part];
    }
    return true;
  };
  for (int64_t id = 0; id < product(flat.sgLayout); ++id)
    for (size_t dim = 0; dim < sides.collapsed.size(); ++dim)
      for (int64_t index = 0; index < sides.collapsed[dim]; ++index)
        if (owns(flat, sides.collapsed, dim, id / flatStrides[dim], index) !=
            ownsInSplit(id, dim, index))
          return require(false, why, "subgroup ", id, " holds index ", index,
                         " of dimension ", dim,
                         " on one side of the reshape "
                         "between ",
                         join(sides.collapsed, "x"), " and ",
                         join(sides.expanded, "x"), ", and not on the other");
  return true;
}

static bool distributes(const Shape &shape, const Layout &layout,
                        std::string *why) {
  std::optional<std::string> reason = whyNotDistributable(shape, layout);
  return require(!reason, why, "a tile of ", join(shape, "x"), " cannot have ",
                 toString(layout), ": ", reason.value_or(""));
}

/// Deals each factor of `field` to the parts of its dimension, each up to its
/// cap. What is left goes to the outermost part.
static Shape spread(Shape field, const Shape &caps, const Sides &sides,
                    bool outsideIn) {
  if (field.empty())
    return {};
  Shape parts(caps.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    size_t part = outsideIn ? i : parts.size() - 1 - i;
    int64_t &left = field[sides.parent[part]];
    parts[part] = std::gcd(left, caps[part]);
    left /= parts[part];
  }
  for (size_t part = 0; part < parts.size(); ++part)
    parts[part] *= std::exchange(field[sides.parent[part]], 1);
  return parts;
}

std::optional<Layout> expand(const Layout &layout, const Split &split,
                             std::string *why) {
  Sides sides(split);
  if (!distributes(sides.collapsed, layout, why))
    return std::nullopt;
  Layout result;
  Shape caps = sides.expanded;
  result.sgLayout = spread(layout.sgLayout, caps, sides, true);
  for (size_t part = 0; part < caps.size(); ++part) {
    int64_t dim = sides.parent[part];
    if (layout.sgLayout[dim] * layout.sgData[dim] <= sides.collapsed[dim])
      caps[part] /= result.sgLayout[part];
  }
  caps = result.sgData = spread(layout.sgData, caps, sides, false);
  if (!layout.instData.empty())
    caps = result.instData = spread(layout.instData, caps, sides, false);
  result.laneData = spread(layout.laneData, caps, sides, false);
  for (size_t part = 0; part < result.laneData.size(); ++part)
    caps[part] = ceilDiv(caps[part], result.laneData[part]);
  result.laneLayout = spread(layout.laneLayout, caps, sides, false);
  for (int64_t dim : layout.order)
    for (int64_t part = std::ssize(caps); part-- > 0;)
      if (sides.parent[part] == dim)
        result.order.push_back(part);

  if (distributes(sides.expanded, result, why) &&
      keepsSubgroups(layout, result, sides, why))
    return result;
  return std::nullopt;
}

std::optional<Layout> collapse(const Layout &layout, const Split &split,
                               std::string *why) {
  Sides sides(split);
  if (!distributes(sides.expanded, layout, why))
    return std::nullopt;
  Layout result;
  for (auto field : kSizeFields) {
    (result.*field).assign((layout.*field).empty() ? 0 : split.size(), 1);
    for (size_t part = 0; part < (layout.*field).size(); ++part)
      (result.*field)[sides.parent[part]] *= (layout.*field)[part];
  }
  for (int64_t part : layout.order)
    if (!std::ranges::count(result.order, sides.parent[part]))
      result.order.push_back(sides.parent[part]);

  if (distributes(sides.collapsed, result, why) &&
      keepsSubgroups(result, layout, sides, why))
    return result;
  return std::nullopt;
}

std::optional<Layout> onePerRun(const Layout &layout, const Shape &shape,
                                size_t dim, int64_t run, std::string *why) {
  if (!divides("the run", run, "the extent", shape[dim], why))
    return std::nullopt;
  Split split;
  for (int64_t extent : shape)
    split.push_back({extent});
  split[dim] = {shape[dim] / run, run};
  std::optional<Layout> runs = expand(layout, split, why);
  if (!runs)
    return std::nullopt;
  // The subgroups that shared a run now replicate its one element.
  split[dim][1] = 1;
  for (auto field : kSizeFields)
    if (field != &Layout::sgLayout && !((*runs).*field).empty())
      ((*runs).*field)[dim + 1] = 1;
  return collapse(*runs, split, why);
}

} // namespace xetune
