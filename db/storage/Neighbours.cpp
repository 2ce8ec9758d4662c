// The part of `Database` that finds the tuned problems most like another.
#include "db/storage/Columns.h"
#include "db/storage/Database.h"
#include "db/storage/Similarity.h"

#include <algorithm>

namespace xetune {

std::vector<Database::Neighbour>
Database::neighbours(const Problem &problem, size_t count,
                     const Penalty &penalty,
                     const std::function<bool(const Series &)> &isLeftOut) {
  std::string sizes = sizesOf(problem);
  std::vector<Neighbour> nearest;
  auto isTooFar = [&](double distance) {
    return nearest.size() == count && distance > nearest.back().distance;
  };
  // CROSS makes SQLite read both tables in order, where the index on `kind`
  // would send it to a random series for each winner.
  for (Rows row = connection.query(
           "SELECT sizes, target, device_kind, device, device_id, cache, "
           "problem, compiler"
           " FROM series s CROSS JOIN winners w ON w.series = s.id"
           " WHERE kind = ?",
           kindOf(problem));
       row.next();) {
    double distance = sizeDistance(sizes, row.text(0));
    if (isTooFar(distance))
      continue;
    auto text = [&](int column) { return std::string(row.text(column)); };
    Series series{.target = text(1),
                  .device = {.kind = parseDeviceKind(text(2)),
                             .name = text(3),
                             .identity = text(4)},
                  .cache = parseCacheMode(text(5)),
                  .compiler = text(7)};
    std::optional<double> added = penalty(series);
    if (!added || isTooFar(distance += *added))
      continue;
    series.problem = parsed<Problem>(row, 6);
    if (isLeftOut && isLeftOut(series))
      continue;
    // Ties must not depend on the order in which the series were stored.
    auto place = std::ranges::find_if(nearest, [&](const Neighbour &other) {
      return std::tie(distance, series) <
             std::tie(other.distance, other.series);
    });
    nearest.insert(place, {.series = std::move(series), .distance = distance});
    nearest.resize(std::min(nearest.size(), count));
  }
  return nearest;
}

} // namespace xetune
