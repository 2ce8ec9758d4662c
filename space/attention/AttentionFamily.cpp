#include "space/Error.h"
#include "space/Sampling.h"
#include "space/Text.h"
#include "space/attention/Attention.h"

#include <cmath>
#include <set>

namespace xetune {
namespace {

using enum AttentionTiling::Knob;

/// Eight rows of a longer head's output fill the largest register file.
constexpr int64_t kMaxHeadDim = 256;
/// A page is a multiple of this many keys, so that no dpas spans two.
constexpr int64_t kPageUnit = 16;

class AttentionKernel : public Kernel {
public:
  AttentionKernel(const Problem &problem, const Target &gpu)
      : Kernel(problem, gpu), attention(*this) {
    knobs = attentionKnobs(attention, target);
    rules = attentionRules(attention, target.architecture);
  }

  std::vector<Tensor> tensors() const override { return attention.tensors(); }

  double operations() const override {
    return 4 * std::max(attention.seenKeys(), 1.0) *
           double(product(tensors().back().shape));
  }

  /// A window may leave out all but the last keys.
  double bytesRead() const override {
    int64_t seen =
        std::min(attention.kvSeq,
                 attention.seq + attention.before.value_or(attention.kvSeq));
    return double(attention.batch * attention.headDim *
                  byteSize(attention.dtype)) *
           double(attention.heads * attention.seq +
                  2 * attention.kvHeads * seen);
  }

  std::map<std::string, Layout> layouts(const Point &p) const override {
    return attentionLayouts(attention, p);
  }

  std::string summary(const Point &p) const override {
    return cat("wg ", p[Wg0], ", sg ", p[Sg0], ", k ", p[KTile]);
  }

  Estimate estimate(const Point &p, const BinaryInfo *binary) const override {
    return estimateAttention(attention, target, p, binary);
  }

  std::vector<OutputPiece> samplePieces(const Point &p) const override {
    int64_t last = AttentionTiling(attention, p).tiles - 1;
    int64_t matrices = attention.batch * attention.matrices();
    auto inputs = double(2 * attention.kvSeq * attention.headDim);
    std::set<Shape> tiles =
        scatteredTiles({matrices, last + 1}, inputs,
                       double(p[Wg0] * attention.headDim), 2 * inputs * p[Wg0]);
    for (int64_t matrix : {int64_t{0}, matrices - 1})
      for (int64_t tile : {int64_t{0}, last / 2, last})
        tiles.insert({matrix, tile});
    std::vector<OutputPiece> pieces;
    for (const Shape &tile : tiles)
      pieces.push_back(piece(p, tile[0] / attention.matrices(),
                             tile[0] % attention.matrices(), tile[1]));
    return pieces;
  }

private:
  OutputPiece piece(const Point &p, int64_t batch, int64_t matrix,
                    int64_t tile) const {
    int64_t top = tile * p[Wg0];
    int64_t rows = std::min<int64_t>(p[Wg0], attention.rows().value - top);
    OutputPiece piece{{batch, matrix, top, 0}, {1, 1, rows, attention.headDim}};
    if (attention.isDecode())
      piece = {{batch, matrix * attention.group() + top, 0, 0},
               {1, rows, 1, attention.headDim}};
    int64_t tiles = AttentionTiling(attention, p).tiles;
    piece.workgroups.resize(p[SplitKv] > 1 ? 2 : 1);
    for (int64_t split = 0; split < p[SplitKv]; ++split)
      piece.workgroups[0].push_back(
          {split * tiles + tiles - 1 - tile, matrix, batch});
    for (int64_t row = 0; row < rows && p[SplitKv] > 1; ++row)
      piece.workgroups[1].push_back({top + row, matrix, batch});
    if (attention.tokensFirst) {
      std::swap(piece.origin[1], piece.origin[2]);
      std::swap(piece.extent[1], piece.extent[2]);
    }
    return piece;
  }

