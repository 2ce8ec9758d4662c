#include "codegen/matmul/MatmulWalk.h"

#include <algorithm>

namespace xetune {

/// The inverse of `MatmulTiling::workgroupOf`, in elements.
static Place workgroupPlace(KernelWriter &w, const MatmulTiling &tiling,
                            const Point &p) {
  Index id = w.workgroupId(0);
  int64_t band = tiling.swizzle * tiling.tilesN;
  Index firstRow = w.mul(w.arith("divui", id, band), tiling.swizzle);
  Index inBand = w.arith("remui", id, band);
  Index rows = tiling.swizzle;
  if (tiling.tilesM % tiling.swizzle != 0)
    rows = w.arith("minui", rows, w.arith("subi", tiling.tilesM, firstRow));
  return {w.mul(w.add(firstRow, w.arith("remui", inBand, rows)), p[WgM]),
          w.mul(w.arith("divui", inBand, rows), p[WgN])};
}

MatmulWalk::MatmulWalk(KernelWriter &w, const Matmul &mm, const Point &p)
    : w(w), mm(mm), p(p), tiling(mm, p), layouts(mm, p),
      round{p[WgM] / tiling.roundsM, p[WgN] / tiling.roundsN},
      batch(w.workgroupId(2)), origin(workgroupPlace(w, tiling, p)),
      a(w.matrix(mm.tensors()[0], batch)), b(w.matrix(mm.tensors()[1], batch)),
      split(w.workgroupId(1)), first(w.mul(split, tiling.steps * p[KTile])) {}

void MatmulWalk::prefetch(const MatmulOperand &operand, const Index &k,
                          int64_t ahead) {
  bool isA = &operand == &mm.a;
  PrefetchPlan plan(operand, isA ? kKnobsOfA : kKnobsOfB, p);
  Place at{isA ? origin.row : origin.column, w.add(k, ahead * p[KTile])};
  if (operand.packing > 1)
    at.column = w.arith("divui", at.column, operand.packing);
  if (!operand.kIsContiguous)
    std::swap(at.row, at.column);
  w.prefetch(isA ? a : b, plan.shape, plan.layout, at.row, at.column);
}

void MatmulWalk::start() {
  for (int64_t ahead = 0; ahead < std::max(p[PrefetchANb], p[PrefetchBNb]);
       ++ahead) {
    if (ahead < p[PrefetchANb])
      prefetch(mm.a, first, ahead);
    if (ahead < p[PrefetchBNb])
      prefetch(mm.b, first, ahead);
  }
}

void MatmulWalk::prefetchAhead(const Index &k) {
  if (p[PrefetchANb] > 0)
    prefetch(mm.a, k, p[PrefetchANb]);
  if (p[PrefetchBNb] > 0)
    prefetch(mm.b, k, p[PrefetchBNb]);
}

std::vector<Tile> MatmulWalk::walk(const std::vector<Tile> &sums,
                                   const KernelWriter::LoopBody &step) {
  return w.loop(0, tiling.steps * p[KTile], p[KTile], sums,
                [&](const Index &k, const std::vector<Tile> &carried) {
                  return step(w.add(first, k), carried);
                });
}

Matrix MatmulWalk::partials() {
  return w.matrix(mm.partials(p[SplitK]),
                  w.add(w.mul(batch, p[SplitK]), split));
}

} // namespace xetune
