// A set of configs, held as a sum of products so that billions can be counted,
// indexed and searched without being listed.
#pragma once

#include "space/Kernel.h"

#include <memory>
#include <random>

namespace xetune {

class Space {
public:
  /// The joint choices for a run of consecutive knobs.
  struct Group {
    size_t firstKnob, width;
    std::vector<int32_t> values;

    size_t size() const { return values.size() / width; }
    void apply(size_t choice, Point &point) const {
      std::copy_n(&values[choice * width], width, &point[firstKnob]);
    }
  };

  /// The configs that agree with `base` outside the groups, and take one choice
  /// from each group. `base` holds each group's first choice.
  struct Block {
    Point base;
    std::vector<const Group *> groups;
  };

  /// `fixedKnobs` leading knobs are outside every group.
  Space(size_t knobCount, size_t fixedKnobs)
      : knobs(knobCount), fixedKnobs(fixedKnobs) {}

  /// The space keeps the group, for any number of blocks to share.
  const Group *addGroup(Group group);
  void addBlock(Block block);

  size_t knobCount() const { return knobs; }
  uint64_t size() const { return ends.empty() ? 0 : ends.back(); }
  const std::vector<Block> &blocks() const { return allBlocks; }

  Point at(uint64_t index) const;
  bool contains(const Point &point) const;

  /// Visits configs in index order while `visit` returns true.
  void forEach(const std::function<bool(const Point &)> &visit) const;

  /// The member with the fewest and smallest changes to the set knobs of
  /// `point`, among those that agree with it on the knobs in `keep`.
  std::optional<Point> nearest(const Point &point, KnobSet keep = 0) const;

  /// The member of one block that is nearest to `point`.
  static Point nearestIn(const Block &block, const Point &point);

private:
  size_t knobs, fixedKnobs;
  std::vector<std::unique_ptr<Group>> groups;
  std::vector<Block> allBlocks;
  /// The running total of the blocks' sizes.
  std::vector<uint64_t> ends;
};

/// Draws a space's indices in a random order, each once, in memory that grows
/// with the number drawn.
class Shuffle {
public:
  Shuffle(uint64_t size, uint64_t seed) : remaining(size), random(seed) {}
  std::optional<uint64_t> next();

private:
  uint64_t remaining;
  std::mt19937_64 random;
  std::map<uint64_t, uint64_t> moved;
};

} // namespace xetune
