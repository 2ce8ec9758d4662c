// The values that the row reductions offer for each knob, and what makes a
// config illegal. docs/reductions.md lists both.
#include "space/Knobs.h"
#include "space/Rules.h"
#include "space/Strides.h"
#include "space/reduction/RowReduction.h"

namespace xetune {

using enum RowKnob::Position;

/// Below 128 registers, the addresses and the values in between take so much of
/// a mode that Intel's compiler spills once the row fills over a third of it.
static KnobValues rowModes(const Architecture &architecture, const Point &p,
                           Reach reach) {
  return without(registerModes(architecture, liveRowBytes(p), reach), reach,
                 [&](int64_t grf) {
                   return grf < 128 &&
                          3 * liveRowBytes(p) > grf * kRegisterBytes;
                 });
}

std::vector<Knob> rowKnobs(const RowReduction &rows,
                           const Architecture &architecture) {
  // Half of the register file leaves room for what is computed.
  auto isTooMany = [&](int64_t elements) {
    return 4 * elements > architecture.registerFileBytes() / 2;
  };
  auto instructions = [&](const Point &, Reach reach) {
    return upToCovering({16, 32, 64, 128, 256}, rows.length, reach);
  };
  auto subgroupColumns = [&rows, isTooMany](const Point &p, Reach reach) {
    return without(
        multiples(p[Inst1], {1, 2, 3, 4, 6, 8, 12, 16, 32}, rows.length, reach),
        reach, isTooMany);
  };
  auto workgroupColumns = [&](const Point &p, Reach reach) {
    return multiples(p[Sg1], {1, 2, 3, 4, 6, 8, 12, 16, 32, 64}, rows.length,
                     reach);
  };
  auto subgroupRows = [&rows, isTooMany](const Point &p, Reach reach) {
    return without(multiples(1, {1, 2, 4}, rows.count, reach), reach,
                   [&](int64_t count) { return isTooMany(count * p[Sg1]); });
  };
  auto workgroupRows = [&](const Point &p, Reach reach) {
    return multiples(p[Sg0], {1, 2, 4, 8, 16}, rows.count, reach);
  };
  return {{.name = "inst_1",
           .min = 1,
           .max = 4096,
           .group = 0,
           .needs = 0,
           .values = instructions},
          {.name = "sg_1",
           .min = 1,
           .max = 1 << 15,
           .group = 0,
           .needs = knobSet(Inst1),
           .values = subgroupColumns},
          {.name = "wg_1",
           .min = 1,
           .max = 1 << 21,
           .group = 0,
           .needs = knobSet(Sg1),
           .values = workgroupColumns},
          {.name = "sg_0",
           .min = 1,
           .max = 64,
           .group = 0,
           .needs = knobSet(Sg1),
           .values = subgroupRows},
          {.name = "wg_0",
           .min = 1,
           .max = 4096,
           .group = 0,
           .needs = knobSet(Sg0),
           .values = workgroupRows},
          registerModeKnob(architecture, 1, knobSet(Sg0, Sg1),
                           [&](const Point &p, Reach reach) {
                             return rowModes(architecture, p, reach);
                           })};
}

/// Subgroups that share a row meet in SLM at most three times, each time with
/// an f32 for each row and subgroup.
static int64_t slmBytes(const Point &p) {
  int64_t across = p[Wg1] / p[Sg1];
  return across > 1 ? 3 * roundUp(4 * across * p[Wg0], kTensorAlignment) : 0;
}

std::vector<Rule> rowRules(const RowReduction &rows,
                           const Architecture &architecture) {
  return {{"chunk-size", Rule::Hardware, knobSet(Inst1),
           [&](const Point &p, std::string *why) {
             int64_t most = architecture.scatteredBytes / byteSize(rows.dtype);
             return require(isPowerOfTwo(p[Inst1]) && kLanes <= p[Inst1] &&
                                p[Inst1] <= most,
                            why, "inst_1 = ", p[Inst1], ", but a message of ",
                            toString(rows.dtype), " is a power of two from ",
                            kLanes, " to ", most, " elements");
           }},
          {"chunk-alignment", Rule::Hardware, knobSet(Inst1),
           [&](const Point &p, std::string *why) {
             int64_t chunk = ceilDiv(p[Inst1], kLanes);
             return require(rows.length % chunk == 0, why,
                            "inst_1 = ", p[Inst1], " gives each lane ", chunk,
                            " elements under one mask, but a row of ",
                            rows.length, " ends inside such a chunk");
           }},
          {"chunk-start", Rule::Lowering, knobSet(Inst1),
           [&](const Point &p, std::string *why) {
             int64_t chunk = ceilDiv(p[Inst1], kLanes);
             return std::ranges::all_of(rows.tensors, [&](const Tensor &each) {
               return each.name == "scale" ||
                      require(rowAlignment(each) % chunk == 0, why,
                              "inst_1 = ", p[Inst1], " gives each lane ", chunk,
                              " elements, but the strides of ", each.name,
                              " are not all multiples of that");
             });
           }},
          multipleRule("instruction-tile", "inst_1", Inst1, "sg_1", Sg1),
          multipleRule("subgroup-tile", "sg_1", Sg1, "wg_1", Wg1),
          multipleRule("subgroup-tile", "sg_0", Sg0, "wg_0", Wg0),
          registerModeRule(architecture, Grf),
          {"workgroup-size", Rule::Hardware, knobSet(Sg1, Wg1, Sg0, Wg0, Grf),
           [&](const Point &p, std::string *why) {
             return fitsOneCore(architecture, p[Wg0] / p[Sg0], p[Wg1] / p[Sg1],
                                p[Grf], why);
           }},
          {"slm-size", Rule::Hardware, knobSet(Sg1, Wg1, Wg0),
           [&](const Point &p, std::string *why) {
             return fitsSlm(architecture, slmBytes(p), why);
           }},
          {"tile-limit", Rule::Limit, knobSet(Sg0, Sg1),
           [](const Point &p, std::string *why) {
             return withinTileLimit(liveRowBytes(p), why);
           }}};
}

} // namespace xetune
