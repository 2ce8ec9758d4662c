#include "space/reduction/RowReduction.h"

#include "space/Error.h"
#include "space/Sampling.h"
#include "space/Strides.h"
#include "space/Text.h"

#include <array>
#include <set>

namespace xetune {

using enum RowKnob::Position;

constexpr double kUsualEpsilon = 1e-5;

RowReduction::RowReduction(const Problem &problem)
    : isLayernorm(problem.kernel == "layernorm"),
      isRmsnorm(problem.kernel == "rmsnorm"),
      isQuantize(problem.kernel == "quantize"),
      hasResidual(problem.get<bool>("residual")),
      epsilon(problem.get("epsilon", kUsualEpsilon)),
      gammaOffset(problem.get<double>("gamma_offset")),
      shape(problem.get<Shape>("shape")), extents(problem.extents("shape")),
      dtype(parseElementType(problem.get<std::string>("dtype"))),
      height(productOf({extents.begin(), extents.end() - 1})),
      count(height.value), length(shape.back()) {
  std::vector<Tensor> all = {Tensor::of("X", dtype, extents)};
  if (isLayernorm || isRmsnorm)
    all.push_back({"gamma", dtype, {length}});
  if (isLayernorm)
    all.push_back({"beta", dtype, {length}});
  if (hasResidual)
    all.push_back(Tensor::of("R", dtype, extents));
  all.push_back(Tensor::of("Y", isQuantize ? ElementType::I8 : dtype, extents,
                           Access::Write));
  if (hasResidual)
    all.push_back(Tensor::of("S", dtype, extents, Access::Write));
  if (isQuantize)
    all.push_back(Tensor::of(
        "scale", parseElementType(problem.get("scale_dtype", toString(dtype))),
        shape.size() > 1 ? Extents(extents.begin(), extents.end() - 1)
                         : Extents{Extent(1)},
        Access::Write));
  tensors = withStrides(problem, all);
}

RowTiling::RowTiling(const RowReduction &rows, const Point &p)
    : across(ceilDiv(p[Wg1], p[Sg1])), down(ceilDiv(p[Wg0], p[Sg0])),
      chunk(ceilDiv(p[Inst1], kLanes)), steps(ceilDiv(rows.length, p[Wg1])),
      workgroups(ceilDiv(rows.count, p[Wg0])) {}

Layout rowLayout(const Point &p) {
  return {{ceilDiv(p[Wg0], p[Sg0]), ceilDiv(p[Wg1], p[Sg1])},
          {p[Sg0], p[Sg1]},
          {1, p[Inst1]},
          {1, kLanes},
          {1, ceilDiv(p[Inst1], kLanes)}};
}

Layout perRowLayout(const Point &p) {
  Layout layout = rowLayout(p);
  layout.sgData[1] = layout.instData[1] = kLanes;
  layout.laneData[1] = 1;
  return layout;
}

namespace {

class RowKernel : public Kernel {
public:
  RowKernel(const Problem &problem, const Target &gpu)
      : Kernel(problem, gpu), rows(problem) {
    knobs = rowKnobs(rows, target.architecture);
    rules = rowRules(rows, target.architecture);
  }

  std::vector<Tensor> tensors() const override { return rows.tensors; }

  double operations() const override {
    return double(rows.count * rows.length) * (rows.isLayernorm ? 7 : 5);
  }

  std::map<std::string, Layout> layouts(const Point &p) const override {
    std::map<std::string, Layout> all;
    for (const Tensor &tensor : tensors())
      all[tensor.name] = rowLayout(p);
    if (rows.isQuantize)
      all["scale"] = perRowLayout(p);
    return all;
  }

  std::string summary(const Point &p) const override {
    return cat("wg ", p[Wg0], "x", p[Wg1], ", sg ", p[Sg0], "x", p[Sg1],
               ", inst ", p[Inst1]);
  }

  Estimate estimate(const Point &p, const BinaryInfo *binary) const override {
    return estimateRows(rows, target, p, binary);
  }

