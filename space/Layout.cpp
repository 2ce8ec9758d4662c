#include "space/Layout.h"

#include "space/Text.h"

#include <algorithm>

namespace xetune {

static std::vector<std::pair<const char *, const Shape *>>
presentFields(const Layout &layout) {
  std::vector<std::pair<const char *, const Shape *>> fields = {
      {"sg_layout", &layout.sgLayout}, {"sg_data", &layout.sgData},
      {"inst_data", &layout.instData}, {"lane_layout", &layout.laneLayout},
      {"lane_data", &layout.laneData}, {"order", &layout.order}};
  std::erase_if(fields, [](auto field) { return field.second->empty(); });
  return fields;
}

std::string toString(const Layout &layout) {
  std::vector<std::string> parts;
  for (auto [name, values] : presentFields(layout))
    parts.push_back(cat(name, " = [", join(*values), "]"));
  return cat("#xegpu.layout<", join(parts), ">");
}

static int64_t at(const Shape &field, size_t dim, int64_t absent) {
  return field.empty() ? absent : field[dim];
}

static std::optional<std::string> checkDimension(int64_t extent,
                                                 const Layout &l, size_t dim) {
  int64_t subgroups = at(l.sgLayout, dim, 1);
  if (l.sgData.empty() && extent % subgroups != 0)
    return cat("sg_layout ", subgroups, " does not divide ", extent);

  int64_t share = at(l.sgData, dim, extent / subgroups);
  int64_t round = subgroups * share;
  if (extent % share != 0)
    return cat("sg_data ", share, " does not divide ", extent);
  if (extent % round != 0 && round % extent != 0)
    return cat("sg_layout x sg_data = ", round,
               " neither divides nor replicates ", extent);

  int64_t inst = at(l.instData, dim, share);
  if (share % inst != 0)
    return cat("inst_data ", inst, " does not divide a subgroup's ", share);

  int64_t lanes = at(l.laneLayout, dim, 1) * at(l.laneData, dim, 1);
  if (inst % lanes != 0)
    return cat("lane_layout x lane_data = ", lanes,
               " does not divide an instruction's ", inst);
  return std::nullopt;
}

std::optional<std::string> whyNotDistributable(const Shape &shape,
                                               const Layout &layout) {
  for (auto [name, values] : presentFields(layout))
    if (values->size() != shape.size())
      return cat(name, " has rank ", values->size(), ", the tile rank ",
                 shape.size());
  for (size_t dim = 0; dim < shape.size(); ++dim)
    if (auto reason = checkDimension(shape[dim], layout, dim))
      return cat("in dimension ", dim, ", ", *reason);
  return std::nullopt;
}

bool mlirAcceptsSubgroupLevel(const Shape &shape, const Layout &layout) {
  bool dealt = true;
  bool replicated = true;
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    if (shape[dim] % layout.sgLayout[dim] != 0)
      return false;
    int64_t share = shape[dim] / layout.sgLayout[dim];
    dealt &= share % layout.sgData[dim] == 0;
    replicated &= layout.sgData[dim] % share == 0;
  }
  return dealt || replicated;
}

Shape subgroupStrides(const Layout &layout) {
  auto rank = int64_t(layout.sgLayout.size());
  Shape strides(rank);
  int64_t stride = 1;
  for (int64_t i = 0; i < rank; ++i) {
    int64_t dim = at(layout.order, i, rank - 1 - i);
    strides[dim] = stride;
    stride *= layout.sgLayout[dim];
  }
  return strides;
}

std::vector<Shape> subgroupTiles(const Shape &shape, const Layout &layout,
                                 int64_t subgroup) {
  Shape strides = subgroupStrides(layout);
  std::vector<Shape> origins(1);
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    int64_t position = subgroup / strides[dim] % layout.sgLayout[dim];
    int64_t round = layout.sgLayout[dim] * layout.sgData[dim];
    std::vector<Shape> longer;
    for (const Shape &origin : origins)
      for (int64_t start = position * layout.sgData[dim] % shape[dim];
           start < shape[dim]; start += round)
        longer.emplace_back(origin).push_back(start);
    origins = std::move(longer);
  }
  return origins;
}

} // namespace xetune
