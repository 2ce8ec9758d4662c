#include "space/matmul/MatmulFamily.h"

#include "space/Error.h"
#include "space/Sampling.h"
#include "space/Text.h"

#include <set>

namespace xetune {
namespace {

class MatmulKernel : public Kernel, public Bounded {
public:
  MatmulKernel(const Problem &problem, const Target &gpu)
      : Kernel(problem, gpu), matmul(*this) {
    knobs = matmulKnobs(matmul, target);
    rules = matmulRules(matmul, target);
  }

  std::vector<Tensor> tensors() const override { return matmul.tensors(); }

  double operations() const override {
    int64_t outputs = matmul.conv ? productOf(matmul.conv->shapeOfY()).value
                                  : matmul.batch * matmul.m * matmul.n;
    return 2.0 * double(outputs) * double(matmul.k);
  }

  /// Nothing is read for a group without rows, and timed rows are dealt evenly.
  /// A convolution's stride may skip pixels.
  double bytesRead() const override {
    double bytes = Kernel::bytesRead();
    for (const Tensor &tensor : tensors()) {
      double share = 1;
      if (matmul.conv && tensor.name == "X")
        share = matmul.conv->shareOfPixelsRead();
      else if (matmul.m < matmul.groups && tensor.shape.size() > 1 &&
               tensor.shape[0] == matmul.groups)
        share = double(matmul.m) / double(matmul.groups);
      bytes -= double(bytesOfElements(tensor)) * (1 - share);
    }
    return bytes;
  }

  std::map<std::string, Layout> layouts(const Point &p) const override {
    MatmulLayouts layouts(matmul, p);
    std::map<std::string, Layout> all;
    for (const Tensor &tensor : matmul.tensors())
      all[tensor.name] = layouts.c;
    all.erase("offsets");
    all.erase("a_scale");
    all[matmul.a.name] = layouts.loadA;
    all[matmul.b.name] = layouts.loadB;
    if (const auto &weights = matmul.weights) {
      all["B"] = packedLayout(matmul, p, matmul.b.packing);
      all["scale"] = packedLayout(
          matmul, p, std::gcd(weights->groupSize, PartOfB(p).depth));
      if (weights->hasZeros)
        all["zeros"] = all["scale"];
    }
    return all;
  }

  std::string summary(const Point &p) const override {
    return cat("wg ", p[WgM], "x", p[WgN], ", sg ", p[SgM], "x", p[SgN], ", k ",
               p[KTile]);
  }

  Estimate estimate(const Point &p, const BinaryInfo *binary) const override {
    return estimateMatmul(matmul, target, p, binary);
  }

  TilingBound tilingBound() const override {
    return matmulBound(matmul, *this);
  }

  std::vector<OutputPiece> samplePieces(const Point &p) const override {
    MatmulTiling tiling(matmul, p);
    int64_t tilesM = ceilDiv(matmul.m, p[WgM]);
    auto rows = double(std::min<int64_t>(p[WgM], matmul.m));
    auto columns = double(std::min<int64_t>(p[WgN], matmul.n));
    double matrices = std::ceil(matmul.activeGroups() / double(tilesM));
    std::set<Shape> tiles =
        scatteredTiles({matmul.batch, tilesM, tiling.tilesN},
                       (rows + matrices * columns) * double(matmul.k),
                       rows * columns, 2 * rows * columns * double(matmul.k));
    auto marks = [](int64_t count) {
      return std::set<int64_t>{0, count / 2, count - 1};
    };
    if (matmul.groups)
      tiles.insert({{0, 0, 0}, {0, tilesM - 1, tiling.tilesN - 1}});
    else
      for (int64_t batch : {int64_t{0}, matmul.batch - 1})
        for (int64_t row : marks(tilesM))
          for (int64_t column : marks(tiling.tilesN))
            tiles.insert({batch, row, column});
    std::vector<OutputPiece> pieces;
    for (const Shape &tile : tiles)
      pieces.push_back(matmul.groups ? groupedPiece(p, tile[1], tile[2])
                                     : piece(p, tile[0], tile[1], tile[2]));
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
    if (matmul.conv) {
      toPixels(*matmul.conv, batch, piece);
    } else if (matmul.isBatched()) {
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

  /// Lists every workgroup that can have those rows, whatever the offsets are.
  OutputPiece groupedPiece(const Point &p, int64_t tileM, int64_t tileN) const {
    MatmulTiling tiling(matmul, p);
    OutputPiece box = piece(p, 0, tileM, tileN);
    box.workgroups[0].clear();
    for (int64_t slot = std::max<int64_t>(tileM - 1, 0);
         slot < tileM + matmul.groups; ++slot)
      box.workgroups[0].push_back({tiling.workgroupOf(slot, tileN), 0, 0});
    return box;
  }

  /// Turns a box of C into the part of it that lies in its first row of pixels.
  static void toPixels(const Convolution &conv, int64_t image,
                       OutputPiece &piece) {
    size_t pixels = conv.channelsLast ? 0 : 1;
    int64_t pitch = conv.channelsLast ? conv.paddedWidth() : conv.outWidth;
    int64_t line = piece.origin[pixels] / pitch;
    piece.origin[pixels] %= pitch;
    piece.extent[pixels] =
        std::min(piece.extent[pixels], conv.outWidth - piece.origin[pixels]);
    piece.origin.insert(piece.origin.begin() + long(pixels),
                        line % conv.outHeight);
    piece.extent.insert(piece.extent.begin() + long(pixels), 1);
    piece.origin.insert(piece.origin.begin(), image + line / conv.outHeight);
    piece.extent.insert(piece.extent.begin(), 1);
  }

  Matmul matmul;
};

} // namespace

void checkTensors(const Problem &problem) {
  Matmul matmul(problem);
  for (const Tensor &tensor : matmul.tensors()) {
    checkSize(tensor);
    if (!matmul.conv || tensor.strides.empty())
      continue;
    if (!pitchOf(tensor, matmul.axesOf(tensor)))
      refuseStrides(tensor,
                    tensor.name == "W"
                        ? "the taps and channels of a filter must follow each "
                          "other as one axis does"
                        : "with the channels first, the rows of a plane must "
                          "have no gaps");
    // Positions within one image are computed in 32 bits.
    for (size_t dim : {1, 2})
      if (tensor.name == "X" &&
          tensor.strides[dim] * tensor.shape[dim] > kMaxSize)
        refuseStrides(tensor,
                      cat("an image may span at most ", kMaxSize, " elements"));
  }
}

static void complete(Problem &problem) {
  problem.keys.try_emplace("dtype", "f16");
  bool integer = problem.get<std::string>("dtype") == "i8";
  problem.keys.try_emplace("out", integer ? "i32" : "f32");

  Matmul matmul(problem);
  if (isInteger(matmul.out) && !integer)
    throw InputError("'out: i32' needs 'dtype: i8'; use f32, f16 or bf16",
                     "out");
  if (isInteger(matmul.out) &&
      std::ranges::any_of(matmul.epilogue,
                          [](Epilogue step) { return step > Epilogue::Relu; }))
    throw InputError("gelu, gelu_tanh, silu and mul need a floating-point "
                     "result; add 'out: f32'",
                     "epilogue");
  checkTensors(problem);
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
                   epilogueKey()},
          .complete = complete,
          .bind = bindMatmul,
          .selfTestKeys = {{"m", 4096}, {"n", 4096}, {"k", 4096}},
          .knownGoodKeys = {{"m", 24}, {"n", 48}, {"k", 80}}};
}

} // namespace xetune