  /// Each row of three workgroups, since those need not form a box.
  std::vector<OutputPiece> samplePieces(const Point &p) const override {
    int64_t last = RowTiling(rows, p).workgroups - 1;
    int64_t height = p[Wg0];
    std::vector<OutputPiece> pieces;
    auto elements = double(height * rows.length);
    std::set<int64_t> ids = {0, last / 2, last};
    for (const Shape &tile : scatteredTiles({last + 1}, elements, elements))
      ids.insert(tile[0]);
    for (int64_t id : ids)
      for (int64_t row = id * height;
           row < std::min(rows.count, (id + 1) * height); ++row)
        pieces.push_back(piece(id, row));
    return pieces;
  }

private:
  OutputPiece piece(int64_t workgroup, int64_t row) const {
    OutputPiece piece{Shape(rows.shape.size()), Shape(rows.shape.size(), 1)};
    piece.extent.back() = rows.length;
    for (size_t dim = rows.shape.size() - 1; dim-- > 0; row /= rows.shape[dim])
      piece.origin[dim] = row % rows.shape[dim];
    piece.workgroups.emplace_back().push_back({workgroup, 0, 0});
    return piece;
  }

  RowReduction rows;
};

} // namespace

static void complete(Problem &problem) {
  problem.keys.try_emplace("dtype", "f16");
  if (problem.get<std::string>("scale_dtype") ==
      problem.get<std::string>("dtype"))
    problem.keys.erase("scale_dtype");
  checkSize({"X", parseElementType(problem.get<std::string>("dtype")),
             problem.get<Shape>("shape")});
  if (!problem.extents("shape").back().isFixed())
    throw InputError("the last size of 'shape', the length of a row, cannot be "
                     "a range; the others can",
                     "shape");
  if (int64_t count = RowReduction(problem).count; count > kMaxSize)
    throw InputError(cat("'shape' has ", count, " rows, past the limit of ",
                         kMaxSize, "; split the leading axes"),
                     "shape");
}

static std::unique_ptr<Kernel> bind(const Problem &problem,
                                    const Target &target) {
  return std::make_unique<RowKernel>(problem, target);
}

static void drawShapes(Problem &problem, std::mt19937_64 &random) {
  static const Shape lengths = {1,    2,    7,    16,   24,   33,
                                64,   100,  128,  250,  512,  768,
                                1000, 1025, 2048, 4104, 5003, 20000};
  static const Shape counts = {1, 2, 3, 5, 8, 17};
  Shape shape(1 + random() % 3);
  for (int64_t &extent : shape)
    extent = counts[random() % counts.size()];
  shape.back() = lengths[random() % lengths.size()];
  problem.keys["shape"] = shape;
}

Family rowFamily(std::string name, const std::vector<Key> &moreKeys) {
  std::vector<Key> keys = {
      {.name = "shape",
       .kind = Key::SizeList,
       .required = true,
       .rangeRank = 1},
      {.name = "dtype", .kind = Key::Type, .choices = {"f16", "bf16", "f32"}}};
  keys.insert(keys.end(), moreKeys.begin(), moreKeys.end());
  return {.name = std::move(name),
          .keys = keys,
          .complete = complete,
          .bind = bind,
          .drawShapes = drawShapes,
          .selfTestKeys = {{"shape", Shape{8192, 4096}}}};
}

static void drawNorm(Problem &problem, std::mt19937_64 &random) {
  drawShapes(problem, random);
  problem.keys["epsilon"] =
      std::array{1e-12, 1e-6, kUsualEpsilon}[random() % 3];
  problem.keys["gamma_offset"] = double(random() % 2);
}

Family normFamily(std::string name, std::vector<Key> moreKeys) {
  moreKeys.insert(
      moreKeys.begin(),
      {{.name = "epsilon", .kind = Key::Real, .implied = kUsualEpsilon},
       {.name = "gamma_offset", .kind = Key::Real, .implied = 0.0}});
  Family family = rowFamily(std::move(name), moreKeys);
  family.drawShapes = drawNorm;
  return family;
}

} // namespace xetune
