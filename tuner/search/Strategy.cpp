#include "tuner/search/Strategy.h"

#include "space/Error.h"
#include "space/Text.h"
#include "tuner/search/AutoStrategy.h"

#include <unordered_set>

namespace xetune {
namespace {

/// Proposes in an order that no result changes.
class FixedOrder : public Strategy {
public:
  using Sequence = std::function<std::optional<Point>()>;
  explicit FixedOrder(Sequence next) : next(std::move(next)) {}

  std::optional<Point> propose() override {
    while (std::optional<Point> point = next())
      if (seen.insert(*point).second)
        return point;
    return std::nullopt;
  }

  void report(const Point &point, std::optional<double>) override {
    seen.insert(point);
  }

private:
  Sequence next;
  std::unordered_set<Point, PointHash> seen;
};

} // namespace

static FixedOrder::Sequence inIndexOrder(const Space &space) {
  return [&space, index = uint64_t{0}]() mutable {
    return index < space.size() ? std::optional(space.at(index++))
                                : std::nullopt;
  };
}

static FixedOrder::Sequence shuffled(const Space &space, uint64_t seed) {
  return [&space, shuffle = Shuffle(space.size(), seed)]() mutable {
    std::optional<uint64_t> index = shuffle.next();
    return index ? std::optional(space.at(*index)) : std::nullopt;
  };
}

static FixedOrder::Sequence inModelOrder(const SearchSetup &setup) {
  if (!setup.prior)
    throw InputError(
        "strategy 'model' needs a cost model, which a recorded space lacks "
        "without --problem, as does one that is read on demand; use 'auto'");
  return [&space = setup.space, prior = setup.prior,
          best = std::vector<Ranked>(),
          index = size_t{0}]() mutable -> std::optional<Point> {
    if (index == best.size()) {
      if (best.size() == space.size())
        return std::nullopt;
      // A longer list may differ early on, so start over and let repeats drop.
      best = bestConfigs(space, prior, std::max<size_t>(64, 4 * best.size()));
      index = 0;
    }
    return best[index++].point;
  };
}

const Strings &strategyNames() {
  static const Strings names = {"auto", "exhaustive", "model", "random"};
  return names;
}

std::unique_ptr<Strategy> makeStrategy(const std::string &name,
                                       const SearchSetup &setup) {
  if (name == "exhaustive")
    return std::make_unique<FixedOrder>(inIndexOrder(setup.space));
  if (name == "random")
    return std::make_unique<FixedOrder>(shuffled(setup.space, setup.seed));
  if (name == "auto")
    return makeAutoStrategy(setup);
  if (name == "model")
    return std::make_unique<FixedOrder>(inModelOrder(setup));
  throw InputError(unknownName("strategy", name, strategyNames()), "strategy");
}

} // namespace xetune
