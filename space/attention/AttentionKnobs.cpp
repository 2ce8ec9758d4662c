// The values that attention offers for each knob, and what makes a config
// illegal. docs/attention.md lists both.
#include "space/BlockIo.h"
#include "space/Knobs.h"
#include "space/Rules.h"
#include "space/attention/Attention.h"

namespace xetune {

using enum AttentionTiling::Knob;

/// A gather takes a message for each element of a lane, and as much code.
static bool gathersTooMuch(const Attention &attention, int64_t rows) {
  return attention.brokenRule && rows * attention.depth > 1024;
}

/// Splitting the keys pays only while the heads alone leave threads idle.
static KnobValues splits(const Attention &attention, const Target &gpu,
                         const Point &p) {
  constexpr double kFewestSteps = 2;
  AttentionTiling tiling(attention, p);
  auto threads = double(attention.batch * attention.kvHeads * tiling.tiles *
                        attention.slices() * tiling.subgroups);
  double slots = gpu.xeCores * double(gpu.architecture.threadsPerCore(
                                   gpu.architecture.fewestRegisters()));
  KnobValues values = {1};
  for (int32_t split = 2;
       attention.isDecode() && split <= 256 && threads * split <= 4 * slots &&
       attention.seenKeys() >= kFewestSteps * split * p[KTile];
       split *= 2)
    values.push_back(split);
  return values;
}

/// A workgroup shares its keys only if it has several subgroups, and a few
/// steps are enough to make its barriers rare.
static KnobValues sharedSteps(const Attention &attention,
                              const Architecture &architecture, Point p) {
  KnobValues values = {0};
  if (attention.isDecode() || attention.brokenRule || p[Online] ||
      p[Wg0] < 4 * p[Sg0])
    return values;
  for (p[ShareKv] = 1; p[ShareKv] <= 4; p[ShareKv] *= 2)
    if (AttentionSharing plan(attention, p);
        plan.keys < attention.kvSeq + p[KTile] &&
        fitsSlm(architecture, plan.bytes, nullptr))
      values.push_back(p[ShareKv]);
  return values;
}

std::vector<Knob> attentionKnobs(const Attention &attention,
                                 const Target &target) {
  const Architecture &architecture = target.architecture;
  auto subgroupRows = [&](const Point &, Reach reach) {
    return without(upToCovering({8, 16, 24}, attention.rows().value, reach),
                   reach, [&](int64_t rows) {
                     return rows * attention.width * 4 >
                                architecture.registerFileBytes() / 2 ||
                            gathersTooMuch(attention, rows);
                   });
  };
  auto workgroupRows = [&](const Point &p, Reach reach) {
    return multiples(p[Sg0], {1, 2, 4, 8, 16, 32}, attention.rows().value,
                     reach);
  };
  auto keys = [&](const Point &p, Reach reach) {
    return without(
        upToCovering({16, 32, 48, 64, 96, 128}, attention.kvSeq, reach), reach,
        [&](int64_t count) {
          Point tried = p;
          tried[KTile] = int32_t(count);
          // Intel's compiler begins to spill about here.
          return liveBytes(attention, tried) >
                     architecture.registerFileBytes() * 13 / 16 ||
                 (attention.slices() > 1 && count > 48) ||
                 gathersTooMuch(attention, count);
        });
  };
  auto always = [](KnobValues values) {
    return
        [values = std::move(values)](const Point &, Reach) { return values; };
  };
  return {
      tileKnob("sg_0", 0, 0, subgroupRows),
      tileKnob("wg_0", 0, knobSet(Sg0), workgroupRows),
      {.name = "k_tile",
       .min = 1,
       .max = 512,
       .group = 0,
       .needs = knobSet(Sg0),
       .values = keys},
      {.name = "split_kv",
       .min = 1,
       .max = 1024,
       .group = 0,
       .needs = knobSet(Sg0, Wg0, KTile),
       .values = [&](const Point &p,
                     Reach) { return splits(attention, target, p); },
       .neutral = constant(1)},
      registerModeKnob(architecture, 1, knobSet(Sg0, KTile),
                       [&](const Point &p, Reach reach) {
                         return registerModes(architecture,
                                              liveBytes(attention, p), reach);
                       }),
      tileKnob("load_v_k", 2, 0, always({32, 16})),
      tileKnob("load_v_n", 2, 0, always({32, 16})),
      {.name = "prefetch_nb",
       .min = 0,
       .max = 16,
       .group = 3,
       .needs = 0,
       .values = always({1, 2, 0})},
      // Only the online softmax gives another compiler a kernel to distribute.
      {.name = "online",
       .min = 0,
       .max = 1,
       .group = 4,
       .needs = 0,
       .values =
           always(target.compiler.can.takesWorkgroupLevel ? KnobValues{1}
                                                          : KnobValues{0, 1}),
       .neutral = constant(0)},
      {.name = "share_kv",
       .min = 0,
       .max = 16,
       .group = 4,
       .needs = knobSet(Sg0, Wg0, KTile, Online),
       .values = [&](const Point &p,
                     Reach) { return sharedSteps(attention, architecture, p); },
       .neutral = constant(0)}};
}

std::vector<Rule> attentionRules(const Attention &attention,
                                 const Architecture &architecture) {
  auto needsBlockIo = [&](bool needs, const char *what, std::string *why) {
    return !needs || !attention.brokenRule ||
           require(false, why, what,
                   ", but block I/O cannot reach the tensors: ",
                   attention.brokenRule);
  };
  return {
      unitRule("dpas-tile", "the dpas height", attention.dpas.rows, "sg_0",
               Sg0),
      unitRule("dpas-tile", "the dpas width", attention.keysPerDpas(), "k_tile",
               KTile),
      multipleRule("subgroup-tile", "sg_0", Sg0, "wg_0", Wg0),
      {"split-decode", Rule::Limit, knobSet(SplitKv),
       [&](const Point &p, std::string *why) {
         return require(p[SplitKv] == 1 || attention.isDecode(), why,
                        "split_kv = ", p[SplitKv],
                        ", but only a decode, whose seq is 1 and not ragged, "
                        "splits its keys");
       }},
      {"share-prefill", Rule::Limit, knobSet(Online, ShareKv),
       [&](const Point &p, std::string *why) {
         return require(p[ShareKv] == 0 ||
                            (!attention.isDecode() && !p[Online]),
                        why, "share_kv = ", p[ShareKv],
                        ", but only a prefill with online = 0 shares its keys");
       }},
      {"slm-size", Rule::Hardware, knobSet(KTile, ShareKv),
       [&](const Point &p, std::string *why) {
         return fitsSlm(architecture, AttentionSharing(attention, p).bytes,
                        why);
       }},
      {"load-page", Rule::Lowering, knobSet(LoadVK),
       [&](const Point &p, std::string *why) {
         return require(!attention.pageSize ||
                            p[LoadVK] <= attention.keysPerDpas(),
                        why, "load_v_k = ", p[LoadVK],
                        ", but only 16 keys are sure to lie in one page");
       }},
      registerModeRule(architecture, Grf),
      {"workgroup-size", Rule::Hardware, knobSet(Sg0, Wg0, Grf),
       [&](const Point &p, std::string *why) {
         return fitsOneCore(architecture, p[Wg0] / p[Sg0], 1, p[Grf], why);
       }},
      {"tile-limit", Rule::Limit, knobSet(Sg0, KTile),
       [&](const Point &p, std::string *why) {
         return withinTileLimit(liveBytes(attention, p), why);
       }},
      multipleRule("load-tile", "load_v_k", LoadVK, "k_tile", KTile),
      {"load-tile", Rule::Lowering, knobSet(LoadVN),
       [&](const Point &p, std::string *why) {
         return divides("load_v_n", p[LoadVN],
                        attention.slices() == 1 ? "the padded head_dim"
                                                : "a slice of head_dim",
                        attention.width, why);
       }},
      {"load-shape", Rule::Hardware, knobSet(LoadVK, LoadVN),
       [&](const Point &p, std::string *why) {
         return require(architecture.moves(BlockOp::ReadTransform, 16,
                                           p[LoadVK], p[LoadVN]) &&
                            architecture.moves(BlockOp::ReadTransform,
                                               bitWidth(attention.kvType),
                                               attention.loadDepth(),
                                               p[LoadVN]),
                        why, "no block message loads load_v_k = ", p[LoadVK],
                        " by load_v_n = ", p[LoadVN],
                        " elements for dpas; each is at least 16, and ",
                        describeBlockLimits(architecture));
       }},
      {"load-surface", Rule::Hardware, knobSet(LoadVK, LoadVN),
       [needsBlockIo, dpas = attention.dpas](const Point &p, std::string *why) {
         return needsBlockIo(p[LoadVK] > dpas.depth || p[LoadVN] > dpas.columns,
                             "V is loaded in more than 16 by 16 elements", why);
       }},
      {"prefetch-surface", Rule::Hardware, knobSet(PrefetchNb),
       [=](const Point &p, std::string *why) {
         return needsBlockIo(p[PrefetchNb] > 0, "prefetch_nb is not 0", why);
       }}};
}

} // namespace xetune
