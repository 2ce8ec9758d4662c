#include "space/matmul/Matmul.h"

#include "space/Error.h"
#include "space/Prefetch.h"
#include "space/Reshape.h"

#include <algorithm>

namespace xetune {

const Strings &epilogueNames() {
  static const Strings names = {"bias", "add", "relu", "gelu", "silu"};
  return names;
}

/// Judges the second matrix of a batch, whose base may be the misaligned one.
static const char *brokenRule(int64_t batch, int64_t rows, int64_t columns,
                              ElementType type) {
  int64_t pitch = columns * byteSize(type);
  uint64_t base = batch > 1 ? uint64_t(rows) * pitch : 0;
  return brokenSurfaceRule(
      {.base = base, .width = pitch, .height = rows, .pitch = pitch});
}

static MatmulOperand makeOperand(const Matmul &matmul, const char *name,
                                 int64_t outer, bool kIsContiguous,
                                 MatmulOperand::Path path, ElementType type) {
  int64_t depth = ceilDiv(matmul.k, packingOf(type));
  const char *broken =
      kIsContiguous ? brokenRule(matmul.matrices.awkward(), outer, depth, type)
                    : brokenRule(matmul.matrices.awkward(), depth, outer, type);
  return {.name = name,
          .kIsContiguous = kIsContiguous,
          .brokenRule = broken,
          .path = broken ? MatmulOperand::Gather : path,
          .type = type};
}

Matmul::Matmul(const Problem &problem)
    : rows(problem.extent("m")), matrices(problem.extent("batch")),
      m(rows.value), n(problem.get<int64_t>("n")), k(problem.get<int64_t>("k")),
      batch(matrices.value),
      dtype(parseElementType(problem.get<std::string>("dtype"))),
      out(parseElementType(problem.get<std::string>("out", "f32"))),
      transposeA(problem.get<bool>("transpose_a")),
      transposeB(problem.get<bool>("transpose_b")),
      accumulate(problem.get<bool>("accumulate")),
      blockOutput(!brokenRule(matrices.awkward(), rows.awkward(), n, out)) {
  const Strings &names = epilogueNames();
  for (const std::string &step : problem.get<Strings>("epilogue"))
    epilogue.push_back(
        Epilogue(std::ranges::find(names, step) - names.begin()));

  // A lane needs two neighbouring K of an 8-bit A, and a transposing message
  // gives it one.
  auto turnedA =
      bits() == 8 ? MatmulOperand::Gather : MatmulOperand::Transposed;
  a = makeOperand(*this, "A", rows.awkward(), !transposeA,
                  transposeA ? turnedA : MatmulOperand::Block, dtype);
  b = makeOperand(*this, "B", n, transposeB,
                  transposeB ? MatmulOperand::Transposed : MatmulOperand::Block,
                  problem.kernel == "scaled_matmul" ? ElementType::F4E2M1
                                                    : dtype);
}

bool Matmul::has(Epilogue step) const {
  return std::ranges::count(epilogue, step) != 0;
}

std::vector<Tensor> Matmul::tensors() const {
  auto matrix = [&](const Extent &height, const Extent &width,
                    bool transposed = false) {
    Extents shape = {transposed ? width : height, transposed ? height : width};
    if (isBatched())
      shape.insert(shape.begin(), matrices);
    return shape;
  };
  std::vector<Tensor> all = {
      Tensor::of("A", dtype, matrix(rows, k, transposeA)),
      Tensor::of("B", b.type, matrix(k, n, transposeB))};
  all.back().packedAxis = size_t(isBatched()) + size_t(transposeB);
  if (isQuantized())
    all.push_back({"scale", ElementType::F8E8M0, {ceilDiv(k, kScaleBlock), n}});
  if (has(Epilogue::Bias))
    all.push_back({"bias", out, {n}});
  if (has(Epilogue::Add))
    all.push_back(Tensor::of("D", out, matrix(rows, n)));
  all.push_back(Tensor::of("C", out, matrix(rows, n),
                           accumulate ? Access::ReadWrite : Access::Write));
  return all;
}

Tensor Matmul::partials(int64_t splitK) const {
  return Tensor::of("partials", accumulator(),
                    {matrices, splitK, rows, roundUp(n, kLanes)},
                    Access::Write);
}

MatmulTiling::MatmulTiling(const Matmul &matmul, const Point &p)
    : subgroups(int64_t{p[SgLayoutM]} * p[SgLayoutN]),
      roundsM(std::max(1, p[WgM] / (p[SgLayoutM] * p[SgM]))),
      roundsN(std::max(1, p[WgN] / (p[SgLayoutN] * p[SgN]))),
      tilesM(ceilDiv(matmul.m, p[WgM])), tilesN(ceilDiv(matmul.n, p[WgN])),
      steps(ceilDiv(matmul.k, int64_t{p[KTile]} * p[SplitK])),
      swizzle(std::min<int64_t>(p[WgSwizzle], tilesM)) {}

int64_t MatmulTiling::workgroupOf(int64_t tileM, int64_t tileN) const {
  int64_t firstRow = tileM / swizzle * swizzle;
  int64_t rows = std::min(swizzle, tilesM - firstRow);
  return firstRow * tilesN + tileN * rows + (tileM - firstRow);
}

MatmulLayouts::MatmulLayouts(const Matmul &matmul, const Point &p) {
  auto layout = [&](Shape sgData, Shape instData) {
    return Layout{.sgLayout = {p[SgLayoutM], p[SgLayoutN]},
                  .sgData = std::move(sgData),
                  .instData = std::move(instData),
                  .order = p[Order] ? Shape{0, 1} : Shape{}};
  };
  loadA = layout({p[SgM], p[KTile]}, {p[LoadAM], p[LoadAK]});
  loadB = layout({p[KTile], p[SgN]}, {p[LoadBK], p[LoadBN]});
  dpasA = layout({p[SgM], p[KTile]}, {p[DpasM], matmul.dpasK()});
  dpasB = layout({p[KTile], p[SgN]}, {matmul.dpasK(), kLanes});
  c = layout({p[SgM], p[SgN]}, {p[DpasM], kLanes});
  // A gather has no message for a load tile to shape.
  if (matmul.a.path == MatmulOperand::Gather)
    loadA = dpasA;
  if (matmul.b.path == MatmulOperand::Gather)
    loadB.instData = {matmul.b.leastDepth(), kLanes};
}

Layout packedLayout(const Matmul &matmul, const Point &p, int64_t run) {
  std::string why;
  if (auto layout = onePerRun(MatmulLayouts(matmul, p).loadB,
                              {p[KTile], p[WgN]}, 0, run, &why))
    return *layout;
  throw CandidateError(Status::CompileError, why);
}

PrefetchPlan::PrefetchPlan(const MatmulOperand &operand,
                           const OperandKnobs &knobs, const Point &p)
    : shape{p[knobs.wg], p[KTile]} {
  Shape tile = {std::max(1, p[knobs.prefetchOuter]),
                std::max(1, p[knobs.prefetchK])};
  for (size_t dim = 0; dim < shape.size(); ++dim)
    if (tile[dim] % shape[dim] == 0)
      shape[dim] = tile[dim];
  shape[1] = ceilDiv(shape[1], operand.packing());
  tile[1] = ceilDiv(tile[1], operand.packing());
  if (!operand.kIsContiguous) {
    std::ranges::reverse(shape);
    std::ranges::reverse(tile);
  }
  layout = prefetchLayout(shape, tile, int64_t{p[SgLayoutM]} * p[SgLayoutN]);
}

} // namespace xetune
