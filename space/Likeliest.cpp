#include "space/Likeliest.h"

#include "space/BlockBuilder.h"
#include "space/Blocks.h"
#include "space/Bound.h"
#include "space/Distance.h"

#include <queue>

namespace xetune {
namespace {

/// The choices for the outer knobs, and below each its tilings, which are
/// listed when a search first gets there.
class TilingTree {
public:
  /// Positions are in the order of the space's blocks.
  using Position = std::pair<uint32_t, uint32_t>;

  TilingTree(BlockBuilder &builder, size_t outerKnobs)
      : builder(builder), outers{.firstKnob = 0, .width = outerKnobs},
        inners{.firstKnob = outerKnobs,
               .width = builder.fixedKnobs - outerKnobs} {
    append(outers, {});
    below.resize(outers.size());
  }

  /// Visits the tilings in the order of their costs, and equal ones by
  /// position, while `visit` returns true. A tiling without a block has no
  /// cost. `bound` is like `TilingBound::leastUs`.
  void inOrder(const auto &bound, const auto &cost, const auto &visit) {
    std::vector<Node> roots;
    roots.reserve(below.size());
    Point point{};
    for (uint32_t outer = 0; outer < below.size(); ++outer) {
      outers.apply(outer, point);
      roots.push_back({bound(point, outers.width), Node::Outer, {outer, 0}});
    }
    std::priority_queue open(std::greater(), std::move(roots));
    while (!open.empty()) {
      auto [least, stage, position] = open.top();
      open.pop();
      outers.apply(position.first, point);
      if (stage == Node::Outer) {
        auto [begin, end] = tilingsBelow(position.first, point);
        for (uint32_t inner = begin; inner < end; ++inner) {
          inners.apply(inner, point);
          open.push({bound(point, builder.fixedKnobs),
                     Node::Tiling,
                     {position.first, inner}});
        }
        continue;
      }
      inners.apply(position.second, point);
      if (stage == Node::Priced) {
        if (!visit(position, point))
          return;
      } else if (std::optional<double> exact = cost(point)) {
        open.push({*exact, Node::Priced, position});
      }
    }
  }

private:
  struct Node {
    double least;
    /// A bound comes before an equal cost, since it may hide an earlier tiling.
    enum Stage : uint8_t { Outer, Tiling, Priced } stage;
    Position position;

    auto operator<=>(const Node &) const = default;
  };
  using Span = std::pair<uint32_t, uint32_t>;

  void append(Space::Group &group, const Point &point) {
    builder.forEachChoice(point, group.firstKnob, group.firstKnob + group.width,
                          [&](const Point &chosen) {
                            const int32_t *first = &chosen[group.firstKnob];
                            group.values.insert(group.values.end(), first,
                                                first + group.width);
                          });
  }

  Span tilingsBelow(uint32_t outer, const Point &point) {
    std::optional<Span> &span = below[outer];
    if (!span) {
      size_t begin = inners.size();
      append(inners, point);
      span.emplace(begin, inners.size());
    }
    return *span;
  }

  BlockBuilder &builder;
  Space::Group outers, inners;
  /// For each of `outers`, its part of `inners`.
  std::vector<std::optional<Span>> below;
};

} // namespace

BuiltSpace buildLikeliest(const Kernel &kernel, const Narrowing &narrowing,
                          std::span<const Point> wanted) {
  const auto *bounded = dynamic_cast<const Bounded *>(&kernel);
  if (!bounded || !narrowing.empty())
    return buildSpace(kernel, {narrowing});
  TilingBound bound = bounded->tilingBound();
  BlockBuilder builder(kernel, {}, Reach::Usual);
  TilingTree tree(builder, bound.outerKnobs);

  std::map<TilingTree::Position, Space::Block> chosen;
  uint64_t configs = 0;
  tree.inOrder(
      bound.leastUs,
      [&](const Point &tiling) {
        std::optional<Point> base = builder.baseOf(tiling);
        return base ? std::optional(kernel.estimate(*base).timeUs)
                    : std::nullopt;
      },
      [&](TilingTree::Position position, const Point &tiling) {
        const Space::Block &block = chosen[position] =
            builder.blockOf(tiling).value();
        uint64_t size = 1;
        for (const Space::Group *group : block.groups)
          size *= group->size();
        configs += size;
        return chosen.size() < kSearchedBlocks || configs <= kListable;
      });
  if (chosen.empty())
    return buildSpace(kernel);

  for (const Point &point : wanted) {
    Distance distance(point);
    auto ofFirst = [&](const Point &tiling, size_t known) {
      return distance.to(tiling.data(), 0, known);
    };
    tree.inOrder(
        ofFirst,
        [&](const Point &tiling) -> std::optional<double> {
          if (std::optional<Space::Block> block = builder.blockOf(tiling))
            return distance.to(*block, ofFirst(tiling, builder.fixedKnobs))
                .first;
          return std::nullopt;
        },
        [&](TilingTree::Position position, const Point &tiling) {
          chosen[position] = builder.blockOf(tiling).value();
          return false;
        });
  }
  for (auto &[position, block] : chosen)
    builder.space.addBlock(std::move(block));
  return {.space = std::move(builder.space)};
}

} // namespace xetune