  Attention attention;
};

} // namespace

static void complete(Problem &problem) {
  problem.keys.try_emplace("dtype", "f16");
  if (auto size = problem.get<int64_t>("head_dim"); size > kMaxHeadDim)
    throw InputError(cat("'head_dim' is at most ", kMaxHeadDim, ", not ", size,
                         "; it is the size of one head, not of all"),
                     "head_dim");
  auto heads = problem.get<int64_t>("heads", 1);
  if (auto shared = problem.get("kv_heads", heads); heads % shared != 0)
    throw InputError(cat("'kv_heads' must divide 'heads', and ", shared,
                         " does not divide ", heads),
                     "kv_heads");
  if (problem.get<int64_t>("page_size") % kPageUnit != 0)
    throw InputError(cat("'page_size' must be a multiple of ", kPageUnit,
                         ", the keys of one dpas, or 0 for no pages"),
                     "page_size");
  if (problem.get("scale", 1.0) == 0)
    throw InputError("'scale' must be above 0", "scale");
  // Programs round the default in different ways.
  if (double usual = 1 / std::sqrt(double(problem.get<int64_t>("head_dim")));
      std::abs(problem.get("scale", usual) / usual - 1) < 0x1p-24)
    problem.keys.erase("scale");
  Attention attention(problem);
  if (problem.get<bool>("causal") && attention.queries.isFixed() &&
      attention.kvSeq < attention.seq)
    throw InputError("under 'causal', 'kv_seq' must be at least 'seq', or the "
                     "first queries see no key",
                     "kv_seq");
  for (const Tensor &tensor : attention.tensors())
    checkSize(tensor);
}

static std::unique_ptr<Kernel> bind(const Problem &problem,
                                    const Target &target) {
  return std::make_unique<AttentionKernel>(problem, target);
}

/// The two usual head sizes get half of the sweep, and decodes a third.
static void drawShapes(Problem &problem, std::mt19937_64 &random) {
  if (random() % 2)
    problem.keys["head_dim"] = int64_t{64} << random() % 2;
  int64_t shared = oneOf({1, 1, 2, 3}, random);
  problem.keys["kv_heads"] = shared;
  problem.keys["heads"] = shared * oneOf({1, 1, 2, 4, 9}, random);
  int64_t seq = random() % 3 == 0 ? 1 : problem.get<int64_t>("seq");
  problem.keys["seq"] = seq;
  problem.keys["kv_seq"] =
      std::max<int64_t>(1, seq + oneOf({0, 0, 0, -7, 1, 40, 131, 600}, random));
  problem.keys["window"] = oneOf({0, 0, 0, 0, 1, 5, 48, 150}, random);
  problem.keys["page_size"] = oneOf({0, 0, 0, 0, 16, 48, 64}, random);
  if (random() % 4 == 0)
    problem.keys["scale"] = 0.03 * double(oneOf({1, 5}, random));
  if (random() % 4 == 0)
    problem.keys["softcap"] = double(oneOf({2, 50}, random));
}

Family attentionFamily() {
  return {
      .name = "attention",
      .keys =
          {{.name = "batch",
            .kind = Key::Size,
            .implied = int64_t{1},
            .rangeRank = 1},
           {.name = "heads", .kind = Key::Size, .implied = int64_t{1}},
           {.name = "seq", .kind = Key::Size, .required = true, .rangeRank = 3},
           {.name = "head_dim", .kind = Key::Size, .required = true},
           {.name = "dtype", .kind = Key::Type, .choices = {"f16", "bf16"}},
           {.name = "causal", .kind = Key::Flag, .implied = false},
           {.name = "kv_heads", .kind = Key::Size, .sameAs = "heads"},
           {.name = "kv_seq",
            .kind = Key::Size,
            .rangeRank = 2,
            .sameAs = "seq"},
           {.name = "window", .kind = Key::Count, .implied = int64_t{0}},
           {.name = "page_size", .kind = Key::Count, .implied = int64_t{0}},
           {.name = "mask", .kind = Key::Flag, .implied = false},
           {.name = "scale", .kind = Key::Real},
           {.name = "softcap", .kind = Key::Real, .implied = 0.0},
           {.name = "layout",
            .kind = Key::Word,
            .implied = "bhsd",
            .choices = {"bhsd", "bshd"}}},
      .complete = complete,
      .bind = bind,
      .drawShapes = drawShapes,
      .selfTestKeys = {{"heads", 16}, {"seq", 2048}, {"head_dim", 64}}};
}

} // namespace xetune
