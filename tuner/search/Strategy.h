// Chooses which configs to try. A strategy knows no kernel family and no
// device, so `tune` and `replay` run the same code.
#pragma once

#include "space/Ranking.h"

namespace xetune {

/// A finished search of a similar problem, or of this one on another device.
struct RelatedSearch {
  /// 0 for the same problem; each doubling of one size adds about 1.
  double distance;
  /// Configs and their times, fastest first. They need not be in the space.
  std::vector<Ranked> trials;
};

/// How many of a learning strategy's proposals await their results at once. It
/// is fixed, so that the number of cores does not change a search.
constexpr size_t kPendingProposals = 3;

struct SearchSetup {
  const Space &space;
  /// The cost model's time for a config. Empty for a recorded space.
  CostFunction prior;
  /// Nearest first.
  std::vector<RelatedSearch> related;
  uint64_t seed;
};

/// The same setup and the same calls give the same proposals.
class Strategy {
public:
  virtual ~Strategy() = default;

  /// A config that has been neither proposed nor reported, or nothing when the
  /// space is used up. Several may be out at once, to keep the workers busy.
  virtual std::optional<Point> propose() = 0;

  /// Whether results change its proposals.
  virtual bool learns() const { return false; }
  /// Configs that it may propose soon, the likeliest first.
  virtual std::vector<Point> likely() const { return {}; }

  /// Gives the time of a config in the space, or nothing if it failed. It need
  /// not have been proposed: stored trials are reported first.
  virtual void report(const Point &point, std::optional<double> time) = 0;
};

const Strings &strategyNames();

/// Throws `InputError` for an unknown name.
std::unique_ptr<Strategy> makeStrategy(const std::string &name,
                                       const SearchSetup &setup);

} // namespace xetune
