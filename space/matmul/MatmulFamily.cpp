#include "space/matmul/MatmulFamily.h"

#include "space/Error.h"
#include "space/Text.h"

#include <set>

namespace xetune {
namespace {

class MatmulKernel : public Kernel {
public:
  MatmulKernel(const Problem &problem, const Target &gpu)
      : Kernel(problem, gpu), matmul(problem) {
    knobs = matmulKnobs(matmul, target);
    rules = matmulRules(matmul, target);
  }

  std::vector<Tensor> tensors() const override { return matmul.tensors(); }

  double operations() const override {
    return 2.0 * double(matmul.batch * matmul.m * matmul.n) * double(matmul.k);
  }

  std::map<std::string, Layout> layouts(const Point &p) const override {
    MatmulLayouts layouts(matmul, p);
    std::map<std::string, Layout> all;
    for (const Tensor &tensor : matmul.tensors())
      all[tensor.name] = layouts.c;
    all["A"] = layouts.loadA;
    all["B"] = layouts.loadB;
    if (matmul.isQuantized()) {
      all["B"] = packedLayout(matmul, p, matmul.b.packing());
      all["scale"] = packedLayout(matmul, p, kScaleBlock);
    }
    return all;
  }

  bool isLaneLevel(const Point &) const override {
    return matmul.isQuantized();
  }

  std::string summary(const Point &p) const override {
    return cat("wg ", p[WgM], "x", p[WgN], ", sg ", p[SgM], "x", p[SgN], ", k ",
               p[KTile], p[SplitK] > 1 ? cat(", split ", p[SplitK]) : "");
  }

  Estimate estimate(const Point &p, const BinaryInfo *binary) const override {
    return estimateMatmul(matmul, target, p, binary);
  }

  std::vector<OutputPiece> samplePieces(const Point &p) const override {
    MatmulTiling tiling(matmul, p);
    auto marks = [](int64_t count) {
      return std::set<int64_t>{0, count / 2, count - 1};
    };
    std::vector<OutputPiece> pieces;
    for (int64_t batch : std::set<int64_t>{0, matmul.batch - 1})
      for (int64_t row : marks(tiling.tilesM))
        for (int64_t column : marks(tiling.tilesN))
          pieces.push_back(piece(p, batch, row, column));
    return pieces;
  }

private:
  OutputPiece piece(const Point &p, int64_t batch, int64_t tileM,
                    int64_t tileN) const {
    int64_t top = tileM * p[WgM];
    int64_t left = tileN * p[WgN];
    int64_t bottom = std::min(matmul.m, top + p[WgM]);
    int64_t right = std::min(matmul.n, left + p[WgN]);
    OutputPiece piece{{top, left}, {bottom - top, right - left}};
    if (matmul.isBatched()) {
      piece.origin.insert(piece.origin.begin(), batch);
      piece.extent.insert(piece.extent.begin(), 1);
    }
    auto &products = piece.workgroups.emplace_back();
    for (int64_t split = 0; split < p[SplitK]; ++split)
      products.push_back(
          {MatmulTiling(matmul, p).workgroupOf(tileM, tileN), split, batch});
    if (p[SplitK] == 1)
      return piece;
    auto &sums = piece.workgroups.emplace_back();
    for (int64_t y = top / kReduceRows; y * kReduceRows < bottom; ++y)
      for (int64_t x = left / kReduceColumns; x * kReduceColumns < right; ++x)
        sums.push_back({x, y, batch});
    return piece;
  }

  Matmul matmul;
};

} // namespace

static void complete(Problem &problem) {
  constexpr size_t kMaxEpilogueSteps = 8;
  problem.keys.try_emplace("dtype", "f16");
  bool integer = problem.get<std::string>("dtype") == "i8";
  problem.keys.try_emplace("out", integer ? "i32" : "f32");

  Matmul matmul(problem);
  if (isInteger(matmul.out) && !integer)
    throw InputError("'out: i32' needs 'dtype: i8'; use f32, f16 or bf16",
                     "out");
  if (isInteger(matmul.out) &&
      (matmul.has(Epilogue::Gelu) || matmul.has(Epilogue::Silu)))
    throw InputError("gelu and silu need a floating-point result; add "
                     "'out: f32'",
                     "epilogue");
  if (matmul.epilogue.size() > kMaxEpilogueSteps)
    throw InputError(
        cat("an epilogue has at most ", kMaxEpilogueSteps, " steps"),
        "epilogue");
  for (const Tensor &tensor : matmul.tensors())
    checkSize(tensor);
}

std::unique_ptr<Kernel> bindMatmul(const Problem &problem,
                                   const Target &target) {
  return std::make_unique<MatmulKernel>(problem, target);
}

Family matmulFamily() {
  return {.name = "matmul",
          .keys = {{.name = "batch",
                    .kind = Key::Size,
                    .implied = int64_t{1},
                    .rangeRank = 1},
                   {.name = "m",
                    .kind = Key::Size,
                    .required = true,
                    .rangeRank = 2},
                   {.name = "n", .kind = Key::Size, .required = true},
                   {.name = "k", .kind = Key::Size, .required = true},
                   {.name = "dtype",
                    .kind = Key::Type,
                    .choices = {"f16", "bf16", "i8"}},
                   {.name = "out",
                    .kind = Key::Type,
                    .choices = {"f32", "f16", "bf16", "i32"}},
                   {.name = "transpose_a", .kind = Key::Flag, .implied = false},
                   {.name = "transpose_b", .kind = Key::Flag, .implied = false},
                   {.name = "accumulate", .kind = Key::Flag, .implied = false},
                   {.name = "epilogue",
                    .kind = Key::WordList,
                    .implied = Strings{},
                    .choices = epilogueNames()}},
          .complete = complete,
          .bind = bindMatmul,
          .selfTestKeys = {{"m", 4096}, {"n", 4096}, {"k", 4096}},
          .knownGoodKeys = {{"m", 24}, {"n", 48}, {"k", 80}}};
}

} // namespace xetune
