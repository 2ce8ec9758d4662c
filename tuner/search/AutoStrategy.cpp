#include "tuner/search/AutoStrategy.h"

#include "tuner/search/Surrogate.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

namespace xetune {
namespace {

using PointSet = std::unordered_set<Point, PointHash>;

/// The surrogate takes over after this many trials: sooner with hints, since it
/// then has more to go by than the trials.
constexpr size_t kBlindOpening = 8;
constexpr size_t kHintedOpening = 3;

// Where a proposal is looked for. Together these bound its cost.
constexpr size_t kLeaders = 8;
constexpr size_t kNearLeaders = 320;
constexpr size_t kSamples = 100;
constexpr size_t kRunnersUp = 20;
constexpr size_t kClimbs = 2;
constexpr size_t kClimbers = 2;
constexpr size_t kNearClimbers = 100;

/// The untried configs that one proposal has weighed.
class Shortlist {
public:
  Shortlist(const Surrogate &surrogate, const PointSet &taken)
      : surrogate(surrogate), taken(taken) {}

  /// Weighs the first `most` that are new.
  void consider(std::span<const Point> offered, size_t most = SIZE_MAX);
  std::vector<Point> best(size_t count);

private:
  const Surrogate &surrogate;
  const PointSet &taken;
  PointSet considered;
  std::vector<Point> points;
  /// The negated score, and an index into `points`.
  std::vector<std::pair<float, size_t>> ranking;
};

class AutoStrategy : public Strategy {
public:
  AutoStrategy(const SearchSetup &setup, const KnobValues &values)
      : space(setup.space), neighbourhood(space, values), features(values),
        hints(setup, features), surrogate(features, hints), random(~setup.seed),
        shuffle(space.size(), setup.seed) {}

  std::optional<Point> propose() override;
  void report(const Point &point, std::optional<double> time) override;
  bool learns() const override { return true; }
  std::vector<Point> likely() const override { return runnersUp; }

private:
  std::optional<Point> untriedFavourite() const;
  std::optional<Point> mostPromising();
  std::optional<Point> anyUntried();
  std::vector<Point> around(std::span<const Point> centres);

  const Space &space;
  Neighbourhood neighbourhood;
  Features features;
  Hints hints;
  Surrogate surrogate;
  std::mt19937_64 random;
  Shuffle shuffle;

  /// Proposed or reported.
  PointSet taken;
  std::vector<Point> pending;
  std::vector<Ranked> trials;
  /// Kept, so that the search for a proposal goes on where the last one ended.
  std::vector<Point> runnersUp;
};

} // namespace

void Shortlist::consider(std::span<const Point> offered, size_t most) {
  size_t first = points.size();
  for (const Point &point : offered)
    if (points.size() - first < most && !taken.contains(point) &&
        considered.insert(point).second)
      points.push_back(point);
  if (points.size() > first)
    for (float score : surrogate.acquisition(std::span(points).subspan(first)))
      ranking.emplace_back(-score, ranking.size());
}

std::vector<Point> Shortlist::best(size_t count) {
  std::ranges::sort(ranking);
  std::vector<Point> chosen;
  for (size_t i = 0; i < std::min(count, ranking.size()); ++i)
    chosen.push_back(points[ranking[i].second]);
  return chosen;
}

/// Shuffled within each centre, and with earlier centres tending to come first,
/// so that any leading part is a fair choice.
std::vector<Point> AutoStrategy::around(std::span<const Point> centres) {
  constexpr uint64_t kLots = 1 << 20;
  std::multimap<uint64_t, Point> drawn;
  for (size_t rank = 0; rank < centres.size(); ++rank)
    for (const Point &point : neighbourhood.around(centres[rank]))
      drawn.emplace(random() % kLots * (rank + 1), point);
  std::vector<Point> points;
  for (const auto &[lot, point] : drawn)
    points.push_back(point);
  return points;
}

std::optional<Point> AutoStrategy::untriedFavourite() const {
  for (const Point &point : hints.favourites())
    if (!taken.contains(point))
      return point;
  return std::nullopt;
}

std::optional<Point> AutoStrategy::mostPromising() {
  surrogate.update(trials, pending);
  std::vector<Point> spread(kSamples);
  std::ranges::generate(spread, [&] { return fromRandomBlock(space, random); });

  Shortlist shortlist(surrogate, taken);
  shortlist.consider(runnersUp);
  shortlist.consider(hints.favourites());
  shortlist.consider(spread);
  shortlist.consider(around(surrogate.leaders(kLeaders)), kNearLeaders);
  for (size_t climb = 0; climb < kClimbs; ++climb)
    shortlist.consider(around(shortlist.best(kClimbers)), kNearClimbers);
  runnersUp = shortlist.best(kRunnersUp);
  if (runnersUp.empty())
    return std::nullopt;
  return runnersUp.front();
}

std::optional<Point> AutoStrategy::anyUntried() {
  while (std::optional<uint64_t> index = shuffle.next())
    if (Point point = space.at(*index); !taken.contains(point))
      return point;
  return std::nullopt;
}

std::optional<Point> AutoStrategy::propose() {
  if (taken.size() >= space.size())
    return std::nullopt;
  size_t opening = hints.favourites().empty() ? kBlindOpening : kHintedOpening;
  std::optional<Point> point =
      trials.size() < opening ? untriedFavourite() : mostPromising();
  if (!point)
    point = anyUntried();
  if (point) {
    taken.insert(*point);
    pending.push_back(*point);
  }
  return point;
}

void AutoStrategy::report(const Point &point, std::optional<double> time) {
  std::erase(pending, point);
  taken.insert(point);
  trials.push_back({time.value_or(INFINITY), point});
}

std::unique_ptr<Strategy> makeAutoStrategy(const SearchSetup &setup) {
  return std::make_unique<AutoStrategy>(setup, knobValues(setup.space));
}

} // namespace xetune
