#include "measure/reference/Indices.h"

#include "space/Error.h"
#include "space/Text.h"

#include <random>

namespace xetune {

void drawIndices(const InputRequest &request, Buffer &index, int64_t rows) {
  if (!request.isTimed())
    return index.fillBetween(0, rows - 1, request.seed + 1);
  std::vector<double> chosen(product(index.tensor().shape));
  int64_t parts = std::min(rows, std::ssize(chosen));
  RandomStream random(request.seed + 1, 0);
  for (int64_t i = 0; i < std::ssize(chosen); ++i)
    chosen[i] = double(random.between(i % parts * rows / parts,
                                      (i % parts + 1) * rows / parts - 1));
  chosen[parts - 1] = double(rows - 1);
  std::ranges::shuffle(chosen, std::mt19937_64(request.seed));
  index.write(0, chosen);
}

Shape readIndices(const Buffer &index, const std::string &table, int64_t rows,
                  int64_t least) {
  std::vector<double> values(product(index.tensor().shape));
  index.read(0, values);
  Shape all(values.begin(), values.end());
  for (size_t i = 0; i < all.size(); ++i)
    if (all[i] < least || all[i] >= rows)
      throw InputError(cat(index.tensor().name, "[", i, "] is ", all[i],
                           ", but ", table, " has rows 0 to ", rows - 1));
  return all;
}

} // namespace xetune
