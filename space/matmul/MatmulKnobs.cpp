// The values that enumeration offers for each matmul knob. Leaving a value out
// here never makes it illegal: a user can still name it.
#include "space/Knobs.h"
#include "space/matmul/MatmulFamily.h"
#include "space/matmul/Scaling.h"

#include <algorithm>

namespace xetune {
namespace {

enum KnobGroup {
  Tiles,
  Registers,
  LoadA,
  LoadB,
  PrefetchA,
  PrefetchB,
  Walk,
  Scales,
  Sharing
};

/// A gather takes a message for each element of a lane, and as much code.
constexpr int64_t kUsualGatheredElements = 1024;
constexpr int32_t kUsualWorkgroupTile = 512;

} // namespace

static bool gathersTooMuch(const MatmulOperand &operand, int64_t outer,
                           int64_t depth) {
  return operand.path == MatmulOperand::Gather &&
         outer * depth / operand.packing > kUsualGatheredElements;
}

/// Whether a subgroup's share of the output is more than is worth trying.
/// Accumulators beyond the largest register file only spill.
static bool isOversized(const Matmul &mm, const Target &gpu, int64_t rows,
                        int64_t columns) {
  // A decoder needs registers of its own.
  return rows * columns * (mm.weights ? 5 : 4) >
             gpu.architecture.registerFileBytes() ||
         (!mm.blockOutput && rows * columns > kUsualGatheredElements) ||
         gathersTooMuch(mm.a, rows, mm.b.leastDepth()) ||
         gathersTooMuch(mm.b, columns, mm.b.leastDepth());
}

static KnobValues dpasRows(const Matmul &mm, Reach reach) {
  KnobValues rows = {int32_t(mm.dpas.rows)};
  int64_t m = mm.likelyRows();
  for (int32_t fewer : {4, 2})
    if (reach == Reach::Wide ||
        (m < 16 && roundUp(m, fewer) < roundUp(m, int64_t{2} * fewer)))
      rows.insert(rows.begin(), fewer);
  // No release of MLIR can distribute one row, so it is offered only where each
  // row's sums cost instructions.
  if (mm.weights && m == 1)
    rows.insert(rows.begin(), 1);
  return rows;
}

static KnobValues subgroupRows(const Matmul &mm, const Target &gpu,
                               const Point &p, Reach reach) {
  KnobValues sizes = {8, 16, 24, 32, 48, 64, 128};
  // These deal some outputs more evenly to the engines.
  if (mm.likelyRows() > 128)
    sizes = {8, 16, 24, 32, 40, 48, 56, 64, 128};
  // All of a subgroup's rows share the decoding of its weights. Only the small
  // messages of a transposed B leave registers for more.
  if (mm.weights && !isInteger(mm.dtype) && mm.transposeB)
    sizes.push_back(160);
  if (p[DpasM] < mm.dpas.rows) {
    sizes = {p[DpasM], 2 * p[DpasM], 3 * p[DpasM], 4 * p[DpasM]};
    if (reach == Reach::Wide)
      sizes.insert(sizes.end(), {32, 64});
  }
  return without(
      upToCovering(sizes, mm.likelyRows(), reach), reach,
      [&](int32_t rows) { return isOversized(mm, gpu, rows, kLanes); });
}

static KnobValues subgroupColumns(const Matmul &mm, const Target &gpu,
                                  int64_t rows, Reach reach) {
  KnobValues sizes = upToCovering({16, 32, 48, 64, 128}, mm.n, reach);
  if (reach == Reach::Wide || (rows != 40 && rows != 56))
    return without(sizes, reach,
                   [&](int32_t n) { return isOversized(mm, gpu, rows, n); });
  // These rows come eight to a message, which only the widest tile makes up
  // for. It must leave three eighths of the registers to its operands.
  return {without(sizes, reach, [&](int32_t n) {
            return isOversized(mm, gpu, rows * 8 / 5, n);
          }).front()};
}

static KnobValues workgroupTiles(int32_t subgroupTile, int64_t extent,
                                 Reach reach) {
  KnobValues sizes;
  for (int32_t count : {1, 2, 3, 4, 6, 8, 12, 16, 32})
    if (count == 1 || count * subgroupTile <= kUsualWorkgroupTile ||
        reach == Reach::Wide)
      sizes.push_back(count * subgroupTile);
  return upToCovering(sizes, extent, reach);
}

static int32_t evenLayout(const Point &p, const OperandKnobs &knobs) {
  if (p[knobs.wg] < 1 || p[knobs.sg] < 1)
    return kUnset;
  return std::max(1, p[knobs.wg] / p[knobs.sg]);
}

/// One subgroup for each tile, and half as many if each has room for two tiles.
static KnobValues subgroupCounts(int32_t even, bool roomForTwo, Reach reach) {
  if (even % 2 == 0 && (roomForTwo || reach == Reach::Wide))
    return {even, even / 2};
  return {even};
}

static KnobValues kTiles(const Matmul &mm, const Point &p, Reach reach) {
  int32_t depth = mm.b.leastDepth();
  KnobValues sizes = {depth, 2 * depth, 4 * depth};
  if (mm.k == int64_t{3} * depth)
    sizes.back() = 3 * depth;
  sizes = upToCovering(std::move(sizes), mm.k, reach);
  // A flat tile of int4 weights has so little to do that a short step would
  // spend most of its instructions on counting and on scales.
  constexpr int64_t kFewestProducts = 8, kLongK = 2048;
  if (reach == Reach::Usual && mm.weights &&
      mm.weights->format == Weights::Int4 && p[WgM] <= mm.dpas.rows &&
      mm.k >= kLongK && mm.a.path != MatmulOperand::Gather &&
      mm.b.path != MatmulOperand::Gather)
    std::erase_if(sizes, [&](int32_t size) {
      return size / mm.dpas.depth * (p[WgN] / p[SgLayoutN] / kLanes) <
             kFewestProducts;
    });
  return without(std::move(sizes), reach, [&](int32_t size) {
    return gathersTooMuch(mm.a, p[WgM] / p[SgLayoutM], size) ||
           gathersTooMuch(mm.b, p[WgN] / p[SgLayoutN], size);
  });
}

/// The factors by which to split K further, given that it is in `parts`
/// already. A split pays only while the output alone leaves threads idle.
static KnobValues splits(const Matmul &mm, const Target &gpu, const Point &p,
                         int64_t parts) {
  // The deep steps of 4-bit weights are so long that fewer will do.
  int64_t fewestSteps = mm.b.packing > 1 && p[KTile] >= 128 ? 4 : 8;
  double threads = std::max(mm.activeGroups(), double(ceilDiv(mm.m, p[WgM]))) *
                   double(parts * mm.batch * ceilDiv(mm.n, p[WgN])) *
                   p[SgLayoutM] * p[SgLayoutN];
  double slots =
      gpu.xeCores *
      double(gpu.architecture.threadsPerCore(gpu.architecture.mostRegisters()));
  KnobValues values = {1};
  for (int32_t split = 2; split <= 32 && threads * split <= 2 * slots &&
                          mm.k >= fewestSteps * parts * split * p[KTile];
       split *= 2)
    values.push_back(split);
  return values;
}

/// A message of up to `most` elements, down to one dpas operand of `least`.
static KnobValues loadSizes(const MatmulOperand &operand, int32_t least,
                            int32_t most) {
  KnobValues sizes;
  if (operand.path != MatmulOperand::Gather)
    for (int32_t size = most; size > least; size /= 2)
      sizes.push_back(size);
  sizes.push_back(least);
  return sizes;
}

static KnobValues prefetchSizes(const MatmulOperand &operand, bool isWidth,
                                int32_t distance, int32_t extent, Reach reach) {
  int32_t narrowest = operand.narrowest();
  if (distance == 0)
    return {isWidth ? narrowest : 8};
  KnobValues sizes = {32, 16, 8};
  if (isWidth)
    sizes = narrowest < kLanes ? KnobValues{kLanes}
                               : KnobValues{2 * narrowest, narrowest};
  else if (extent % 8 != 0 || reach == Reach::Wide)
    sizes.insert(sizes.end(), {4, 2});
  if (isWidth == operand.kIsContiguous)
    for (int32_t &size : sizes)
      size *= operand.packing;
  return without(sizes, reach, [&](int32_t size) { return size > extent; });
}

static void addTileKnobs(std::vector<Knob> &all, const Matmul &mm,
                         const Target &gpu) {
  all[DpasM] = {.name = "dpas_m",
                .min = 1,
                .max = 64,
                .group = Tiles,
                .needs = 0,
                .values = [&](auto &, Reach r) { return dpasRows(mm, r); },
                .neutral = constant(int32_t(mm.dpas.rows))};
  all[SgM] = tileKnob("sg_m", Tiles, knobSet(DpasM), [&](auto &p, Reach r) {
    return subgroupRows(mm, gpu, p, r);
  });
  all[SgN] = tileKnob("sg_n", Tiles, knobSet(SgM), [&](auto &p, Reach r) {
    return subgroupColumns(mm, gpu, p[SgM], r);
  });
  all[WgM] = tileKnob("wg_m", Tiles, knobSet(SgM), [&](auto &p, Reach r) {
    return workgroupTiles(p[SgM], mm.likelyRows(), r);
  });
  all[WgN] = tileKnob("wg_n", Tiles, knobSet(SgN), [&](auto &p, Reach r) {
    return workgroupTiles(p[SgN], mm.n, r);
  });
  all[SgLayoutM] = tileKnob(
      "sg_layout_m", Tiles, knobSet(SgM, SgN, WgM),
      [&](auto &p, Reach r) {
        // More rows of patches cost an address for each message.
        return subgroupCounts(
            evenLayout(p, kKnobsOfA),
            !mm.a.isImplicit &&
                !isOversized(mm, gpu, int64_t{2} * p[SgM], p[SgN]),
            r);
      },
      [](auto &p) { return evenLayout(p, kKnobsOfA); });
  all[SgLayoutN] = tileKnob(
      "sg_layout_n", Tiles, knobSet(SgM, SgN, WgM, WgN, SgLayoutM),
      [&](auto &p, Reach r) {
        return subgroupCounts(
            evenLayout(p, kKnobsOfB),
            !isOversized(mm, gpu, p[WgM] / p[SgLayoutM], int64_t{2} * p[SgN]),
            r);
      },
      [](auto &p) { return evenLayout(p, kKnobsOfB); });
  KnobSet shares = knobSet(WgM, WgN, SgLayoutM, SgLayoutN);
  all[KTile] = tileKnob("k_tile", Tiles, shares,
                        [&](auto &p, Reach r) { return kTiles(mm, p, r); });
  all[SplitK] = {
      .name = "split_k",
      .min = 1,
      .max = 256,
      .group = Tiles,
      .needs = shares | knobSet(KTile),
      .values = [&](auto &p, Reach) { return splits(mm, gpu, p, 1); },
      .neutral = constant(1)};
  all[KSlices] = {.name = "k_slices",
                  .min = 1,
                  .max = 64,
                  .group = Tiles,
                  .needs = shares | knobSet(KTile, SplitK),
                  .values =
                      [&](auto &p, Reach r) {
                        bool isSkinny = p[WgM] <= 32 && p[SgLayoutM] == 1;
                        return isSkinny || r == Reach::Wide
                                   ? splits(mm, gpu, p, p[SplitK])
                                   : KnobValues{1};
                      },
                  .neutral = constant(1)};
  all[Grf] = registerModeKnob(gpu.architecture, Registers,
                              shares | knobSet(KTile), [&](auto &p, Reach) {
                                return registerModes(gpu.architecture,
                                                     liveBytes(mm, p));
                              });
}

static void addLoadKnobs(std::vector<Knob> &all, const Matmul &mm) {
  auto depth = int32_t(mm.dpas.depth);
  all[LoadAM] =
      tileKnob("load_a_m", LoadA, knobSet(DpasM),
               [&](auto &p, Reach) { return loadSizes(mm.a, p[DpasM], 32); });
  all[LoadAK] = tileKnob("load_a_k", LoadA, 0, [&, depth](auto &, Reach) {
    return loadSizes(mm.a, depth, 2 * depth);
  });
  all[LoadBN] = tileKnob("load_b_n", LoadB, 0, [&](auto &, Reach) {
    return loadSizes(mm.b, int32_t(mm.dpas.columns), 2 * mm.b.narrowest());
  });
  all[LoadBK] = tileKnob("load_b_k", LoadB, 0, [&](auto &, Reach) {
    return loadSizes(mm.b, mm.b.leastDepth(), 32 * mm.b.packing);
  });
}

static void addPrefetchKnobs(std::vector<Knob> &all,
                             const MatmulOperand &operand,
                             const OperandKnobs &knobs, int group) {
  all[knobs.distance] = {
      .name = knobs.names.distance,
      .min = 0,
      .max = 16,
      .group = group,
      .needs = 0,
      .values = [](auto &, Reach) { return KnobValues{1, 2, 3, 0}; }};
  auto side = [&](const char *name, bool isWidth, MatmulKnob extent) {
    MatmulKnob distance = knobs.distance;
    return Knob{
        .name = name,
        .min = 0,
        .max = kMaxTileSide,
        .group = group,
        .needs = knobSet(distance, extent),
        .values = [&operand, isWidth, distance, extent](auto &p, Reach r) {
          return prefetchSizes(operand, isWidth, p[distance], p[extent], r);
        }};
  };
  all[knobs.prefetchOuter] =
      side(knobs.names.prefetchOuter, !operand.kIsContiguous, knobs.wg);
  all[knobs.prefetchK] =
      side(knobs.names.prefetchK, operand.kIsContiguous, KTile);
}

static void addWalkKnobs(std::vector<Knob> &all, const Matmul &mm) {
  all[Order] = {.name = "order",
                .min = 0,
                .max = 1,
                .group = Walk,
                .needs = knobSet(SgLayoutM, SgLayoutN),
                .values =
                    [](auto &p, Reach) {
                      bool matters = p[SgLayoutM] > 1 && p[SgLayoutN] > 1;
                      return matters ? KnobValues{0, 1} : KnobValues{0};
                    },
                .neutral = constant(0)};
  all[WgSwizzle] = {
      .name = "wg_swizzle",
      .min = 1,
      .max = 1024,
      .group = Walk,
      .needs = knobSet(WgM, WgN),
      .values =
          [&](auto &p, Reach) {
            KnobValues rows = {8, 4, 2, 1};
            int64_t most = mm.n > p[WgN] ? ceilDiv(mm.m, p[WgM]) : 1;
            std::erase_if(rows, [=](int32_t count) { return count > most; });
            return rows;
          },
      .neutral = constant(1)};
  all[SplitBarrier] = {
      .name = "split_barrier",
      .min = 0,
      .max = 1,
      .group = Walk,
      .needs = knobSet(SgLayoutM, SgLayoutN, KTile, SplitK, KSlices),
      .values =
          [&](auto &p, Reach) {
            // Only subgroups that share both operands gain by keeping in step.
            bool matters = p[SgLayoutM] > 1 && p[SgLayoutN] > 1 &&
                           mm.k > int64_t{p[KTile]} * p[SplitK] * p[KSlices];
            return matters ? KnobValues{0, 1} : KnobValues{0};
          },
      .neutral = constant(0)};
}

/// Scaling the sums costs instructions for each row, and scaling the weights
/// does not.
static Knob scaleSumsKnob(const Matmul &mm) {
  constexpr int32_t kMostRows = 16;
  return {.name = "scale_sums",
          .min = 0,
          .max = 1,
          .group = Scales,
          .needs = knobSet(WgM, SgLayoutM),
          .values =
              [&](auto &p, Reach) {
                bool mayPay =
                    Scaling::isChoice(mm) && p[WgM] / p[SgLayoutM] <= kMostRows;
                return mayPay ? KnobValues{1, 0} : KnobValues{0};
              },
          .neutral = constant(0)};
}

/// A lower workgroup would do as well with one subgroup for all of its rows.
static Knob sharedDecodeKnob() {
  constexpr int32_t kFewestRows = 128;
  return {.name = "shared_decode",
          .min = 0,
          .max = 1,
          .group = Sharing,
          .needs = knobSet(WgM, SgLayoutM),
          .values =
              [](auto &p, Reach) {
                bool mayPay = p[SgLayoutM] > 1 && p[WgM] >= kFewestRows;
                return mayPay ? KnobValues{1, 0} : KnobValues{0};
              },
          .neutral = constant(0)};
}

std::vector<Knob> matmulKnobs(const Matmul &matmul, const Target &target) {
  std::vector<Knob> all(ScaleSums);
  addTileKnobs(all, matmul, target);
  addLoadKnobs(all, matmul);
  addPrefetchKnobs(all, matmul.a, kKnobsOfA, PrefetchA);
  addPrefetchKnobs(all, matmul.b, kKnobsOfB, PrefetchB);
  addWalkKnobs(all, matmul);
  if (matmul.weights)
    all.push_back(scaleSumsKnob(matmul));
  if (matmul.canShareDecoding())
    all.push_back(sharedDecodeKnob());
  return all;
}

} // namespace xetune
