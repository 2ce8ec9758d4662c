#include "codegen/kernels/matmul/MatmulMainLoop.h"

#include <algorithm>

namespace xetune {

/// The inverse of `MatmulTiling::workgroupOf`, in elements.
static Place workgroupPlace(KernelWriter &w, const Matmul &mm,
                            const MatmulTiling &tiling, const Point &p) {
  Index id = w.workgroupId(0);
  Extent tilesM = ceilDiv(mm.rows, p[WgM]);
  int64_t swizzle = std::min<int64_t>(p[WgSwizzle], tilesM.most);
  int64_t band = swizzle * tiling.tilesN;
  Index firstRow = w.let("band_row", id / band * swizzle);
  Index inBand = w.let("in_band", id % band);
  Index rows = swizzle;
  if (tilesM.isFixed() ? tilesM.value % swizzle != 0 : swizzle > 1)
    rows = w.let("band_rows", minimum(rows, w.sizeOf(tilesM) - firstRow));
  // The GPU has no divider, and one of 64 bits takes a hundred instructions.
  if (!tilesM.isFixed())
    return {.row = w.let("wg_row",
                         (firstRow + narrow(inBand) % narrow(rows)) * p[WgM]),
            .column = w.let("wg_column",
                            widen(narrow(inBand) / narrow(rows)) * p[WgN])};
  return {.row = w.let("wg_row", (firstRow + inBand % rows) * p[WgM]),
          .column = w.let("wg_column", inBand / rows * p[WgN])};
}

MatmulMainLoop::MatmulMainLoop(KernelWriter &w, const Matmul &mm,
                               const Point &p)
    : w(w), mm(mm), p(p), tiling(mm, p), layouts(mm, p),
      round{p[WgM] / tiling.roundsM, p[WgN] / tiling.roundsN},
      batch(w.workgroupId(2)), origin(workgroupPlace(w, mm, tiling, p)),
      a(matrixOf(w, mm.tensors()[0], batch)),
      b(matrixOf(w, mm.tensors()[1].stored(), batch)), split(w.workgroupId(1)),
      first(w.let("k_first", split * (tiling.steps * p[KTile]))) {}

void MatmulMainLoop::prefetch(const MatmulOperand &operand, const Index &k,
                              int64_t ahead) {
  bool isA = &operand == &mm.a;
  PrefetchPlan plan(operand, isA ? kKnobsOfA : kKnobsOfB, p);
  Index later = k + ahead * p[KTile];
  // A packed B needs this sum for its division, and A then shares it. Otherwise
  // it is cheaper to add the constant last.
  if (mm.b.packing() > 1)
    later = w.let("k_ahead", later);
  Place at{.row = isA ? origin.row : origin.column,
           .column = later / operand.packing()};
  if (!operand.kIsContiguous)
    std::swap(at.row, at.column);
  prefetchTile(w, isA ? a : b, at, plan.shape,
               {plan.layout, isA ? "prefetch_a" : "prefetch_b"});
}

void MatmulMainLoop::prefetchPrologue() {
  for (int64_t ahead = 0; ahead < std::max(p[PrefetchANb], p[PrefetchBNb]);
       ++ahead) {
    if (ahead < p[PrefetchANb])
      prefetch(mm.a, first, ahead);
    if (ahead < p[PrefetchBNb])
      prefetch(mm.b, first, ahead);
  }
}

void MatmulMainLoop::prefetchAhead(const Index &k) {
  if (p[PrefetchANb] > 0)
    prefetch(mm.a, k, p[PrefetchANb]);
  if (p[PrefetchBNb] > 0)
    prefetch(mm.b, k, p[PrefetchBNb]);
}

std::vector<Tile>
MatmulMainLoop::loopOverK(const std::vector<Tile> &sums,
                          const KernelWriter::LoopBody &step) {
  return w.loop({.name = "k", .to = tiling.steps * p[KTile], .step = p[KTile]},
                sums, [&](const Index &k, const std::vector<Tile> &carried) {
                  return step(w.let("k", first + k), carried);
                });
}

Matrix MatmulMainLoop::partials() {
  return matrixOf(w, mm.partials(p[SplitK]), batch * p[SplitK] + split);
}

} // namespace xetune
