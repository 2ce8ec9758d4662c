// The values that enumeration offers for each knob of a tiled operation.
// Leaving a value out here never makes it illegal: a user can still name it.
#include "space/Knobs.h"
#include "space/Text.h"
#include "space/tiled/Tiling.h"

#include <bit>

namespace xetune {
namespace {

enum KnobGroup { Tiles, Instructions, Registers };

constexpr int32_t kMaxTile = 1 << 16;
/// The elements of a workgroup tile that is worth trying, and of any offered.
constexpr int64_t kFewestElements = 256, kUsualElements = 1 << 14,
                  kWideElements = 1 << 18;
constexpr int64_t kUsualSubgroups = 16, kUsualMessages = 16;
/// Below this, a tile that starts again at each input gains nothing.
constexpr int64_t kLeastRestartedTile = 8;

/// Lists each knob's values, given the knobs before it.
class KnobDomains {
public:
  KnobDomains(const TiledOp &op, const Messages &messages);

  KnobValues workgroupTiles(int dim, const Point &p, Reach reach) const;
  KnobValues restarts(const Point &p, Reach reach) const;
  KnobValues subgroupTiles(int dim, const Point &p, Reach reach) const;
  KnobValues chunks(const Point &p, Reach reach) const;
  KnobValues instructionTiles(int dim, const Point &p, Reach reach) const;
  KnobValues registers(const Point &p, Reach reach) const;

private:
  bool isLeading(int dim) const { return dim + 2 < k.rank; }
  int64_t wholeAfter(int dim) const;
  KnobValues usualWorkgroupTiles(int dim, const Point &p) const;
  std::array<int64_t, 2> fullestMessage(const Point &p, int64_t chunk) const;
  bool suits(const Point &p, int64_t chunk) const;
  int64_t heldBytes(const Point &p) const;
  /// Half the largest register file, since stores need copies of what is
  /// loaded.
  int64_t usualHeldBytes() const {
    return architecture.registerFileBytes() / 2;
  }

