#include "space/IndexMap.h"

#include <algorithm>

namespace xetune {

static std::optional<size_t> find(const Shape &items, size_t item) {
  auto found = std::ranges::find(items, int64_t(item));
  if (found == items.end())
    return std::nullopt;
  return found - items.begin();
}

std::vector<Size> Packing::packedSizes(const Shape &unpacked) const {
  std::vector<Size> sizes;
  for (int64_t dim : outerOrder) {
    int64_t extent = unpacked[dim];
    if (std::optional<size_t> tiled = find(dims, dim))
      sizes.push_back({ceilDiv(extent, tiles[*tiled].value),
                       tiles[*tiled].argument, extent});
    else
      sizes.push_back({extent});
  }
  sizes.insert(sizes.end(), tiles.begin(), tiles.end());
  return sizes;
}

/// The packed dimensions in the plain tensor's order, each tile's right after
/// the one that counts such tiles.
static Shape interleaved(const Packing &packing) {
  size_t rank = packing.outerOrder.size();
  Shape order;
  for (size_t dim = 0; dim < rank; ++dim) {
    order.push_back(int64_t(*find(packing.outerOrder, dim)));
    if (std::optional<size_t> tiled = find(packing.dims, dim))
      order.push_back(int64_t(rank + *tiled));
  }
  return order;
}

IndexMap Packing::packedToPlain() const {
  IndexMap map = {step::Pick{interleaved(*this)}};
  for (size_t dim = 0; dim < outerOrder.size(); ++dim)
    if (std::optional<size_t> tiled = find(dims, dim))
      map.emplace_back(step::Merge{dim, tiles[*tiled]});
  return map;
}

IndexMap Packing::plainToPacked() const {
  IndexMap map;
  for (size_t dim = outerOrder.size(); dim-- > 0;)
    if (std::optional<size_t> tiled = find(dims, dim))
      map.emplace_back(step::Split{dim, tiles[*tiled]});
  Shape order = interleaved(*this);
  step::Pick inverse;
  for (size_t dim = 0; dim < order.size(); ++dim)
    inverse.dims.push_back(int64_t(*find(order, dim)));
  map.emplace_back(inverse);
  return map;
}

static void merge(Footprint &reached, size_t dim, int64_t inner) {
  auto &[origin, extent] = reached.box;
  reached.exact &= extent[dim] == 1 || extent[dim + 1] == inner;
  origin[dim] = origin[dim] * inner + origin[dim + 1];
  extent[dim] = (extent[dim] - 1) * inner + extent[dim + 1];
  origin.erase(origin.begin() + long(dim) + 1);
  extent.erase(extent.begin() + long(dim) + 1);
}

/// A range that crosses from one inner tile to another reaches all of each.
static void split(Footprint &reached, size_t dim, int64_t inner) {
  auto &[origin, extent] = reached.box;
  int64_t first = origin[dim] / inner;
  int64_t count = ceilDiv(reached.box.end(dim), inner) - first;
  int64_t within = count == 1 ? extent[dim] : inner;
  reached.exact &= count * within == extent[dim];
  origin.insert(origin.begin() + long(dim) + 1,
                count == 1 ? origin[dim] % inner : 0);
  extent.insert(extent.begin() + long(dim) + 1, within);
  origin[dim] = first;
  extent[dim] = count;
}

Footprint propagate(const IndexMap &map, const Box &tile) {
  Footprint reached{tile};
  Box &box = reached.box;
  for (const IndexStep &each : map)
    std::visit(
        Overloaded{
            [&](const step::Pick &s) {
              box = {picked(box.origin, s.dims), picked(box.extent, s.dims)};
            },
            [&](const step::Merge &s) { merge(reached, s.dim, s.inner.value); },
            [&](const step::Split &s) { split(reached, s.dim, s.inner.value); },
            [&](const step::Shift &s) { box.origin[s.dim] += s.by; },
            [&](const step::Repeat &s) {
              box.origin[s.dim] = 0;
              box.extent[s.dim] = 1;
            },
            [&](const step::Swap &s) {
              int64_t end = box.end(s.dim);
              box.origin[s.dim] -= box.origin[s.dim] < s.extent
                                       ? box.origin[s.dim] % (2 * s.distance)
                                       : 0;
              box.extent[s.dim] =
                  (end < s.extent ? roundUp(end, 2 * s.distance) : end) -
                  box.origin[s.dim];
              reached.exact = false;
            },
            [&](const step::Indirect &s) {
              box.origin[s.dim] = 0;
              box.extent[s.dim] = s.extent;
              reached.exact = false;
            }},
        each);
  return reached;
}

std::optional<Stretch> stretchAlong(const IndexMap &map, size_t dim) {
  Stretch stretch{dim};
  // What has been added since the output's own coordinate moves the periods.
  int64_t phase = 0;
  auto follow = Overloaded{
      [&](const step::Pick &s) {
        std::optional<size_t> kept = find(s.dims, stretch.dim);
        stretch.dim = kept.value_or(0);
        return kept.has_value();
      },
      [&](const step::Merge &s) {
        bool inner = stretch.dim == s.dim + 1;
        if (stretch.dim == s.dim || (inner && s.inner.argument))
          return false;
        phase = std::gcd(phase, inner ? s.inner.value : 0);
        stretch.dim -= stretch.dim > s.dim;
        return true;
      },
      [&](const step::Split &s) {
        bool cut = stretch.dim == s.dim;
        if (cut)
          stretch.period =
              std::gcd(stretch.period, std::gcd(s.inner.value, phase));
        stretch.dim += stretch.dim >= s.dim;
        return !(cut && s.inner.argument);
      },
      [&](const step::Shift &s) {
        phase = std::gcd(phase, stretch.dim == s.dim ? s.by : 0);
        return true;
      },
      [&](const step::Repeat &s) { return stretch.dim != s.dim; },
      [&](const step::Swap &s) {
        // Neighbours that change places are swapped within a chunk.
        if (stretch.dim == s.dim)
          stretch.period =
              std::gcd(stretch.period,
                       s.distance > 1 ? s.distance : s.extent & -s.extent);
        return true;
      },
      [&](const step::Indirect &s) { return stretch.dim != s.dim; }};
  for (const IndexStep &each : map)
    if (!std::visit(follow, each))
      return std::nullopt;
  return stretch;
}

} // namespace xetune
