#include "codegen/kernels/Generate.h"
#include "codegen/kernels/reduction/RowWriter.h"

namespace xetune {

/// Elements times this have squares of which an f32 can add 2^30.
constexpr double kShrink = 0x1p-80;

/// Adds the squares of a tile's elements, each times `factor`, to `total`.
static Tile addSquares(RowWriter &r, const RowTile &tile, size_t row,
                       double factor, const Tile &total) {
  std::vector<Tile> squares;
  for (size_t i = 0; i < tile.chunks.size(); ++i) {
    Tile x = tile.x[row][i];
    if (factor != 1)
      x = r.w.apply("arith.mulf", {x, r.w.splatLike(factor, x)});
    squares.push_back(
        r.masked(tile.chunks[i], r.w.apply("arith.mulf", {x, x}), 0));
  }
  return r.w.let("lane_sum",
                 r.w.sum(total, r.withinLane(lanes::kSum, squares)));
}

/// For each row, two factors whose product is 1 / sqrt(mean(x^2) + epsilon).
/// The squares of a type wider than f16 may overflow, so they are also summed
/// at a smaller scale, which is then the first factor.
static std::pair<PerRow, PerRow> findFactors(RowWriter &r) {
  KernelWriter &w = r.w;
  size_t height = r.height();
  bool mayOverflow = r.rows.dtype != ElementType::F16;
  PerRow totals =
      r.pass(PerRow((mayOverflow ? 2 : 1) * height, r.perLane(0)),
             [&](const RowTile &tile, PerRow carried) {
               for (size_t i = 0; i < carried.size(); ++i)
                 carried[i] = addSquares(r, tile, i % height,
                                         i < height ? 1 : kShrink, carried[i]);
               return carried;
             });
  auto middle = totals.begin() + long(height);
  RowTotals fetchSums = r.acrossRow(lanes::kSum, {totals.begin(), middle});
  PerRow shrunk = mayOverflow
                      ? r.acrossRow(lanes::kSum, {middle, totals.end()})()
                      : PerRow();
  PerRow sums = fetchSums();
  PerRow scales;
  for (size_t row = 0; row < height; ++row) {
    Tile epsilon = r.perLane(r.rows.epsilon);
    if (mayOverflow) {
      Condition isHuge =
          w.compare("arith.cmpf ogt", sums[row], r.perLane(0x1p120));
      scales.push_back(w.select(isHuge, r.perLane(kShrink), r.perLane(1)));
      sums[row] = w.select(isHuge, shrunk[row], sums[row]);
      epsilon = w.select(isHuge, r.perLane(r.rows.epsilon * kShrink * kShrink),
                         epsilon);
    }
    Tile mean = w.apply(
        "math.fma", {sums[row], r.perLane(1 / double(r.rows.length)), epsilon});
    sums[row] = w.let("inverse_rms", w.apply("math.rsqrt", {mean}));
  }
  return {scales, sums};
}

KernelSource rmsnormSource(const Kernel &kernel, const Point &p) {
  RowWriter r(kernel, p);
  auto [scales, inverses] = findFactors(r);
  r.pass({}, [&](const RowTile &tile, std::vector<Tile> nothing) {
    for (size_t i = 0; i < tile.chunks.size(); ++i) {
      Tile gamma = r.loadGamma(tile.chunks[i]);
      for (size_t row = 0; row < r.height(); ++row) {
        Tile x = tile.x[row][i];
        if (r.rows.hasResidual)
          r.store(row, tile.chunks[i], x, 1);
        if (!scales.empty())
          x = r.w.apply("arith.mulf", {x, scales[row]});
        r.store(
            row, tile.chunks[i],
            r.w.apply("arith.mulf",
                      {r.w.apply("arith.mulf", {x, inverses[row]}), gamma}));
      }
    }
    return nothing;
  });
  return r.finish();
}

} // namespace xetune