  const TiledOp &op;
  const Messages &messages;
  const Architecture &architecture = messages.architecture;
  TiledKnobs k;
  int last;
  /// For each dimension, the tile that covers any part.
  Shape whole;
  /// Every part starts at a multiple of this along the axis.
  int64_t grain = 0;
};

} // namespace

/// The divisors up to `most`, in descending order.
static KnobValues divisors(int64_t number, int64_t most = kMaxTile) {
  KnobValues all;
  for (int64_t low = 1; low * low <= number; ++low)
    if (number % low == 0)
      all.insert(all.end(), {int32_t(low), int32_t(number / low)});
  std::erase_if(all, [&](int32_t each) { return each > most; });
  std::ranges::sort(all, std::greater<>());
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

static void addOnce(KnobValues &values, int64_t value) {
  if (!std::ranges::count(values, value))
    values.push_back(int32_t(value));
}

/// The product of `count` knobs, capped so that it cannot overflow.
static int64_t volume(const Point &p, int first, int count) {
  int64_t all = 1;
  for (int i = 0; i < count; ++i)
    all = std::min(all * p[first + i], int64_t{1} << 40);
  return all;
}

KnobDomains::KnobDomains(const TiledOp &op, const Messages &messages)
    : op(op), messages(messages), k(op), last(k.rank - 1), whole(k.rank) {
  for (const Part &part : op.parts) {
    for (int dim = 0; dim < k.rank; ++dim)
      whole[dim] = std::max(whole[dim], part.box.extent[dim]);
    if (op.axis)
      grain = std::gcd(grain, part.box.origin[*op.axis]);
  }
  for (int64_t &extent : whole)
    if (extent > kLanes)
      extent = int64_t(std::bit_ceil(uint64_t(extent)));
}

int64_t KnobDomains::wholeAfter(int dim) const {
  return product({whole.begin() + dim + 1, whole.end()});
}

/// A tile grows along a leading dimension only once it covers all that follow,
/// which keeps it contiguous, and the space small at any rank.
KnobValues KnobDomains::usualWorkgroupTiles(int dim, const Point &p) const {
  int64_t before = volume(p, TiledKnobs::wg(0), dim);
  bool mustCover =
      volume(p, TiledKnobs::wg(0), std::min(dim, k.rank - 2)) > 1 &&
      wholeAfter(dim - 1) <= kUsualElements / before;
  int64_t after = dim == last ? 1 : std::min(whole[last], kLanes);
  if (isLeading(dim))
    after = wholeAfter(dim);
  int64_t room = std::max(kUsualElements / before / after, int64_t{1});
  int64_t most =
      whole[dim] <= room ? whole[dim] : int64_t(std::bit_floor(uint64_t(room)));
  int64_t least = mustCover ? most : 1;
  if (dim == last)
    least = std::max({least, kLanes, kFewestElements / before});

  KnobValues sizes = {int32_t(most)};
  for (auto size = int32_t(std::bit_floor(uint64_t(most))); size >= least;
       size /= 2)
    addOnce(sizes, size);
  // These read whole inner tiles.
  if (auto stretch = stretchAlong(op.parts[0].inputs[0].map, dim))
    for (int64_t size = stretch->period; size > 0 && size <= most; size *= 2)
      if (size >= least)
        addOnce(sizes, size);
  // Some tile must fit every input.
  if (op.axis == size_t(dim) && grain % sizes.back() != 0)
    addOnce(sizes, divisors(grain, sizes.back()).front());
  return sizes;
}

KnobValues KnobDomains::workgroupTiles(int dim, const Point &p,
                                       Reach reach) const {
  KnobValues sizes = usualWorkgroupTiles(dim, p);
  if (reach == Reach::Usual)
    return sizes;
  if (isLeading(dim)) {
    if (std::count(p.begin(), p.begin() + dim, 1) + 2 > dim)
      for (int64_t size = 2; size <= 8 && size < 2 * whole[dim]; size *= 2)
        addOnce(sizes, size);
    return sizes;
  }
  int64_t room =
      std::min({kWideElements / volume(p, TiledKnobs::wg(0), dim),
                std::max(2 * whole[dim], int64_t{64}), kUsualElements});
  for (int64_t odd : {1, 3})
    for (int64_t size = odd; size <= room; size *= 2)
      addOnce(sizes, size);
  return sizes;
}

KnobValues KnobDomains::restarts(const Point &p, Reach reach) const {
  int64_t tile = p[TiledKnobs::wg(int(op.axis.value()))];
  bool gains = tile >= kLeastRestartedTile && tile <= whole[*op.axis];
  return {grain % tile != 0 && (gains || reach == Reach::Wide)};
}

/// The rows and columns of the scattered message that uses the most lanes.
std::array<int64_t, 2> KnobDomains::fullestMessage(const Point &p,
                                                   int64_t chunk) const {
  auto largestDivisor = [](int64_t number, int64_t most) {
    while (number % most != 0)
      --most;
    return most;
  };
  int64_t lanes = largestDivisor(p[k.sg(last)] / chunk, kLanes);
  return {last ? largestDivisor(p[k.sg(last - 1)], kLanes / lanes) : 1,
          lanes * chunk};
}

/// Whether the subgroup's tile is a few messages with this chunk.
bool KnobDomains::suits(const Point &p, int64_t chunk) const {
  if (p[k.sg(last)] % chunk != 0)
    return false;
  auto [rows, columns] = fullestMessage(p, chunk);
  int64_t count = volume(p, k.sg(0), k.rank) / (rows * columns);
  // Each part has its own code.
  return count <= kUsualMessages &&
         count * std::ssize(op.parts) <= 8 * kUsualMessages;
}

KnobValues KnobDomains::subgroupTiles(int dim, const Point &p,
                                      Reach reach) const {
  int32_t tile = p[TiledKnobs::wg(dim)];
  int64_t subgroups = std::max(
      volume(p, TiledKnobs::wg(0), dim) / volume(p, k.sg(0), dim), int64_t{1});
  int64_t most = reach == Reach::Wide
                     ? architecture.maxSubgroups(architecture.fewestRegisters())
                     : kUsualSubgroups;
  KnobValues sizes;
  for (int32_t count : divisors(tile, std::max(most / subgroups, int64_t{1})))
    sizes.insert(sizes.begin(), tile / count);
  if (reach == Reach::Wide)
    return sizes;
  // Each subgroup takes a contiguous piece.
  if (volume(p, k.sg(0), std::min(dim, k.rank - 2)) > 1)
    sizes = {tile};
  if (dim == last)
    std::erase_if(sizes, [&, tried = p](int32_t size) mutable {
      tried[k.sg(last)] = size;
      return (size < tile && size < kLanes) ||
             heldBytes(tried) > usualHeldBytes() ||
             std::ranges::none_of(messages.chunks, [&](int64_t chunk) {
               return suits(tried, chunk);
             });
    });
  return sizes;
}

KnobValues KnobDomains::chunks(const Point &p, Reach reach) const {
  KnobValues all;
  if (messages.blocks())
    all.push_back(kBlockChunk);
  for (int64_t chunk : messages.chunks)
    if (reach == Reach::Wide || suits(p, chunk))
      all.push_back(int32_t(chunk));
  return all;
}

KnobValues KnobDomains::instructionTiles(int dim, const Point &p,
                                         Reach reach) const {
  if (isLeading(dim))
    return {1};
  int32_t tile = p[k.sg(dim)];
  int64_t chunk = p[k.chunk];
  if (reach == Reach::Wide)
    return divisors(tile, architecture.scatteredBytes);
  if (chunk != kBlockChunk)
    return {int32_t(fullestMessage(p, chunk)[dim == last])};
  KnobValues sizes = divisors(std::gcd(tile, dim == last ? 64 : 32));
  int64_t least =
      std::min<int64_t>(sizes.front(), dim == last ? kLanes : kMaxStoredRows);
  std::erase_if(sizes, [&](int32_t size) { return size < least; });
  return sizes;
}

/// The bytes of the inputs that a subgroup holds at once.
int64_t KnobDomains::heldBytes(const Point &p) const {
  return volume(p, k.sg(0), k.rank) * byteSize(op.type()) *
         std::ssize(op.parts.front().inputs);
}

/// With little to hold, a larger mode only leaves fewer threads.
KnobValues KnobDomains::registers(const Point &p, Reach reach) const {
  int64_t bytes = heldBytes(p);
  if (reach == Reach::Wide)
    return registerModes(architecture, bytes);
  // Offers the smallest mode that the inputs fill at most by half. If they fill
  // more than a quarter of it, the next larger mode is offered too.
  KnobValues modes;
  for (int32_t grf : worthwhileModes(architecture))
    if (2 * bytes <= grf * kRegisterBytes ||
        grf == architecture.mostRegisters())
      if (modes.empty() || 4 * bytes > modes.back() * kRegisterBytes)
        modes.push_back(grf);
  return modes;
}

std::vector<Knob> tiledKnobs(const TiledOp &op, const Messages &messages) {
  auto domains = std::make_shared<const KnobDomains>(op, messages);
  TiledKnobs k(op);
  std::vector<Knob> knobs;
  auto add = [&](const std::string &name, int32_t min, int32_t max,
                 KnobGroup group, auto list, auto... dim) {
    // Past the tiles, only the subgroup's tile and the chunk matter.
    KnobSet earlier = (1U << knobs.size()) - 1;
    KnobSet needs =
        group == Tiles ? earlier : earlier >> k.firstSg << k.firstSg;
    knobs.push_back({.name = name,
                     .min = min,
                     .max = max,
                     .group = group,
                     .needs = needs,
                     .values = [=](const Point &p, Reach reach) {
                       return std::invoke(list, *domains, dim..., p, reach);
                     }});
  };
  for (int dim = 0; dim < k.rank; ++dim)
    add(cat("wg_", dim), 1, kMaxTile, Tiles, &KnobDomains::workgroupTiles, dim);
  if (op.axis) {
    add("per_input", 0, 1, Tiles, &KnobDomains::restarts);
    knobs.back().neutral = constant(0);
  }
  for (int dim = 0; dim < k.rank; ++dim)
    add(cat("sg_", dim), 1, kMaxTile, Tiles, &KnobDomains::subgroupTiles, dim);
  add("chunk", 0, kMaxTile, Instructions, &KnobDomains::chunks);
  for (int dim = 0; dim < k.rank; ++dim)
    add(cat("inst_", dim), 1, kMaxTile, Instructions,
        &KnobDomains::instructionTiles, dim);
  knobs.push_back(
      registerModeKnob(messages.architecture, Registers, k.all(k.sg(0)),
                       std::bind_front(&KnobDomains::registers, domains)));
  return knobs;
}

} // namespace xetune
