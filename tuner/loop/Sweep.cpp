#include "tuner/loop/Sweep.h"

#include "space/Error.h"
#include "space/Family.h"
#include "space/Ranges.h"
#include "space/SpaceBuilder.h"
#include "space/Strides.h"
#include "space/Text.h"
#include "tuner/search/Neighbourhood.h"

#include <algorithm>

namespace xetune {

using Random = std::mt19937_64;

template <typename T>
static const T &pick(const std::vector<T> &items, Random &random) {
  return items[random() % items.size()];
}

/// Nothing, for a key that the family draws itself.
static std::optional<Value> edgeCaseValue(const Key &key, Random &random) {
  // Most suit block I/O without filling a tile; the rest are tiny or odd.
  static const Shape aligned = {32,  48,  64,  80,  96,  112, 128,
                                144, 208, 256, 272, 400, 528, 1040};
  static const Shape odd = {1,  2,  3,  5,  8,  10,  12,  16,
                            24, 31, 33, 40, 72, 100, 257, 1001};
  static const Shape counts = {1, 1, 1, 2, 3};
  switch (key.kind) {
  case Key::Size:
    if (!key.required)
      return pick(counts, random);
    return pick(random() % 4 ? aligned : odd, random);
  case Key::Flag:
    return random() % 3 == 0;
  case Key::Type:
  case Key::Word:
    if (key.choices.empty())
      return std::nullopt;
    return pick(key.choices, random);
  case Key::WordList: {
    Strings words;
    while (random() % 2 && words.size() < 3)
      words.push_back(pick(key.choices, random));
    return words;
  }
  default:
    return std::nullopt;
  }
}

/// Turns some sizes into ranges, which are pinned at those sizes.
static Problem withinRanges(const Family &family, Problem problem,
                            Random &random) {
  auto around = [&](int64_t size, const std::string &name) {
    problem.keys[cat(kPinKey, ".", name)] = size;
    return cat(random() % 2 ? 1 : size, "..",
               size + 1 + int64_t(random() % 700));
  };
  for (const Key &key : family.keys) {
    if (key.rangeRank == 0 || !problem.keys.contains(key.name) ||
        random() % 4 == 0)
      continue;
    if (key.kind == Key::Size) {
      problem.keys[key.name] = around(problem.get<int64_t>(key.name), key.name);
      continue;
    }
    auto shape = problem.get<Shape>(key.name);
    size_t chosen = random() % shape.size();
    Strings sizes;
    for (size_t i = 0; i < shape.size(); ++i)
      sizes.push_back(i == chosen ? around(shape[i], cat(key.name, i))
                                  : cat(shape[i]));
    problem.keys[key.name] = sizes;
  }
  return problem;
}

/// Leaves gaps after some axes, most of which suit block I/O, and may change
/// the order of those before the last.
static Shape edgeCaseStrides(const Tensor &tensor, Random &random) {
  Extents sizes = tensor.stored().allExtents();
  Shape order(sizes.size() - 1);
  std::iota(order.rbegin(), order.rend(), 0);
  if (random() % 4 == 0)
    std::ranges::shuffle(order, random);
  Shape strides(sizes.size(), 1);
  int64_t next = sizes.back().most;
  for (int64_t dim : order) {
    strides[dim] = oneOf({next, next, 2 * next, 3 * next, roundUp(next + 1, 64),
                          next + 32, next + 8, next + 1},
                         random);
    next = strides[dim] * sizes[dim].most;
  }
  return strides;
}

/// Gives strides to some of the tensors that can take them.
static Problem withSomeStrides(const Kernel &kernel, Random &random) {
  constexpr int64_t kMostBytes = 64 << 20;
  Problem problem = kernel.problem;
  for (Tensor tensor : kernel.tensors()) {
    tensor.strides = edgeCaseStrides(tensor, random);
    if (random() % 4 == 0 || tensor.bytes() > kMostBytes)
      continue;
    Problem tried = problem;
    tried.keys[stridesKey(tensor.name)] = tensor.strides;
    try {
      problem = canonical(tried);
    } catch (const InputError &) {
      continue; // The family cannot address it so.
    }
  }
  return problem;
}

static std::unique_ptr<Kernel>
edgeCaseKernel(const Family &family, const std::vector<Target> &targets,
               Random &random) {
  constexpr double kMaxOperations = 1e8;
  while (true) {
    Problem problem{family.name};
    for (const Key &key : family.keys)
      if (std::optional<Value> value = edgeCaseValue(key, random))
        problem.keys[key.name] = *value;
    if (family.drawShapes)
      family.drawShapes(problem, random);
    if (random() % 3 == 0)
      problem = withinRanges(family, problem, random);
    try {
      problem = canonical(problem);
    } catch (const InputError &) {
      continue; // These keys do not go together.
    }
    auto kernel = bindKernel(problem, pick(targets, random));
    if (kernel->operations() > kMaxOperations)
      continue;
    // Strides come from a generator of their own, so that they do not change
    // what else a seed draws.
    if (Random own(Random{random}()); own() % 3 == 0)
      return bindKernel(withSomeStrides(*kernel, own), kernel->target);
    return kernel;
  }
}

static SweepCase usualCase(const std::string &family,
                           const std::vector<Target> &targets, Random &random) {
  SweepCase drawn{edgeCaseKernel(findFamily(family), targets, random)};
  drawn.point = fromRandomBlock(buildSpace(*drawn.kernel).space, random);
  return drawn;
}

static Point neighbour(const Kernel &kernel, Point point, Random &random) {
  size_t knob = random() % kernel.knobs.size();
  int32_t value = point[knob];
  std::vector<int32_t> steps = {value * 2,     value / 2, value * 3 / 2,
                                value * 3 / 4, value + 1, value + 8};
  point[knob] = std::clamp(pick(steps, random), kernel.knobs[knob].min,
                           kernel.knobs[knob].max);
  return point;
}

SweepCase legalCase(const std::string &family, uint64_t seed,
                    const std::vector<Target> &targets) {
  Random random(seed);
  SweepCase drawn = usualCase(family, targets, random);
  for (uint64_t steps = random() % 4; steps > 0; --steps)
    if (Point next = neighbour(*drawn.kernel, drawn.point, random);
        drawn.kernel->violations(next).empty())
      drawn.point = next;
  return drawn;
}

SweepCase rejectedCase(const std::string &family, uint64_t seed,
                       const std::vector<Target> &targets) {
  Random random(seed);
  SweepCase drawn = usualCase(family, targets, random);
  Point legal = drawn.point;
  while (drawn.kernel->violations(drawn.point).empty())
    drawn.point = neighbour(*drawn.kernel, legal, random);
  return drawn;
}

} // namespace xetune
