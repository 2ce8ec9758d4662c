// Layernorm in three passes: the mean, the variance about it, and the result.
// The one-pass formula would cancel when the mean is large beside the spread.
#include "codegen/kernels/Generate.h"
#include "codegen/kernels/reduction/RowWriter.h"

namespace xetune {

KernelSource layernormSource(const Kernel &kernel, const Point &p) {
  RowWriter r(kernel, p);
  double share = 1 / double(r.rows.length);
  Tile pivot = r.firstOfRows() * -0.5;
  // Half the distance from the row's first element. That is exact for nearby
  // values however large they are, and cannot overflow.
  auto shifted = [&](const RowTile &tile) {
    return let("shifted", fma(tile.x, 0.5, pivot));
  };

  std::vector<RowWriter::Term> terms = {
      {.how = kSum,
       .of = [&](const RowTile &tile) { return shifted(tile) * share; }}};
  // The square of an f16 always fits an f32, so only other types are measured.
  if (r.rows.dtype != ElementType::F16)
    terms.push_back({.how = kMax, .of = [&](const RowTile &tile) {
                       return abs(shifted(tile));
                     }});
  Tiles first = r.totals(terms);

  // The scale keeps every distance below 2^46, so that 2^30 squares fit an f32.
  Tile scale = splatLike(1, first[0]);
  if (first.size() > 1)
    scale = let("scale", select(compare(FloatTest::OGT, first[1], 0x1p40),
                                0x1p-84, scale));
  Tile offset = -(first[0] * scale);
  // The distance from the mean, times half of the row's scale.
  auto centred = [&](const RowTile &tile) {
    return let("centred",
               fma(shifted(tile), first.size() > 1 ? perRow(scale) : 1,
                   perRow(offset)));
  };

  Tile squares = r.totals({{.how = kSum, .of = [&](const RowTile &tile) {
                              Tile distance = centred(tile);
                              return distance * distance;
                            }}})[0];
  Tile factor =
      let("inverse_deviation",
          rsqrt(fma(scale * (r.rows.epsilon / 4), scale, squares * share)));

  r.pass({}, [&](const RowTile &tile, Tiles nothing) {
    Tile gamma = r.loadGamma(tile);
    Tile beta = r.loadVector("beta", tile);
    r.store("Y", tile, fma(centred(tile) * perRow(factor), gamma, beta));
    return nothing;
  });
  return r.w.finish();
}

} // namespace xetune
