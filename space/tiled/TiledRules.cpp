// What makes a config of a tiled operation illegal. docs/families.md lists
// these rules.
#include "space/BlockIo.h"
#include "space/Rules.h"
#include "space/tiled/Tiling.h"

#include <algorithm>

namespace xetune {

using Rules = std::vector<Rule>;

/// The messages are written out, and compile time grows faster than they do.
constexpr double kMaxMessages = 512;

/// The product of a tile's sizes over another's, which may pass any integer.
static double tilesIn(const Point &p, int rank, int whole, int part) {
  double count = 1;
  for (int dim = 0; dim < rank; ++dim)
    count *= double(ceilDiv(p[whole + dim], p[part + dim]));
  return count;
}

static Rule divisibility(const char *rule, std::string partName, int part,
                         std::string wholeName, int whole) {
  return {rule, Rule::Lowering, knobSet(part, whole),
          [=, partName = std::move(partName),
           wholeName = std::move(wholeName)](const Point &p, std::string *why) {
            return divides(partName.c_str(), p[part], wholeName.c_str(),
                           p[whole], why);
          }};
}

static void addTileRules(Rules &rules, TiledKnobs k) {
  for (int dim = 0; dim < k.rank; ++dim) {
    rules.push_back(divisibility("subgroup-tile", cat("sg_", dim), k.sg(dim),
                                 cat("wg_", dim), TiledKnobs::wg(dim)));
    rules.push_back(divisibility("instruction-tile", cat("inst_", dim),
                                 k.inst(dim), cat("sg_", dim), k.sg(dim)));
    if (dim + 2 < k.rank)
      rules.push_back({"instruction-rank", Rule::Hardware, knobSet(k.inst(dim)),
                       [=](const Point &p, std::string *why) {
                         return require(
                             p[k.inst(dim)] == 1, why, "inst_", dim, " = ",
                             p[k.inst(dim)],
                             ", but a message is 2-D, so inst_data is 1 in "
                             "every leading dimension");
                       }});
  }
}

static bool fitsCore(const Architecture &architecture, const Point &p,
                     TiledKnobs k, int64_t grf, std::string *why) {
  double subgroups = tilesIn(p, k.rank, TiledKnobs::wg(0), k.sg(0));
  return subgroups <= double(architecture.maxSubgroups(grf)) ||
         require(false, why, "a workgroup tile of ",
                 join(k.read(p, TiledKnobs::wg(0)), "x"), " in tiles of ",
                 join(k.read(p, k.sg(0)), "x"), " takes ",
                 int64_t(std::min(subgroups, 1e18)),
                 " subgroups, but a workgroup has at most ",
                 architecture.maxSubgroups(grf), " with grf = ", grf);
}

static void addResourceRules(Rules &rules, const TiledOp &op,
                             const Architecture &architecture, TiledKnobs k) {
  int64_t fewest = architecture.fewestRegisters();
  KnobSet tiles = k.all(TiledKnobs::wg(0)) | k.all(k.sg(0));
  rules.push_back(registerModeRule(architecture, k.grf));
  // The first of this pair lets enumeration stop before it chooses `grf`.
  rules.push_back({"workgroup-size", Rule::Hardware, tiles,
                   [=, &architecture](const Point &p, std::string *why) {
                     return fitsCore(architecture, p, k, fewest, why);
                   }});
  rules.push_back({"workgroup-size", Rule::Hardware, tiles | knobSet(k.grf),
                   [=, &architecture](const Point &p, std::string *why) {
                     return !fitsCore(architecture, p, k, fewest, nullptr) ||
                            fitsCore(architecture, p, k, p[k.grf], why);
                   }});
  rules.push_back(
      {"grid-size", Rule::Limit, k.all(TiledKnobs::wg(0)),
       [&op, k](const Point &p, std::string *why) {
         int64_t workgroups = 0;
         for (const Part &part : op.parts) {
           int64_t count = 1;
           for (int dim = 0; dim < k.rank; ++dim)
             count *= ceilDiv(op.output.tensor.extents.empty()
                                  ? part.box.extent[dim]
                                  : op.output.tensor.extents[dim].most,
                              p[TiledKnobs::wg(dim)]);
           workgroups += count;
         }
         return require(workgroups <= kMaxSize, why, "the output takes ",
                        workgroups, " workgroups, but xetune launches at most ",
                        kMaxSize, "; use larger tiles");
       }});
  rules.push_back(
      {"tile-limit", Rule::Limit, k.all(k.sg(0)) | k.all(k.inst(0)),
       [&op, k](const Point &p, std::string *why) {
         double count =
             tilesIn(p, k.rank, k.sg(0), k.inst(0)) * double(op.parts.size());
         return require(count <= kMaxMessages, why, "the kernel holds ",
                        int64_t(std::min(count, 1e18)),
                        " instruction tiles, but xetune compiles at most ",
                        int64_t(kMaxMessages),
                        "; use smaller subgroup tiles or larger instructions");
       }});
  // Intel's compiler takes minutes for a larger tile, and a long formula halves
  // the limit.
  int64_t most = op.body >= Body::Gelu ? 1 << 13 : 1 << 14;
  rules.push_back({"tile-limit", Rule::Limit, k.all(k.sg(0)),
                   [=](const Point &p, std::string *why) {
                     double elements =
                         std::accumulate(&p[k.sg(0)], &p[k.sg(k.rank)], 1.0,
                                         std::multiplies<>());
                     return elements <= double(most) ||
                            require(false, why, "a subgroup's tile is ",
                                    join(k.read(p, k.sg(0)), "x"),
                                    ", but xetune compiles at most ", most,
                                    " elements for this operation");
                   }});
}

/// Says where the tile that holds the start of `part` lands in its input.
static std::string overhang(const TiledOp &op, const Part &part, int64_t tile) {
  size_t axis = op.axis.value();
  Box box = part.box;
  box.origin[axis] -= box.origin[axis] % tile;
  box.extent[axis] = tile;
  const Operand &input = part.inputs.front();
  Box reached = propagate(input.map, box).box;
  const char *unit = axis + 2 == op.rank() ? "rows " : "indices ";
  if (axis + 1 == op.rank())
    unit = "columns ";
  return cat("with wg_", axis, " = ", tile, ", the tile of ", unit,
             box.origin[axis], " to ", box.end(axis) - 1,
             " does not fit operand ", input.tensor.name,
             ", which covers only ", unit, part.box.origin[axis], " to ",
             part.box.end(axis) - 1, " of the output: it would read ",
             input.tensor.name, " from ", reached.origin[axis], " to ",
             reached.end(axis) - 1, ". Use a wg_", axis, " that divides ",
             part.box.origin[axis], ", or per_input = 1");
}

static Rule operandRangeRule(const TiledOp &op, TiledKnobs k) {
  int knob = TiledKnobs::wg(int(op.axis.value()));
  return {"operand-range", Rule::Lowering, knobSet(knob, k.perInput),
          [&op, k, knob](const Point &p, std::string *why) {
            for (const Part &part : op.parts)
              if (!p[k.perInput] && part.box.origin[*op.axis] % p[knob] != 0)
                return why && require(false, why, overhang(op, part, p[knob]));
            return true;
          }};
}

static void addChunkRules(Rules &rules, const TiledOp &op,
                          const Messages &messages, TiledKnobs k) {
  int64_t bytes = byteSize(op.type());
  auto add = [&](const char *name, Rule::Basis basis, auto holds) {
    rules.push_back(
        {name, basis, knobSet(k.chunk), [=](const Point &p, std::string *why) {
           return p[k.chunk] <= 1 || holds(p[k.chunk], why);
         }});
  };
  add("chunk-size", Rule::Hardware, [](int64_t chunk, std::string *why) {
    return std::ranges::count(chunkSizes(), chunk) ||
           require(false, why, "chunk = ", chunk, ", but a lane moves one of ",
                   join(chunkSizes()), " elements");
  });
  add("chunk-words", Rule::Hardware, [=](int64_t chunk, std::string *why) {
    return require(chunk * bytes % 4 == 0, why, "chunk = ", chunk, " has ",
                   chunk * bytes,
                   " bytes, but a chunk above 1 is made of 32-bit words");
  });
  int64_t most = messages.architecture.scatteredBytes;
  add("message-size", Rule::Hardware, [=](int64_t chunk, std::string *why) {
    return require(chunk * bytes * kLanes <= most, why, kLanes,
                   " lanes with chunk = ", chunk, " move ",
                   chunk * bytes * kLanes, " bytes, but a message has at most ",
                   most);
  });
  add("chunk-run", Rule::Lowering, [&](int64_t chunk, std::string *why) {
    return std::ranges::all_of(messages.runs, [&](const Messages::Run &run) {
      return require(run.length % chunk == 0, why, "chunk = ", chunk,
                     " does not divide the runs of ", run.length,
                     " elements that are known to be neighbours in ",
                     run.tensor, ", and a mask covers a whole chunk or none");
    });
  });

  int last = k.rank - 1;
  int rows = k.inst(std::max(0, last - 1));
  rules.push_back(
      {"lane-tile", Rule::Lowering, knobSet(k.chunk, k.inst(last)),
       [=, name = cat("inst_", last)](const Point &p, std::string *why) {
         return p[k.chunk] == kBlockChunk ||
                divides("chunk", p[k.chunk], name.c_str(), p[k.inst(last)],
                        why);
       }});
  rules.push_back(
      {"lane-count", Rule::Hardware, knobSet(k.chunk, rows, k.inst(last)),
       [=](const Point &p, std::string *why) {
         int64_t elements = int64_t{last ? p[rows] : 1} * p[k.inst(last)];
         return p[k.chunk] == kBlockChunk ||
                require(elements <= kLanes * p[k.chunk], why,
                        "an instruction tile of ", elements,
                        " elements is more than ", kLanes,
                        " lanes move with chunk = ", p[k.chunk]);
       }});
}

static void addBlockRules(Rules &rules, const TiledOp &op,
                          const Messages &messages, TiledKnobs k) {
  auto add = [&](const char *name, Rule::Basis basis, KnobSet reads,
                 auto holds) {
    rules.push_back({name, basis, reads | knobSet(k.chunk),
                     [=](const Point &p, std::string *why) {
                       return p[k.chunk] != kBlockChunk || holds(p, why);
                     }});
  };
  if (!messages.blocks()) {
    add("block-surface", Rule::Hardware, 0,
        [&](const Point &, std::string *why) {
          return require(false, why, "chunk = 0 asks for block messages, but ",
                         messages.whyNoBlocks);
        });
    return;
  }
  int rows = k.inst(k.rank - 2);
  int columns = k.inst(k.rank - 1);
  int64_t bits = 8 * byteSize(op.type());
  add("block-shape", Rule::Hardware, knobSet(rows, columns),
      [=, &architecture = messages.architecture](const Point &p,
                                                 std::string *why) {
        return architecture.moves(BlockOp::Read, bits, p[rows], p[columns]) ||
               (why &&
                require(false, why, "no block message loads ", p[rows], " by ",
                        p[columns], " elements of ", bits, " bits; ",
                        describeBlockLimits(architecture),
                        bits == 32 ? ", and a row has 16 elements of this size"
                                   : ""));
      });
  for (int side : {0, 1}) {
    int dim = k.rank - 2 + side;
    if (int64_t period = messages.periods[side])
      add("block-inner-tile", Rule::Lowering, knobSet(k.sg(dim)),
          [=](const Point &p, std::string *why) {
            return require(period % p[k.sg(dim)] == 0, why, "sg_", dim, " = ",
                           p[k.sg(dim)], " crosses an inner tile of ", period,
                           ", but a subgroup's blocks lie in one; use a "
                           "divisor, or a chunk above 0");
          });
  }
}

std::vector<Rule> tiledRules(const TiledOp &op, const Messages &messages) {
  TiledKnobs k(op);
  Rules rules;
  if (op.axis)
    rules.push_back(operandRangeRule(op, k));
  addTileRules(rules, k);
  addResourceRules(rules, op, messages.architecture, k);
  addChunkRules(rules, op, messages, k);
  addBlockRules(rules, op, messages, k);
  return rules;
}

} // namespace xetune
