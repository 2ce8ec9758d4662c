#include "db/Similarity.h"

#include "db/Json.h"
#include "space/Family.h"
#include "space/Text.h"

#include <charconv>
#include <cmath>

namespace xetune {

std::string kindOf(const Problem &problem) {
  Problem kind = problem;
  std::erase_if(kind.keys, [](const auto &key) {
    return std::holds_alternative<int64_t>(key.second);
  });
  return dump(kind);
}

std::string sizesOf(const Problem &problem) {
  Shape sizes;
  for (const Key &key : findFamily(problem.kernel).keys)
    if (key.kind == Key::Size)
      sizes.push_back(problem.get<int64_t>(key.name, 1));
  return join(sizes, " ");
}

static double takeSize(std::string_view &sizes) {
  int64_t size = 1;
  std::from_chars(sizes.begin(), sizes.end(), size);
  size_t space = sizes.find(' ');
  sizes.remove_prefix(space == sizes.npos ? sizes.size() : space + 1);
  return double(size);
}

double sizeDistance(std::string_view a, std::string_view b) {
  double sum = 0;
  while (!a.empty() || !b.empty()) {
    double doublings = std::log2(takeSize(a) / takeSize(b));
    sum += doublings * doublings;
  }
  return std::sqrt(sum);
}

} // namespace xetune
