// The steps of `buildSpace`, for a caller that needs only some of the blocks.
// A tiling is a choice for the knobs of group 0, and has at most one block.
#pragma once

#include "space/SpaceBuilder.h"

#include <unordered_map>

namespace xetune {

class BlockBuilder {
public:
  /// Keeps a reference to `kernel`.
  BlockBuilder(const Kernel &kernel, SpaceRequest wanted, Reach reach);

  /// The knobs of group 0.
  const size_t fixedKnobs;
  /// It keeps the groups of every block that is built, added to it or not.
  Space space;
  /// While the space is empty, what stopped the config that got furthest.
  std::optional<Violation> furthest;

  /// Visits `point` with each legal choice for the knobs from `begin` to `end`.
  void forEachChoice(Point point, size_t begin, size_t end,
                     const std::function<void(const Point &)> &visit);
  std::optional<Space::Block> blockOf(const Point &tiling);
  /// That block's `base`, which takes much less time.
  std::optional<Point> baseOf(Point tiling);

private:
  using Values = std::vector<int32_t>;
  struct ValuesHash {
    size_t operator()(const Values &values) const noexcept;
  };

  /// The knobs of one group, and the groups already built for them, keyed by
  /// the knobs of group 0 that they depend on.
  struct Run {
    size_t begin, end;
    KnobSet dependsOn = 0;
    std::unordered_map<Values, const Space::Group *, ValuesHash> byKey,
        byChoices;
  };

  void offerEnclosingTiles();
  Values valuesOf(size_t knob, const Point &point) const;
  bool admits(size_t knob, const Point &point);
  template <typename Visit>
  bool extend(Point &point, size_t knob, size_t end, const Visit &visit);
  const Space::Group *buildGroup(Run &run, Point point);
  const Space::Group *groupFor(Run &run, const Point &point);

  const Kernel &kernel;
  SpaceRequest request;
  Reach reach;
  std::vector<std::optional<Values>> narrowed;
  /// For each knob, values to try beyond those that its family offers.
  std::vector<Values> extra;
  /// For each knob, the rules whose last knob it is.
  std::vector<std::vector<const Rule *>> rulesAt;
  std::vector<Run> runs;
  size_t furthestKnob = 0, checks = 0;
  /// Kept between calls, to save allocations.
  Values key, choices;
};

} // namespace xetune
