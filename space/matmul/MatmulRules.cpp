// What makes a matmul config illegal. docs/matmul.md lists these rules.
#include "space/Rules.h"
#include "space/matmul/MatmulFamily.h"

namespace xetune {

int64_t liveBytes(const Matmul &mm, const Point &p) {
  int64_t rows = p[WgM] / p[SgLayoutM];
  int64_t columns = p[WgN] / p[SgLayoutN];
  int64_t bytesOfB = columns * p[KTile] * byteSize(mm.b.type) / mm.b.packing;
  // Rows of pixels come two messages at a time.
  bool hasPixelRows =
      mm.conv && mm.conv->channelsLast && mm.a.path == MatmulOperand::Block;
  if (!mm.weights)
    return rows * columns * 4 +
           (hasPixelRows ? std::min<int64_t>(rows, 16) : rows) * p[KTile] *
               byteSize(mm.dtype) +
           bytesOfB;
  // Integer sums of a period need all of its A for the rows of one message, and
  // registers for the scales and for those rows' sums. That is for the least
  // message.
  if (isInteger(mm.dtype))
    return rows * columns * 4 +
           std::min<int64_t>(rows, 8) * (p[KTile] + 4 * columns) + bytesOfB +
           4 * columns;
  // A comes two messages at a time, or one to the tallest tiles, and 32 rows of
  // B are decoded for it.
  int64_t rowsOfA = rows > 128 ? 32 : std::min<int64_t>(rows, 64);
  return rows * columns * 4 + (rowsOfA + columns) * 32 * 2 + bytesOfB;
}

/// A prefetch tile may also reach past the workgroup's, by whole tiles.
static bool covers(const char *tileName, int64_t tile, const char *extentName,
                   int64_t extent, std::string *why) {
  return (tile > 0 && tile % extent == 0) ||
         divides(tileName, tile, extentName, extent, why);
}

static void addTileRules(std::vector<Rule> &rules, const OperandKnobs &k) {
  rules.push_back(
      multipleRule("subgroup-tile", k.names.sg, k.sg, k.names.wg, k.wg));
  rules.push_back(
      {"subgroup-layout", Rule::Lowering, knobSet(k.wg, k.sg, k.sgLayout),
       [&](const Point &p, std::string *why) {
         int32_t tiles = p[k.wg] / p[k.sg];
         return p[k.wg] % p[k.sg] != 0 ||
                require(tiles % p[k.sgLayout] == 0, why, "the ", tiles,
                        " subgroup tiles in ", k.names.wg, " = ", p[k.wg],
                        " cannot be dealt evenly to ", k.names.sgLayout, " = ",
                        p[k.sgLayout], " subgroups");
       }});
}

static void addDpasRules(std::vector<Rule> &rules, const Matmul &mm) {
  rules.push_back({"dpas-rows", Rule::Hardware, knobSet(DpasM),
                   [&](const Point &p, std::string *why) {
                     return require(isPowerOfTwo(p[DpasM]) &&
                                        p[DpasM] <= mm.dpas.rows,
                                    why, "dpas_m = ", p[DpasM],
                                    ", but a dpas has 1, 2, 4 or 8 rows");
                   }});
  rules.push_back(multipleRule("dpas-tile", "dpas_m", DpasM, "sg_m", SgM));
  rules.push_back(
      unitRule("dpas-tile", "the dpas width", mm.dpas.columns, "sg_n", SgN));
  rules.push_back(
      unitRule("dpas-tile", "the dpas depth", mm.dpas.depth, "k_tile", KTile));
}

static Rule packedDepthRule(const Matmul &mm) {
  return {"packed-depth", Rule::Lowering, knobSet(KTile),
          [&](const Point &p, std::string *why) {
            return require(p[KTile] % mm.b.leastDepth() == 0, why,
                           "k_tile = ", p[KTile], ", but B is read ",
                           mm.b.leastDepth(),
                           " values at a time, which are 32 bytes of a column");
          }};
}

static void addSplitRules(std::vector<Rule> &rules, const Matmul &mm,
                          const Architecture &architecture) {
  if (mm.groups || mm.conv)
    rules.push_back({"split-launch", Rule::Limit, knobSet(SplitK),
                     [](const Point &p, std::string *why) {
                       return require(
                           p[SplitK] == 1, why, "split_k = ", p[SplitK],
                           ", but this family has one launch; use k_slices");
                     }});
  rules.push_back({"slm-size", Rule::Hardware, knobSet(WgM, WgN, KSlices),
                   [&](const Point &p, std::string *why) {
                     return fitsSlm(
                         architecture,
                         int64_t{4} * p[WgM] * p[WgN] * (p[KSlices] - 1), why);
                   }});
}

static void addSharingRules(std::vector<Rule> &rules, const Matmul &mm,
                            const Architecture &architecture) {
  rules.push_back({"shared-decode", Rule::Limit, knobSet(KSlices, SharedDecode),
                   [](const Point &p, std::string *why) {
                     return p[SharedDecode] != 1 ||
                            require(p[KSlices] == 1, why,
                                    "k_slices = ", p[KSlices],
                                    ", but slices of K share no weights");
                   }});
  rules.push_back({"shared-decode", Rule::Limit,
                   knobSet(WgN, SgLayoutM, SgLayoutN, KTile, SharedDecode),
                   [&](const Point &p, std::string *why) {
                     if (p[SharedDecode] != 1)
                       return true;
                     int64_t pieces = p[WgN] / p[SgLayoutN] / kLanes *
                                      (p[KTile] / mm.b.leastDepth());
                     return require(pieces % p[SgLayoutM] == 0, why,
                                    "a subgroup's B has ", pieces,
                                    " pieces of 16 columns and 32 bytes, which "
                                    "cannot be dealt evenly to sg_layout_m = ",
                                    p[SgLayoutM], " subgroups");
                   }});
  rules.push_back({"slm-size", Rule::Hardware,
                   knobSet(WgN, KTile, SharedDecode),
                   [&](const Point &p, std::string *why) {
                     return fitsSlm(architecture, exchangeBytes(p), why);
                   }});
}

/// With the channels last, a tile of rows is a run of pixels.
static void addPixelRules(std::vector<Rule> &rules, const Matmul &mm,
                          const Convolution &conv) {
  rules.push_back({"pixel-row", Rule::Lowering, knobSet(DpasM),
                   [](const Point &p, std::string *why) {
                     return require(p[DpasM] == 8, why, "dpas_m = ", p[DpasM],
                                    ", but rows of pixels are padded to 8");
                   }});
  if (mm.a.path == MatmulOperand::Block)
    rules.push_back({"pixel-row", Rule::Lowering, knobSet(LoadAM),
                     [&](const Point &p, std::string *why) {
                       return divides("load_a_m", p[LoadAM],
                                      "the output's padded width",
                                      conv.paddedWidth(), why);
                     }});
}

static void addResourceRules(std::vector<Rule> &rules, const Matmul &mm,
                             const Architecture &architecture) {
  auto fits = [&](const Point &p, int64_t grf, std::string *why) {
    return fitsOneCore(architecture, int64_t{p[SgLayoutM]} * p[KSlices],
                       p[SgLayoutN], grf, why);
  };
  int64_t fewest = architecture.fewestRegisters();
  auto fitsUnsliced = [&, fewest](const Point &p, std::string *why) {
    return fitsOneCore(architecture, p[SgLayoutM], p[SgLayoutN], fewest, why);
  };
  rules.push_back(registerModeRule(architecture, Grf));
  // The first of this pair lets enumeration stop before it chooses `grf`.
  rules.push_back({"workgroup-size", Rule::Hardware,
                   knobSet(SgLayoutM, SgLayoutN), fitsUnsliced});
  rules.push_back({"workgroup-size", Rule::Hardware,
                   knobSet(SgLayoutM, SgLayoutN, KSlices, Grf),
                   [=](const Point &p, std::string *why) {
                     return !fitsUnsliced(p, nullptr) || fits(p, p[Grf], why);
                   }});
  rules.push_back({"tile-limit", Rule::Limit,
                   knobSet(WgM, WgN, SgLayoutM, SgLayoutN, KTile),
                   [&](const Point &p, std::string *why) {
                     return withinTileLimit(liveBytes(mm, p), why);
                   }});
}

/// Whether one message can load this tile of an operand.
static bool isLoadable(const Architecture &architecture,
                       const MatmulOperand &operand, int64_t outer,
                       int64_t depth) {
  // A transposing message has 16 rows of 32 bytes. A may use the start of each.
  if (operand.path == MatmulOperand::Transposed)
    return depth == operand.leastDepth() && outer <= kLanes;
  if (operand.kIsContiguous)
    return architecture.moves(BlockOp::Read, operand.bits(), outer, depth);
  return depth % operand.packing == 0 &&
         architecture.moves(operand.bits() == 32 ? BlockOp::Read
                                                 : BlockOp::ReadTransform,
                            operand.bits(), depth / operand.packing, outer);
}

static void addLoadRules(std::vector<Rule> &rules, const Matmul &mm,
                         const Architecture &architecture,
                         const MatmulOperand &operand, const OperandKnobs &k) {
  if (operand.path == MatmulOperand::Gather)
    return;
  rules.push_back(multipleRule("load-tile", k.names.loadOuter, k.loadOuter,
                               k.names.sg, k.sg));
  rules.push_back(
      multipleRule("load-tile", k.names.loadK, k.loadK, "k_tile", KTile));
  rules.push_back(unitRule("load-feeds-dpas",
                           operand.leastDepth() > mm.dpas.depth
                               ? "the least depth"
                               : "the dpas depth",
                           operand.leastDepth(), k.names.loadK, k.loadK));
  rules.push_back(
      {"load-shape", Rule::Hardware, knobSet(k.loadOuter, k.loadK),
       [&](const Point &p, std::string *why) {
         bool turned = operand.path == MatmulOperand::Transposed;
         return isLoadable(architecture, operand, p[k.loadOuter], p[k.loadK]) ||
                (why && require(false, why, "no ", turned ? "transposing " : "",
                                "block message loads ", k.names.loadOuter,
                                " = ", p[k.loadOuter], " by ", k.names.loadK,
                                " = ", p[k.loadK], " elements of ",
                                operand.bits() / operand.packing, " bits; ",
                                turned ? "a message has 16 rows of 32 bytes"
                                       : describeBlockLimits(architecture)));
       }});
}

/// MLIR 22 can join the rows of several loads into a dpas operand, but only
/// from loads that are one operand wide.
static void addFeedRules(std::vector<Rule> &rules, const Matmul &mm) {
  if (mm.a.path != MatmulOperand::Gather)
    rules.push_back({"load-feeds-dpas", Rule::Lowering,
                     knobSet(DpasM, KSlices, LoadAM, LoadAK),
                     [&](const Point &p, std::string *why) {
                       return (mm.isPlain() && p[KSlices] == 1 &&
                               p[LoadAK] == mm.dpas.depth && p[LoadAM] > 1) ||
                              divides("dpas_m", p[DpasM], "load_a_m", p[LoadAM],
                                      why);
                     }});
  if (mm.b.path != MatmulOperand::Gather)
    rules.push_back(unitRule("load-feeds-dpas", "the dpas width",
                             mm.dpas.columns, "load_b_n", LoadBN));
}

static void addPrefetchRules(std::vector<Rule> &rules,
                             const Architecture &architecture,
                             const MatmulOperand &operand,
                             const OperandKnobs &k) {
  rules.push_back({"prefetch-surface", Rule::Hardware, knobSet(k.distance),
                   [&](const Point &p, std::string *why) {
                     return p[k.distance] == 0 || !operand.brokenRule ||
                            require(false, why, k.names.distance, " = ",
                                    p[k.distance],
                                    ", but block I/O cannot reach ",
                                    operand.name, ": ", operand.brokenRule);
                   }});
  rules.push_back({"prefetch-tile", Rule::Lowering,
                   knobSet(k.wg, k.distance, k.prefetchOuter),
                   [&](const Point &p, std::string *why) {
                     return p[k.distance] == 0 ||
                            covers(k.names.prefetchOuter, p[k.prefetchOuter],
                                   k.names.wg, p[k.wg], why);
                   }});
  rules.push_back(
      {"prefetch-tile", Rule::Lowering, knobSet(KTile, k.distance, k.prefetchK),
       [&](const Point &p, std::string *why) {
         return p[k.distance] == 0 || covers(k.names.prefetchK, p[k.prefetchK],
                                             "k_tile", p[KTile], why);
       }});
  rules.push_back(
      {"prefetch-shape", Rule::Hardware,
       knobSet(k.distance, k.prefetchOuter, k.prefetchK),
       [&](const Point &p, std::string *why) {
         int64_t rows = p[k.prefetchK] / operand.packing;
         int64_t width = p[k.prefetchOuter];
         if (operand.kIsContiguous)
           std::swap(rows, width);
         return p[k.distance] == 0 ||
                (p[k.prefetchK] % operand.packing == 0 &&
                 architecture.moves(BlockOp::Prefetch, operand.bits(), rows,
                                    width)) ||
                (why &&
                 require(false, why, "no block message prefetches ",
                         k.names.prefetchOuter, " = ", p[k.prefetchOuter],
                         " by ", k.names.prefetchK, " = ", p[k.prefetchK],
                         " elements of ", operand.bits() / operand.packing,
                         " bits; ", describeBlockLimits(architecture)));
       }});
}

std::vector<Rule> matmulRules(const Matmul &matmul, const Target &target) {
  const Architecture &architecture = target.architecture;
  std::vector<Rule> rules;
  rules.reserve(40);
  addDpasRules(rules, matmul);
  if (matmul.weights)
    rules.push_back(packedDepthRule(matmul));
  if (matmul.canShareDecoding())
    addSharingRules(rules, matmul, architecture);
  if (matmul.conv && matmul.conv->channelsLast)
    addPixelRules(rules, matmul, *matmul.conv);
  addSplitRules(rules, matmul, architecture);
  addTileRules(rules, kKnobsOfA);
  addTileRules(rules, kKnobsOfB);
  addResourceRules(rules, matmul, architecture);
  addFeedRules(rules, matmul);
  addLoadRules(rules, matmul, architecture, matmul.a, kKnobsOfA);
  addLoadRules(rules, matmul, architecture, matmul.b, kKnobsOfB);
  addPrefetchRules(rules, architecture, matmul.a, kKnobsOfA);
  addPrefetchRules(rules, architecture, matmul.b, kKnobsOfB);
  return rules;
}

} // namespace xetune
