// A matmul as workgroup-level XeGPU.

#include "codegen/kernels/Generate.h"
#include "codegen/kernels/matmul/LaneProduct.h"
#include "codegen/kernels/matmul/MatmulMainLoop.h"
#include "space/Error.h"

#include <algorithm>

namespace xetune {
namespace {

/// The first launch: the K loop, then the output or the partial sums.
class ProductWriter : MatmulMainLoop {
public:
  ProductWriter(KernelWriter &w, const Matmul &mm, const Point &p)
      : MatmulMainLoop(w, mm, p) {}

  void write() {
    prefetchPrologue();
    // Each round of a round-robin layout has an accumulator of its own, since
    // MLIR 22 cannot deal one dimension while it replicates K.
    std::vector<Tile> sums(
        tiling.roundsM * tiling.roundsN,
        w.splat(0, mm.accumulator(), round, {layouts.c, "c"}));
    sums = loopOverK(sums, std::bind_front(&ProductWriter::step, this));

    for (int64_t i = 0; i < std::ssize(sums); ++i)
      store(sums[i], {.row = rowOf(i / tiling.roundsN),
                      .column = columnOf(i % tiling.roundsN)});
  }

private:
  std::vector<Tile> step(const Index &k, std::vector<Tile> sums) {
    std::vector<Tile> tilesOfA;
    std::vector<Tile> tilesOfB;
    for (int64_t i = 0; i < tiling.roundsM; ++i) {
      Tile loaded = (mm.transposeA ? loadTransposed : loadTile)(
          w, a, {.row = rowOf(i), .column = k}, {round[0], p[KTile]},
          {layouts.loadA, "load_a"});
      tilesOfA.push_back(
          w.let("A_operand", w.relayout(loaded, {layouts.dpasA, "dpas_a"})));
    }
    for (int64_t j = 0; j < tiling.roundsN; ++j) {
      Tile loaded = (mm.transposeB ? loadTransposed : loadTile)(
          w, b, {.row = k, .column = columnOf(j)}, {p[KTile], round[1]},
          {layouts.loadB, "load_b"});
      tilesOfB.push_back(
          w.let("B_operand", w.relayout(loaded, {layouts.dpasB, "dpas_b"})));
    }
    prefetchAhead(k);
    for (int64_t i = 0; i < std::ssize(sums); ++i)
      sums[i] = w.let("acc", w.dpas(tilesOfA[i / tiling.roundsN],
                                    tilesOfB[i % tiling.roundsN], sums[i]));
    return sums;
  }
};

} // namespace

/// The second launch of split-K. It adds in a fixed order, so that the result
/// does not depend on timing as it would with atomics.
static KernelWriter writeReduction(const Matmul &mm, int64_t splitK) {
  Tensor partials = mm.partials(splitK);
  std::vector<Tensor> arguments = mm.results();
  arguments.insert(arguments.begin(), partials);
  Shape shape = {kReduceRows, kReduceColumns};
  NamedLayout layout{{.sgLayout = {1, kReduceColumns / kLanes},
                      .sgData = {kReduceRows, kLanes},
                      .instData = {kReduceRows, kLanes}},
                     "partials"};
  KernelWriter w("matmul_reduce", arguments,
                 {ceilDiv(mm.n, kReduceColumns), ceilDiv(mm.rows, kReduceRows),
                  mm.matrices},
                 product(layout.sgLayout));

  Index batch = w.workgroupId(2);
  Place at{.row = w.let("wg_row", w.workgroupId(1) * kReduceRows),
           .column = w.let("wg_column", w.workgroupId(0) * kReduceColumns)};
  std::vector<Tile> total =
      w.loop({.name = "split", .to = splitK},
             {w.splat(0, partials.type, shape, layout)},
             [&](const Index &split, const std::vector<Tile> &carried) {
               Matrix from = matrixOf(w, partials, batch * splitK + split);
               Tile part = loadTile(w, from, at, shape, layout);
               return std::vector{w.let("acc", w.sum(carried[0], part))};
             });
  writeOutput(w, mm, {.batch = batch}, total[0], at);
  return w;
}

/// A transposing message has 16 rows, and upstream asks for one of fewer. It
/// also transforms a B of any height.
static bool suitsUpstream(const Matmul &mm, const Point &p,
                          const Target &target) {
  return mm.suitsUpstream() && p[KSlices] == 1 &&
         (!mm.transposeA || p[LoadAM] == kLanes) &&
         target.architecture.suitsHeight(
             {.op = BlockOp::ReadTransform, .bits = mm.bits()}, mm.k);
}

static KernelWriter::Level levelFor(const Matmul &mm, const Point &p,
                                    const Target &target) {
  if (isLaneLevel(mm, p))
    return KernelWriter::Level::Lane;
  if (target.compiler.can.takesWorkgroupLevel && suitsUpstream(mm, p, target))
    return KernelWriter::Level::Workgroup;
  MatmulLayouts layouts(mm, p);
  Shape a = {int64_t{p[SgLayoutM]} * p[SgM], p[KTile]};
  Shape b = {p[KTile], int64_t{p[SgLayoutN]} * p[SgN]};
  return mlirAcceptsSubgroupLevel(a, layouts.loadA) &&
                 mlirAcceptsSubgroupLevel(b, layouts.loadB)
             ? KernelWriter::Level::Workgroup
             : KernelWriter::Level::Subgroup;
}

KernelSource matmulSource(const Kernel &kernel, const Point &p) {
  Matmul mm(kernel);
  MatmulTiling tiling(mm, p);
  // MLIR sees one round at a time, and so cannot check the whole tile.
  if (auto reason =
          whyNotDistributable({p[WgM], p[WgN]}, MatmulLayouts(mm, p).c))
    throw CandidateError(Status::CompileError, *reason);
  std::vector<Tensor> arguments = mm.tensors();
  if (p[SplitK] > 1) {
    arguments = mm.factors();
    arguments.push_back(mm.partials(p[SplitK]));
  }
  KernelWriter product(
      kernel.problem.kernel, arguments,
      {mm.tilesOfRows(p[WgM]) * tiling.tilesN, p[SplitK], mm.matrices},
      tiling.subgroups, levelFor(mm, p, kernel.target));
  if (isLaneLevel(mm, p))
    writeLaneProduct(product, mm, p);
  else
    ProductWriter(product, mm, p).write();
  KernelSource source;
  if (p[SplitK] == 1) {
    source = KernelWriter::finish({&product}, kernel.target, p[Grf]);
  } else {
    KernelWriter reduction = writeReduction(mm, p[SplitK]);
    source =
        KernelWriter::finish({&product, &reduction}, kernel.target, p[Grf]);
    source.signature.scratch = {arguments.back()};
  }
  source.needsOwnPasses = !suitsUpstream(mm, p, kernel.target);
  return source;
}

} // namespace xetune
