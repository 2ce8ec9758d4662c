#include "space/Error.h"
#include "space/Text.h"
#include "space/attention/Attention.h"

#include <set>

namespace xetune {
namespace {

using enum AttentionTiling::Knob;

/// Eight rows of a longer head's output fill the largest register file.
constexpr int64_t kMaxHeadDim = 256;

class AttentionKernel : public Kernel {
public:
  AttentionKernel(const Problem &problem, const Target &gpu)
      : Kernel(problem, gpu), attention(*this) {
    knobs = attentionKnobs(attention, target.architecture);
    rules = attentionRules(attention, target.architecture);
  }

  std::vector<Tensor> tensors() const override { return attention.tensors(); }

  double operations() const override {
    double keys = attention.causal ? double(attention.seq + 1) / 2
                                   : double(attention.seq);
    return 4 * keys * double(product(tensors().back().shape));
  }

  std::map<std::string, Layout> layouts(const Point &p) const override {
    return attentionLayouts(attention, p);
  }

  bool isLaneLevel(const Point &) const override { return true; }

  std::string summary(const Point &p) const override {
    return cat("wg ", p[Wg0], ", sg ", p[Sg0], ", k ", p[KTile]);
  }

  Estimate estimate(const Point &p, const BinaryInfo *binary) const override {
    return estimateAttention(attention, target, p, binary);
  }

  std::vector<OutputPiece> samplePieces(const Point &p) const override {
    int64_t last = AttentionTiling(attention, p).tiles - 1;
    std::vector<OutputPiece> pieces;
    for (int64_t matrix :
         std::set<int64_t>{0, attention.batch * attention.heads - 1}) {
      int64_t batch = matrix / attention.heads;
      int64_t head = matrix % attention.heads;
      for (int64_t tile : std::set<int64_t>{0, last / 2, last}) {
        int64_t top = tile * p[Wg0];
        int64_t rows = std::min<int64_t>(p[Wg0], attention.seq - top);
        pieces.push_back(
            {{batch, head, top, 0}, {1, 1, rows, attention.headDim}});
        pieces.back().workgroups.emplace_back().push_back(
            {last - tile, head, batch});
      }
    }
    return pieces;
  }

private:
  Attention attention;
};

} // namespace

static void complete(Problem &problem) {
  problem.keys.try_emplace("dtype", "f16");
  if (auto size = problem.get<int64_t>("head_dim"); size > kMaxHeadDim)
    throw InputError(cat("'head_dim' is at most ", kMaxHeadDim, ", not ", size,
                         "; it is the size of one head, not of all"),
                     "head_dim");
  checkSize(Attention(problem).tensors().front());
}

static std::unique_ptr<Kernel> bind(const Problem &problem,
                                    const Target &target) {
  return std::make_unique<AttentionKernel>(problem, target);
}

/// Gives the two usual head sizes half of the sweep.
static void drawShapes(Problem &problem, std::mt19937_64 &random) {
  if (random() % 2)
    problem.keys["head_dim"] = int64_t{64} << random() % 2;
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
           {.name = "causal", .kind = Key::Flag, .implied = false}},
      .complete = complete,
      .bind = bind,
      .drawShapes = drawShapes,
      .selfTestKeys = {{"heads", 16}, {"seq", 2048}, {"head_dim", 64}}};
}

} // namespace xetune
