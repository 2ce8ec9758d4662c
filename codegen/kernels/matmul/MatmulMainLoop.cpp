#include "codegen/kernels/matmul/MatmulMainLoop.h"
#include "codegen/compiler/passes/Passes.h"
#include "codegen/kernels/Scattered.h"

#include <algorithm>
#include <bit>

namespace xetune {

/// The inverse of `MatmulTiling::workgroupOf`, in elements.
static Place workgroupPlace(KernelWriter &w, const Matmul &mm,
                            const MatmulTiling &tiling, const Point &p) {
  Index id = w.workgroupId(0);
  Extent tilesM = mm.tilesOfRows(p[WgM]);
  int64_t swizzle = std::min<int64_t>(p[WgSwizzle], tilesM.most);
  int64_t band = swizzle * tiling.tilesN;
  Index firstRow = let("band_row", id / band * swizzle);
  Index inBand = let("in_band", id % band);
  // The last band may be lower. The GPU has no divider, so each height that is
  // known gets a division of its own, and any other one of 32 bits.
  Position at = delinearize(inBand, {0, swizzle});
  if (!tilesM.isFixed() && swizzle > 1) {
    Index rows =
        let("band_rows", minimum(swizzle, w.sizeOf(tilesM) - firstRow));
    at = delinearize(narrow(inBand), {0, narrow(rows)});
  } else if (int64_t rest = tilesM.value % swizzle) {
    Condition isLast = tilesM.value - swizzle < firstRow;
    for (auto [full, last] : llvm::zip(at, delinearize(inBand, {0, rest})))
      full = zeroUnless(isLast, last) +
             zeroUnless(firstRow < tilesM.value - rest, full);
  }
  return {.row = let("wg_row", (firstRow + at[1]) * p[WgM]),
          .column = let("wg_column", widen(at[0]) * p[WgN])};
}

MatmulMainLoop::MatmulMainLoop(KernelWriter &w, const Matmul &mm,
                               const Point &p)
    : w(w), mm(mm), p(p), tiling(mm, p), layouts(mm, p),
      round{p[WgM] / tiling.roundsM, p[WgN] / tiling.roundsN},
      product{.batch = w.workgroupId(2),
              .hasAllRows =
                  mm.rows.isFixed() && !mm.groups && mm.m % p[WgM] == 0},
      origin(workgroupPlace(w, mm, tiling, p)) {
  if (mm.groups)
    findGroup();
  std::vector<Tensor> tensors = mm.factors();
  if (mm.conv) {
    const Tensor &left = named(tensors, mm.a.name);
    const Tensor &right = named(tensors, mm.b.name);
    a = matrixOf(w, left, 0, w.sizeOf(mm.rows), mm.k, mm.axesOf(left));
    b = matrixOf(w, right, product.batch, mm.k, mm.n, mm.axesOf(right));
  } else {
    a = matrixOf(w, tensors[0], product.batch);
    b = matrixOf(w, tensors[1].stored(), product.batch + product.group);
  }
  a.shape[0] = product.end.value_or(a.shape[0]);
  // The decoder takes 8-bit floats by their bits.
  if (byteSize(b.type) == 1)
    b.type = ElementType::I8;
  if (p[KSlices] > 1)
    slice = let("slice", widen(narrow(w.subgroupId()) / tiling.sliceSubgroups));
  first = let("k_first", (w.workgroupId(1) * p[KSlices] + slice) *
                             (tiling.steps * p[KTile]));
}

/// The tiles of group g are numbered from offsets[g] / wg_m + g on. That leaves
/// room for all of them, and a binary search finds a number's group.
void MatmulMainLoop::findGroup() {
  Tensor offsets = mm.factors().back();
  int64_t height = p[WgM];
  Index number = narrow(origin.row / height);
  auto startOf = [&](const Index &group) {
    return narrow(loadIndex(w, offsets, group));
  };
  Index group = 0;
  for (auto step = int64_t(std::bit_floor(uint64_t(mm.groups - 1))); step > 0;
       step /= 2) {
    Index probe = minimum(group + step, mm.groups - 1);
    group = let("group",
                group + zeroUnless(startOf(probe) / height + probe < number + 1,
                                   probe - group));
  }
  Index start = startOf(group);
  product.group = widen(group);
  product.end =
      let("group_end", minimum(widen(startOf(group + 1)), w.sizeOf(mm.rows)));
  origin.row =
      let("wg_row", widen(start + (number - start / height - group) * height));
}

Index MatmulMainLoop::storedDepth(const MatmulOperand &operand,
                                  const Index &k) {
  return operand.packing > 1 ? widen(narrow(k) / operand.packing) : k;
}

void MatmulMainLoop::prefetch(const MatmulOperand &operand, const Index &k,
                              int64_t ahead) {
  bool isA = &operand == &mm.a;
  PrefetchPlan plan(operand, isA ? kKnobsOfA : kKnobsOfB, p);

  Place at{.row = isA ? origin.row : origin.column,
           .column =
               storedDepth(operand, k) + ahead * p[KTile] / operand.packing};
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

Tiles MatmulMainLoop::loopOverK(const Tiles &sums,
                                const KernelWriter::LoopBody &step) {
  // With flat tiles of weights, even the addition of the start counts.
  bool countsFromFirst = mm.weights && tiling.steps > 1;
  Index from = countsFromFirst ? first : 0;
  Index start = countsFromFirst ? 0 : first;
  return w.loop({.name = "k",
                 .from = from,
                 .to = from + tiling.steps * p[KTile],
                 .step = p[KTile]},
                sums, [&](const Index &k, const Tiles &carried) {
                  if (tiling.hasBarrier)
                    mlir::gpu::BarrierOp::create(w.b)->setAttr(
                        kPacingAttribute, w.b.getUnitAttr());
                  return step(let("k", start + k), carried);
                });
}

void MatmulMainLoop::store(const Tile &sums, const NamedLayout &layout,
                           const Place &at) {
  if (p[SplitK] == 1)
    return writeOutput(w, mm, product, sums, layout, at);
  storeTile(w,
            matrixOf(w, mm.partials(p[SplitK]),
                     product.batch * p[SplitK] + w.workgroupId(1)),
            at, sums, layout);
}

} // namespace xetune
