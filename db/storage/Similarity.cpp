#include "db/storage/Similarity.h"

#include "db/encoding/Json.h"
#include "space/Family.h"
#include "space/PerAxis.h"
#include "space/Strides.h"
#include "space/Text.h"

#include <charconv>
#include <cmath>

namespace xetune {

static bool isIn(const Key &table, const std::string &name) {
  return table.kind == Key::SizeTable && name.starts_with(table.name + ".");
}

std::string kindOf(const Problem &problem) {
  // Of a shape, the rank stays, since the knobs follow from it. Strides
  // seldom change which config is best.
  Problem kind =
      withoutStrides({.kernel = problem.kernel, .keys = problem.keys});
  for (const Key &key : findFamily(problem.kernel).keys) {
    for (auto &[name, value] : kind.keys)
      if (isIn(key, name))
        value = int64_t{0};
    auto found = kind.keys.find(key.name);
    if (found == kind.keys.end())
      continue;
    if (key.kind == Key::Size)
      kind.keys.erase(found);
    else if (key.kind == Key::SizeList)
      std::ranges::fill(std::get<Shape>(found->second), 0);
    else if (key.kind == Key::ShapeList)
      for (Shape &shape : std::get<Shapes>(found->second))
        std::ranges::fill(shape, 0);
  }
  return dump(kind);
}

std::string sizesOf(const Problem &problem) {
  Strings sizes;
  auto addEntries = [&](const Key &table) {
    for (const auto &[name, value] : problem.keys)
      if (isIn(table, name))
        sizes.push_back(cat(std::get<int64_t>(value)));
  };
  // A ratio of 1 leaves the sizes that were stored without its key comparable.
  auto ratioOf = [&](const Key &key) {
    auto other = problem.get<int64_t>(key.sameAs, 1);
    auto own = problem.get(key.name, other);
    return std::max(own, other) / std::min(own, other);
  };
  for (const Key &key : findFamily(problem.kernel).keys)
    if (!key.sameAs.empty())
      sizes.push_back(cat(ratioOf(key)));
    else if (key.kind == Key::Size && isPerAxis(key))
      sizes.push_back(cat(perAxis(problem, key.name, 1, 1).back()));
    else if (key.kind == Key::Size)
      sizes.push_back(cat(problem.get<int64_t>(key.name, 1)));
    else if (key.kind == Key::SizeTable)
      addEntries(key);
    else if (key.kind == Key::SizeList)
      sizes.push_back(join(problem.get<Shape>(key.name), " "));
    else if (key.kind == Key::ShapeList)
      for (const Shape &shape : problem.get<Shapes>(key.name))
        sizes.push_back(join(shape, " "));
  return join(sizes, " ");
}

std::vector<double> doublingsOf(std::string_view sizes) {
  std::vector<double> doublings;
  for (const char *at = sizes.begin(); at < sizes.end(); ++at) {
    int64_t size = 1;
    at = std::from_chars(at, sizes.end(), size).ptr;
    doublings.push_back(std::log2(size));
  }
  return doublings;
}

double sizeDistance(const std::vector<double> &a,
                    const std::vector<double> &b) {
  double sum = 0;
  for (size_t i = 0; i < std::max(a.size(), b.size()); ++i) {
    double gap = (i < a.size() ? a[i] : 0) - (i < b.size() ? b[i] : 0);
    sum += gap * gap;
  }
  return std::sqrt(sum);
}

} // namespace xetune
