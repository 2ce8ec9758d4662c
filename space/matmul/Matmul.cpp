#include "space/matmul/Matmul.h"

#include "space/Error.h"
#include "space/Prefetch.h"
#include "space/Reshape.h"

#include <algorithm>
#include <cmath>

namespace xetune {

/// Falls back to a gather where block I/O cannot reach an operand.
static void choosePaths(Matmul &mm) {
  std::vector<Tensor> tensors = mm.tensors();
  auto brokenRule = [&](const Tensor &tensor) {
    return brokenBlockRule(tensor, mm.axesOf(tensor));
  };
  for (MatmulOperand *operand : {&mm.a, &mm.b}) {
    operand->brokenRule = brokenRule(named(tensors, operand->name));
    if (operand->brokenRule)
      operand->path = MatmulOperand::Gather;
  }
  mm.blockOutput = !brokenRule(tensors.back());
}

static void takeConvolution(Matmul &mm, const Convolution &conv) {
  mm.k = conv.depth();
  mm.rows = conv.channelsLast
                ? conv.images * (conv.outHeight * conv.paddedWidth())
                : conv.filters;
  mm.matrices = conv.channelsLast ? 1 : conv.images;
  mm.n = conv.channelsLast ? conv.filters : conv.outHeight * conv.outWidth;
  mm.a.name = conv.channelsLast ? "X" : "W";
  mm.b.name = conv.channelsLast ? "W" : "X";
  choosePaths(mm);
  if (!conv.channelsLast && conv.isPointwise())
    return;
  MatmulOperand &patches = conv.channelsLast ? mm.a : mm.b;
  patches.isImplicit = true;
  patches.brokenRule = "its patches lie in no one matrix";
  // A message reads neighbouring pixels, and may start at any one.
  Tensor x = mm.factors().front();
  int64_t pixel = stridesOf(x)[2];
  int64_t bytes = byteSize(mm.dtype);
  bool hasBlocks =
      conv.channelsLast &&
      !brokenSurfaceRule(
          {.base = uint64_t(std::gcd(pixel, rowAlignment(x)) * bytes),
           .width = conv.channels * bytes,
           .height = 1,
           .pitch = pixel * conv.stride[1] * bytes});
  patches.path = hasBlocks ? MatmulOperand::Block : MatmulOperand::Gather;
}

/// A canonical problem leaves `weights` out if they are its family's default.
static bool hasQuantizedWeights(const Problem &problem) {
  const std::vector<Key> &keys = findFamily(problem.kernel).keys;
  auto key = std::ranges::find(keys, "weights", &Key::name);
  return key != keys.end() &&
         (problem.keys.contains("weights") || key->implied != Value("dense"));
}

Matmul::Matmul(const Problem &problem)
    : rows(problem.extent("m")), matrices(problem.extent("batch")),
      n(problem.get<int64_t>("n")), k(problem.get<int64_t>("k")),
      dtype(parseElementType(problem.get<std::string>("dtype"))),
      out(parseElementType(problem.get(
          "out", problem.keys.contains("window") ? toString(dtype) : "f32"))),
      transposeA(problem.get<bool>("transpose_a")),
      transposeB(problem.get<bool>("transpose_b")),
      accumulate(problem.get<bool>("accumulate")),
      epilogue(epilogueOf(problem)), groups(problem.get<int64_t>("groups")) {
  using enum MatmulOperand::Path;
  // A range binds hundreds of kernels, so the other keys are not copied.
  for (const auto &key : problem.keys)
    if (key.first.starts_with(kStridesKey))
      this->problem.keys.insert(key);
  if (hasQuantizedWeights(problem))
    weights.emplace(problem);
  // A lane needs two neighbouring K of an 8-bit A, and a transposing message
  // gives it one.
  auto turnedA = bits() == 8 ? Gather : Transposed;
  a = {.name = "A",
       .kIsContiguous = !transposeA,
       .path = transposeA ? turnedA : Block,
       .type = dtype};
  b = {.name = "B",
       .kIsContiguous = transposeB,
       .path = transposeB ? Transposed : Block,
       .type = weights ? weights->type() : dtype,
       .packing = weights ? weights->packing() : 1};
  if (problem.keys.contains("window"))
    takeConvolution(*this, conv.emplace(problem));
  else
    choosePaths(*this);
  m = rows.value;
  batch = matrices.value;
}

Matmul::Matmul(const Kernel &kernel) : Matmul(kernel.problem) {
  dpas = kernel.target.architecture.matrixInstruction(dtype);
}

ElementType Matmul::scaleType() const {
  if (weights && weights->format == Weights::Mxfp4)
    return ElementType::F8E8M0;
  return hasRowScales() ? out : dtype;
}

double Matmul::activeGroups() const {
  if (groups < 2)
    return 1;
  auto count = double(groups);
  return count * (1 - std::pow(1 - 1 / count, double(m)));
}

int64_t Matmul::likelyRows() const {
  return groups ? std::min(m, 2 * ceilDiv(m, groups) + 6) : m;
}

static Extents matrixShape(const Extent &count, const Extent &height,
                           const Extent &width, bool transposed = false) {
  Extents shape = {transposed ? width : height, transposed ? height : width};
  if (!count.is(1))
    shape.insert(shape.begin(), count);
  return shape;
}

/// A tensor of which each group has one.
static Extents forEachGroup(const Matmul &mm, Extents shape) {
  if (mm.groups)
    shape.insert(shape.begin(), mm.groups);
  return shape;
}

std::vector<Tensor> Matmul::factors() const {
  if (conv)
    return withStrides(problem, {Tensor::of("X", dtype, conv->shapeOfX()),
                                 Tensor::of("W", dtype, conv->shapeOfW())});
  int64_t depth = ceilDiv(k, b.packing / packingOf(b.type));
  std::vector<Tensor> all = {
      Tensor::of("A", dtype, matrixShape(matrices, rows, k, transposeA)),
      Tensor::of(
          "B", b.type,
          forEachGroup(*this, matrixShape(matrices, depth, n, transposeB)))};
  all.back().packedAxis = all.back().shape.size() - (transposeB ? 1 : 2);
  if (weights) {
    Extents shape = forEachGroup(*this, {weights->groupsIn(k), n});
    all.push_back(Tensor::of("scale", scaleType(), shape));
    if (weights->hasZeros)
      all.push_back(Tensor::of("zeros", scaleType(), shape));
  }
  if (groups)
    all.push_back(Tensor::of("offsets", ElementType::I32, {groups + 1}));
  return withStrides(problem, std::move(all));
}

std::vector<Tensor> Matmul::results() const {
  Tensor output =
      conv ? Tensor::of("Y", out, conv->shapeOfY(), Access::Write)
           : Tensor::of("C", out, matrixShape(matrices, rows, n),
                        accumulate ? Access::ReadWrite : Access::Write);
  std::vector<Tensor> all = epilogueTensors(
      epilogue, forEachGroup(*this, {conv ? conv->filters : n}), output);
  if (hasRowScales())
    all.insert(all.begin(), Tensor::of("a_scale", scaleType(), {rows}));
  all.push_back(output);
  return withStrides(problem, std::move(all));
}

std::vector<Tensor> Matmul::tensors() const {
  std::vector<Tensor> all = factors();
  std::ranges::move(results(), std::back_inserter(all));
  return all;
}

Tensor Matmul::partials(int64_t splitK) const {
  return Tensor::of("partials", accumulator(),
                    {matrices, splitK, rows, roundUp(n, kLanes)},
                    Access::Write);
}

MatrixAxes Matmul::axesOf(const Tensor &tensor) const {
  size_t last = tensor.shape.size() - 1;
  if (tensor.name == "bias")
    return {.row = last, .column = last};
  if (conv && tensor.name == "W")
    return {.row = 0, .column = conv->channelsLast ? last : 1};
  if (conv && !conv->channelsLast)
    return {.row = 1, .column = 2};
  return MatrixAxes::lastTwoOf(tensor);
}

MatmulTiling::MatmulTiling(const Matmul &matmul, const Point &p)
    : sliceSubgroups(int64_t{p[SgLayoutM]} * p[SgLayoutN]),
      subgroups(sliceSubgroups * p[KSlices]),
      roundsM(std::max(1, p[WgM] / (p[SgLayoutM] * p[SgM]))),
      roundsN(std::max(1, p[WgN] / (p[SgLayoutN] * p[SgN]))),
      tilesM(ceilDiv(matmul.m, p[WgM]) +
             std::max<int64_t>(matmul.groups - 1, 0)),
      tilesN(ceilDiv(matmul.n, p[WgN])),
      steps(ceilDiv(matmul.k, int64_t{p[KTile]} * p[SplitK] * p[KSlices])),
      swizzle(std::min<int64_t>(p[WgSwizzle], tilesM)),
      overhangs(steps * p[KTile] * p[SplitK] * p[KSlices] > matmul.k),
      hasBarrier(p[SplitBarrier] == 1 && p[SharedDecode] != 1 &&
                 subgroups > 1 && steps > 1) {}

int64_t MatmulTiling::workgroupOf(int64_t tileM, int64_t tileN) const {
  int64_t firstRow = tileM / swizzle * swizzle;
  int64_t rows = std::min(swizzle, tilesM - firstRow);
  return firstRow * tilesN + tileN * rows + (tileM - firstRow);
}

PartOfB::PartOfB(const Point &p)
    : depth(p[KTile]), columns(p[WgN] / p[SgLayoutN]) {
  if (p[SharedDecode] != 1)
    return;
  int64_t across = std::gcd(p[SgLayoutM], columns / kLanes);
  depth = ceilDiv(depth, p[SgLayoutM] / across);
  columns = ceilDiv(columns, across);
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
  dpasA = layout({p[SgM], p[KTile]}, {p[DpasM], matmul.dpas.depth});
  dpasB = layout({p[KTile], p[SgN]}, {matmul.dpas.depth, matmul.dpas.columns});
  c = layout({p[SgM], p[SgN]}, {p[DpasM], matmul.dpas.columns});
  if (p[SharedDecode] == 1) {
    PartOfB part(p);
    loadB = {.sgLayout = {p[KTile] / part.depth, p[WgN] / part.columns},
             .sgData = {part.depth, part.columns},
             .instData = {std::gcd(p[LoadBK], part.depth),
                          std::gcd(p[LoadBN], part.columns)}};
  }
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
  shape[1] = ceilDiv(shape[1], operand.packing);
  tile[1] = ceilDiv(tile[1], operand.packing);
  if (!operand.kIsContiguous) {
    std::ranges::reverse(shape);
    std::ranges::reverse(tile);
  }
  layout = prefetchLayout(shape, tile, int64_t{p[SgLayoutM]} * p[SgLayoutN]);
}

} // namespace xetune
