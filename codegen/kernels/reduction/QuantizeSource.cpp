// Each row as bytes from -127 to 127, and the scale that gives it back.
#include "codegen/kernels/Generate.h"
#include "codegen/kernels/reduction/RowWriter.h"

namespace xetune {

/// A sum with this has no bits after the point, so its lowest byte is the other
/// term, rounded to the nearest even number.
constexpr double kRounder = 0x1.8p23;

KernelSource quantizeSource(const Kernel &kernel, const Point &p) {
  RowWriter r(kernel, p);
  // A row of nothing but NaNs counts as zeros.
  constexpr Reduction kLargest = {
      .kind = Reduction::Max, .name = "largest", .neutral = 0};
  Tile largest = r.totals({{.how = kLargest, .of = [](const RowTile &tile) {
                              return abs(tile.x);
                            }}})[0];
  r.storePerRow("scale", largest * (1 / kLargestCode));
  Tile factor = let("inverse_scale",
                    select(compare(FloatTest::OLT, largest, kLeastQuantized), 0,
                           kLargestCode / largest));
  r.pass({}, [&](const RowTile &tile, Tiles nothing) {
    Tile rounded = fma(tile.x, perRow(factor), kRounder);
    r.store("Y", tile,
            resize(bitcast(rounded, ElementType::I32), ElementType::I8));
    return nothing;
  });
  return r.w.finish();
}

} // namespace xetune
