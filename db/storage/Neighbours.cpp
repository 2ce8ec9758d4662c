// The part of `Database` that finds the tuned problems most like another.
#include "db/storage/Columns.h"
#include "db/storage/Database.h"
#include "db/storage/Similarity.h"

#include <algorithm>

namespace xetune {

struct Database::WinnerIndex {
  struct Member {
    std::vector<double> doublings;
    std::string problem;
  };
  /// Counts the other connections' writes, and this one's.
  std::pair<int64_t, int64_t> version;
  /// By their series, without its problem.
  std::map<Series, std::vector<Member>> groups;
};

const Database::WinnerIndex &Database::indexOf(const std::string &kind) {
  WinnerIndex index;
  for (Rows row = connection.query(
           "SELECT data_version, total_changes() FROM pragma_data_version");
       row.next();)
    index.version = {row.integer(0), row.integer(1)};
  std::shared_ptr<const WinnerIndex> &kept = indexes[kind];
  if (kept && kept->version == index.version)
    return *kept;
  // CROSS makes SQLite read both tables in order, where the index on `kind`
  // would send it to a random series for each winner.
  for (Rows row = connection.query(
           "SELECT sizes, target, device_kind, device, device_id, cache,"
           " problem, compiler FROM series s"
           " CROSS JOIN winners w ON w.series = s.id WHERE kind = ?",
           kind);
       row.next();) {
    auto text = [&](int column) { return std::string(row.text(column)); };
    Series series{.target = text(1),
                  .device = {.kind = parseDeviceKind(text(2)),
                             .name = text(3),
                             .identity = text(4)},
                  .cache = parseCacheMode(text(5)),
                  .compiler = text(7)};
    index.groups[series].push_back(
        {.doublings = doublingsOf(row.text(0)), .problem = text(6)});
  }
  kept = std::make_shared<WinnerIndex>(std::move(index));
  return *kept;
}

std::vector<Database::Neighbour>
Database::neighbours(const Problem &problem, size_t count,
                     const Penalty &penalty,
                     const std::function<bool(const Series &)> &isLeftOut) {
  std::vector<double> own = doublingsOf(sizesOf(problem));
  // Ties must not depend on the order in which the series were stored.
  using Entry = std::tuple<double, std::string_view, const Series *>;
  auto isFurther = [](const Entry &a, const Entry &b) {
    return std::tie(get<0>(a), get<1>(a), *get<2>(a)) >
           std::tie(get<0>(b), get<1>(b), *get<2>(b));
  };
  std::vector<Entry> heap;
  for (const auto &[series, members] : indexOf(kindOf(problem)).groups)
    if (std::optional<double> added = penalty(series))
      for (const WinnerIndex::Member &member : members)
        heap.emplace_back(*added + sizeDistance(own, member.doublings),
                          member.problem, &series);
  std::ranges::make_heap(heap, isFurther);
  std::vector<Neighbour> nearest;
  for (; nearest.size() < count && !heap.empty(); heap.pop_back()) {
    std::ranges::pop_heap(heap, isFurther);
    const auto &[distance, text, group] = heap.back();
    Series series = *group;
    series.problem = parsed<Problem>(text);
    if (!isLeftOut || !isLeftOut(series))
      nearest.push_back({.series = std::move(series), .distance = distance});
  }
  return nearest;
}

} // namespace xetune
