#include "space/Prefetch.h"

#include <algorithm>

namespace xetune {

Layout prefetchLayout(const Shape &shape, const Shape &message,
                      int64_t subgroups) {
  int64_t tileRows = shape[0] / message[0];
  int64_t tileColumns = shape[1] / message[1];
  Shape grid = {1, 1};
  for (int64_t rows = 1; rows <= std::min(tileRows, subgroups); ++rows)
    for (int64_t columns = 1;
         columns <= tileColumns && rows * columns <= subgroups; ++columns)
      if (tileRows % rows == 0 && tileColumns % columns == 0 &&
          rows * columns > product(grid))
        grid = {rows, columns};
  return {grid, message, message};
}

} // namespace xetune
