#include "space/Error.h"
#include "space/Sampling.h"
#include "space/Text.h"
#include "space/attention/Attention.h"

#include <cmath>
#include <set>

namespace xetune {
namespace {

using enum AttentionTiling::Knob;

/// Each slice of a head computes all its scores, so longer heads would be slow.
constexpr int64_t kMaxHeadDim = 512;
/// A page is a multiple of this many keys, so that no dpas spans two.
constexpr int64_t kPageUnit = 16;

class AttentionKernel : public Kernel {
public:
  AttentionKernel(const Problem &problem, const Target &gpu)
      : Kernel(problem, gpu), attention(*this) {
    knobs = attentionKnobs(attention, target);
    rules = attentionRules(attention, target.architecture);
  }

  std::vector<Tensor> tensors() const override { return attention.tensors; }

  double operations() const override {
    return 4 * std::max(attention.seenKeys(), 1.0) *
           double(product(attention.tensors.back().shape));
  }

  /// A window may leave out all but the last keys, and the sequences may share
  /// the pages of a small pool.
  double bytesRead() const override {
    int64_t keys = attention.batch * attention.readKeys();
    const Tensor &cache = named(attention.tensors, "K");
    if (attention.pageSize &&
        cache.shape[0] < product(named(attention.tensors, "block_table").shape))
      keys =
          std::min(attention.readKeys(), cache.shape[0] * attention.pageSize);
    return double(product(attention.tensors.front().shape) *
                  byteSize(attention.dtype)) +
           double(keys) * double(2 * attention.kvHeads * attention.headDim *
                                 byteSize(cache.type));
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
    // A ragged batch's piece takes up to three workgroups in all sets of
    // inputs.
    auto inputs = double(2 * attention.kvSeq * attention.headDim *
                         (attention.isRagged ? 3 : 1));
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
  OutputPiece piece(const Point &p, int64_t sequence, int64_t matrix,
                    int64_t tile) const {
    int64_t top = tile * p[Wg0];
    int64_t end = attention.rows().value;
    if (attention.isRagged) {
      end = (sequence + 1) * attention.queries.value / attention.batch;
      top = std::min(top + sequence * attention.queries.value / attention.batch,
                     end - 1);
    }
    int64_t rows = std::min<int64_t>(p[Wg0], end - top);
    AttentionAxes<int64_t> origin = {sequence, matrix, top},
                           extent = {1, 1, rows};
    if (attention.isDecode()) {
      origin = {sequence, matrix * attention.group() + top, 0};
      extent = {1, rows, 1};
    }
    size_t rank = attention.tensors.back().shape.size();
    OutputPiece piece{attention.inOrder<int64_t>(origin, 0, rank),
                      attention.inOrder(extent, attention.headDim, rank)};
    piece.workgroups.resize(p[SplitKv] > 1 ? 2 : 1);
    int64_t tiles = AttentionTiling(attention, p).gridTiles.value;
    int64_t slices = attention.slices();
    for (int64_t slice = 0; slice < slices; ++slice) {
      for (int64_t number :
           attention.isRagged ? raggedTiles(p[Wg0], top, rows) : std::set{tile})
        for (int64_t split = 0; split < p[SplitKv]; ++split)
          piece.workgroups[0].push_back(
              {(split * tiles + tiles - 1 - number) * slices + slice, matrix,
               attention.isRagged ? 0 : sequence});
      for (int64_t row = 0; row < rows && p[SplitKv] > 1; ++row)
        piece.workgroups[1].push_back(
            {(top + row) * slices + slice, matrix, sequence});
    }
    return piece;
  }

  /// The numbers of the tiles that hold some rows, in either draw of a large
  /// problem's offsets.
  std::set<int64_t> raggedTiles(int64_t height, int64_t top,
                                int64_t rows) const {
    std::set<int64_t> numbers;
    for (int64_t draw : {0, 1}) {
      Shape offsets = attention.queryOffsets(draw);
      for (int64_t row = top; row < top + rows; ++row) {
        auto start = std::ranges::upper_bound(offsets, row) - 1;
        numbers.insert(
            firstTileOf<int64_t>(*start, start - offsets.begin(), height) +
            (row - *start) / height);
      }
    }
    return numbers;
  }

  Attention attention;
};

} // namespace

/// Checks the keys that describe K and V, and drops those at their defaults.
static void completeCache(Problem &problem) {
  auto pageSize = problem.get<int64_t>("page_size");
  if (pageSize % kPageUnit != 0)
    throw InputError(cat("'page_size' must be a multiple of ", kPageUnit,
                         ", the keys of one dpas, or 0 for no pages"),
                     "page_size");
  if (problem.keys.contains("pages")) {
    if (!pageSize)
      throw InputError(
          "'pages' is the size of a paged cache, so it needs 'page_size'",
          "pages");
    Extent keys = problem.extent("kv_seq", problem.extent("seq"));
    if ((problem.extent("batch") * ceilDiv(keys, pageSize))
            .is(problem.get<int64_t>("pages")))
      problem.keys.erase("pages");
  }
  auto dtype = problem.get<std::string>("dtype");
  if (std::string own = problem.get("kv_dtype", dtype); own == dtype)
    problem.keys.erase("kv_dtype");
  else if (byteSize(parseElementType(own)) > 1)
    throw InputError(cat("'kv_dtype' must be an 8-bit float or, like 'dtype', ",
                         dtype, "; not ", own),
                     "kv_dtype");
}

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
  completeCache(problem);
  if (problem.get("scale", 1.0) == 0)
    throw InputError("'scale' must be above 0", "scale");
  // Programs round the default in different ways.
  if (double usual = 1 / std::sqrt(double(problem.get<int64_t>("head_dim")));
      std::abs(problem.get("scale", usual) / usual - 1) < 0x1p-24)
    problem.keys.erase("scale");
  Attention attention(problem);
  if (problem.get<bool>("causal") && attention.queries.isFixed() &&
      attention.kvSeq < attention.seq)
    throw InputError(cat("under 'causal', 'kv_seq' must be at least 'seq'",
                         attention.isRagged ? " divided by 'batch'" : "",
                         ", or the first queries see no key"),
                     "kv_seq");
  for (const Tensor &tensor : attention.tensors)
    checkSize(tensor);
}

static std::unique_ptr<Kernel> bind(const Problem &problem,
                                    const Target &target) {
  return std::make_unique<AttentionKernel>(problem, target);
}

/// The usual head sizes get half of the sweep, and decodes a third.
static void drawShapes(Problem &problem, std::mt19937_64 &random) {
  if (random() % 2)
    problem.keys["head_dim"] = oneOf({64, 64, 64, 128, 128, 128, 512}, random);
  int64_t shared = oneOf({1, 1, 2, 3}, random);
  problem.keys["kv_heads"] = shared;
  problem.keys["heads"] = shared * oneOf({1, 1, 2, 4, 9}, random);
  int64_t seq = random() % 3 == 0 ? 1 : problem.get<int64_t>("seq");
  problem.keys["seq"] = seq;
  if (problem.get<bool>("ragged")) {
    problem.keys["batch"] = oneOf({1, 2, 3, 4, 7, 18}, random);
    seq /= oneOf({1, 1, 2}, random);
  }
  problem.keys["kv_seq"] =
      std::max<int64_t>(1, seq + oneOf({0, 0, 0, -7, 1, 40, 131, 600}, random));
  problem.keys["window"] = oneOf({0, 0, 0, 0, 1, 5, 48, 150}, random);
  problem.keys["page_size"] = oneOf({0, 0, 0, 0, 16, 48, 64}, random);
  if (problem.get<int64_t>("page_size") && random() % 2)
    problem.keys["pages"] = oneOf({1, 5, 40, 1000}, random);
  else
    problem.keys.erase("pages");
  if (byteSize(parseElementType(problem.get<std::string>("kv_dtype"))) > 1 ||
      random() % 3 == 0)
    problem.keys.erase("kv_dtype");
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
            .choices = {"bhsd", "bshd"}},
           {.name = "pages", .kind = Key::Size},
           {.name = "ragged", .kind = Key::Flag, .implied = false},
           {.name = "sinks", .kind = Key::Flag, .implied = false},
           {.name = "kv_dtype",
            .kind = Key::Type,
            .choices = {"f16", "bf16", "f8E4M3FN", "f8E5M2"}}},
      .complete = complete,
      .bind = bind,
      .drawShapes = drawShapes,
      .selfTestKeys = {{"heads", 16}, {"seq", 2048}, {"head_dim", 64}}};
}

} // namespace xetune
