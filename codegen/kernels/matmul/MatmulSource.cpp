// The launches of the matmul families.
#include "codegen/kernels/Generate.h"
#include "codegen/kernels/matmul/MatmulOutput.h"
#include "codegen/kernels/matmul/ProductWriter.h"
#include "space/Error.h"

namespace xetune {

/// The second launch of split-K. It adds in a fixed order, so that the result
/// does not depend on timing as it would with atomics.
static void writeReduction(KernelWriter &w, const Matmul &mm, int64_t splitK) {
  Tensor partials = mm.partials(splitK);
  std::vector<Tensor> arguments = mm.results();
  arguments.insert(arguments.begin(), partials);
  Shape shape = {kReduceRows, kReduceColumns};
  NamedLayout layout{{.sgLayout = {1, kReduceColumns / kLanes},
                      .sgData = {kReduceRows, kLanes},
                      .instData = {kReduceRows, kLanes}},
                     "partials"};
  w.begin("matmul_reduce", arguments,
          {ceilDiv(mm.n, kReduceColumns), ceilDiv(mm.rows, kReduceRows),
           mm.matrices},
          product(layout.sgLayout));

  Index batch = w.workgroupId(2);
  Place at{.row = let("wg_row", w.workgroupId(1) * kReduceRows),
           .column = let("wg_column", w.workgroupId(0) * kReduceColumns)};
  Tiles total = w.loop(
      {.name = "split", .to = splitK}, {splat(w.b, 0, partials.type, shape)},
      [&](const Index &split, const Tiles &carried) {
        Matrix from = matrixOf(w, partials, batch * splitK + split);
        return Tiles{
            let("acc", carried[0] + loadTile(w, from, at, shape, layout))};
      });
  writeOutput(w, mm, {.batch = batch}, total[0], layout, at);
}

/// A kernel has one round of a layout at a time, and so does not show every
/// fault of the whole tile.
static void checkTiles(const Matmul &mm, const Point &p) {
  MatmulLayouts layouts(mm, p);
  if (auto reason = whyNotDistributable({p[WgM], p[WgN]}, layouts.c))
    throw CandidateError(Status::CompileError, *reason);
  if (mm.weights && layouts.loadB.instData[0] % mm.b.leastDepth() +
                            p[KTile] % mm.b.leastDepth() !=
                        0)
    throw CandidateError(Status::CompileError,
                         "the tiles do not divide into instructions");
}

KernelSource matmulSource(const Kernel &kernel, const Point &p) {
  Matmul mm(kernel);
  checkTiles(mm, p);
  MatmulTiling tiling(mm, p);
  std::vector<Tensor> arguments = mm.tensors();
  if (p[SplitK] > 1) {
    arguments = mm.factors();
    arguments.push_back(mm.partials(p[SplitK]));
  }
  KernelWriter w(kernel.target, p[Grf]);
  w.begin(kernel.problem.kernel, arguments,
          {mm.tilesOfRows(p[WgM]) * tiling.tilesN, p[SplitK], mm.matrices},
          tiling.subgroups);
  writeProduct(w, mm, p);
  if (p[SplitK] == 1)
    return w.finish();
  writeReduction(w, mm, p[SplitK]);
  KernelSource source = w.finish();
  source.signature.scratch = {arguments.back()};
  return source;
}

} // namespace xetune
