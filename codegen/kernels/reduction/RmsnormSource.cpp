#include "codegen/kernels/Generate.h"
#include "codegen/kernels/reduction/RowWriter.h"

namespace xetune {

/// Elements times this have squares of which an f32 can add 2^30.
constexpr double kShrink = 0x1p-80;

static Tile square(const Tile &x) { return x * x; }

KernelSource rmsnormSource(const Kernel &kernel, const Point &p) {
  RowWriter r(kernel, p);
  // The squares of a type wider than f16 may overflow, so they are also summed
  // at a smaller scale.
  std::vector<RowWriter::Term> terms = {
      {.how = kSum, .of = [](const RowTile &tile) { return square(tile.x); }}};
  if (r.rows.dtype != ElementType::F16)
    terms.push_back({.how = kSum, .of = [](const RowTile &tile) {
                       return square(tile.x * kShrink);
                     }});
  Tiles sums = r.totals(terms);

  Tile sum = sums[0];
  Tile epsilon = splatLike(r.rows.epsilon, sum);
  std::optional<Tile> scale;
  if (sums.size() > 1) {
    Condition isHuge = compare(FloatTest::OGT, sum, 0x1p120);
    scale = select(isHuge, kShrink, splatLike(1, sum));
    epsilon = select(isHuge, r.rows.epsilon * kShrink * kShrink, epsilon);
    sum = select(isHuge, sums[1], sum);
  }
  Tile inverse =
      let("inverse_rms", rsqrt(fma(sum, 1 / double(r.rows.length), epsilon)));

  r.pass({}, [&](const RowTile &tile, Tiles nothing) {
    Tile gamma = r.loadGamma(tile);
    if (r.rows.hasResidual)
      r.store("S", tile, tile.stored);
    r.store("Y", tile,
            (scale ? tile.x * perRow(*scale) : tile.x) * perRow(inverse) *
                gamma);
    return nothing;
  });
  return r.w.finish();
}

} // namespace xetune
