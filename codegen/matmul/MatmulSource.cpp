// A matmul as workgroup-level XeGPU.
#include "codegen/Activations.h"
#include "codegen/Generate.h"
#include "space/Error.h"
#include "space/matmul/Matmul.h"

#include <algorithm>

namespace xetune {
namespace {

/// Where a tile lies in its matrix.
struct Place {
  Index row, column;
};

} // namespace

static const Tensor &named(const std::vector<Tensor> &tensors,
                           std::string_view name) {
  return *std::ranges::find(tensors, name, &Tensor::name);
}

/// Applies `accumulate` and the epilogue to a tile of A B, and stores it.
static void writeOutput(KernelWriter &w, const Matmul &mm, const Index &batch,
                        const Tile &products, const Place &at) {
  std::vector<Tensor> tensors = mm.tensors();
  Matrix c = w.matrix(tensors.back(), batch);
  Tile tile = w.convert(products, mm.epilogueType());
  auto add = [&](const Matrix &from) {
    Tile other = w.load(from, tile.shape, tile.layout, at.row, at.column);
    tile = w.sum(tile, w.convert(other, tile.type));
  };
  if (mm.accumulate)
    add(c);
  for (Epilogue step : mm.epilogue) {
    switch (step) {
    case Epilogue::Bias:
      // A matrix whose rows are all the same row.
      add({w.matrix(named(tensors, "bias")).address, mm.out, c.shape, {0, 1}});
      break;
    case Epilogue::Add:
      add(w.matrix(named(tensors, "D"), batch));
      break;
    case Epilogue::Relu:
      tile = relu(w, tile);
      break;
    case Epilogue::Gelu:
      tile = gelu(w, tile);
      break;
    case Epilogue::Silu:
      tile = silu(w, tile);
      break;
    }
  }
  w.store(w.convert(tile, mm.out), c, at.row, at.column);
}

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

namespace {

/// The first launch: the K loop, then the output or the partial sums.
class ProductWriter {
public:
  ProductWriter(KernelWriter &w, const Matmul &mm, const Point &p)
      : w(w), mm(mm), p(p), tiling(mm, p), layouts(mm, p),
        round{p[WgM] / tiling.roundsM, p[WgN] / tiling.roundsN},
        batch(w.workgroupId(2)), origin(workgroupPlace(w, tiling, p)),
        a(w.matrix(mm.tensors()[0], batch)),
        b(w.matrix(mm.tensors()[1], batch)) {}

  void write() {
    int64_t depth = tiling.steps * p[KTile];
    Index split = w.workgroupId(1);
    Index first = w.mul(split, depth);
    for (int64_t ahead = 0; ahead < std::max(p[PrefetchANb], p[PrefetchBNb]);
         ++ahead) {
      if (ahead < p[PrefetchANb])
        prefetch(mm.a, first, ahead);
      if (ahead < p[PrefetchBNb])
        prefetch(mm.b, first, ahead);
    }

    // Each round of a round-robin layout has an accumulator of its own, since
    // MLIR 22 cannot deal one dimension while it replicates K.
    std::vector<Tile> sums(tiling.roundsM * tiling.roundsN,
                           w.splat(0, mm.accumulator(), round, layouts.c));
    sums = w.loop(0, depth, p[KTile], sums,
                  [&](const Index &k, const std::vector<Tile> &carried) {
                    return step(w.add(first, k), carried);
                  });

    for (int64_t i = 0; i < std::ssize(sums); ++i) {
      Place at{rowOf(i / tiling.roundsN), columnOf(i % tiling.roundsN)};
      if (p[SplitK] == 1)
        writeOutput(w, mm, batch, sums[i], at);
      else
        w.store(sums[i],
                w.matrix(mm.partials(p[SplitK]),
                         w.add(w.mul(batch, p[SplitK]), split)),
                at.row, at.column);
    }
  }

private:
  Index rowOf(int64_t i) { return w.add(origin.row, i * round[0]); }
  Index columnOf(int64_t j) { return w.add(origin.column, j * round[1]); }

  void prefetch(const MatmulOperand &operand, const Index &k, int64_t ahead) {
    bool isA = &operand == &mm.a;
    PrefetchPlan plan(operand, isA ? kKnobsOfA : kKnobsOfB, p);
    Place at{isA ? origin.row : origin.column, w.add(k, ahead * p[KTile])};
    if (!operand.kIsContiguous)
      std::swap(at.row, at.column);
    w.prefetch(isA ? a : b, plan.shape, plan.layout, at.row, at.column);
  }

  std::vector<Tile> step(const Index &k, std::vector<Tile> sums) {
    std::vector<Tile> tilesOfA;
    std::vector<Tile> tilesOfB;
    for (int64_t i = 0; i < tiling.roundsM; ++i)
      tilesOfA.push_back(
          w.relayout(w.load(mm.transposeA ? a.transposed() : a,
                            {round[0], p[KTile]}, layouts.loadA, rowOf(i), k),
                     layouts.dpasA));
    for (int64_t j = 0; j < tiling.roundsN; ++j)
      tilesOfB.push_back(w.relayout(w.load(mm.transposeB ? b.transposed() : b,
                                           {p[KTile], round[1]}, layouts.loadB,
                                           k, columnOf(j)),
                                    layouts.dpasB));
    if (p[PrefetchANb] > 0)
      prefetch(mm.a, k, p[PrefetchANb]);
    if (p[PrefetchBNb] > 0)
      prefetch(mm.b, k, p[PrefetchBNb]);
    for (int64_t i = 0; i < std::ssize(sums); ++i)
      sums[i] = w.dpas(tilesOfA[i / tiling.roundsN],
                       tilesOfB[i % tiling.roundsN], sums[i]);
    return sums;
  }

  KernelWriter &w;
  const Matmul &mm;
  const Point &p;
  MatmulTiling tiling;
  MatmulLayouts layouts;
  /// The part of the workgroup tile that one round covers.
  Shape round;
  Index batch;
  Place origin;
  /// As they lie in memory.
  Matrix a, b;
};

} // namespace

/// The second launch of split-K. It adds in a fixed order, so that the result
/// does not depend on timing as it would with atomics.
static KernelWriter writeReduction(const Matmul &mm, int64_t splitK) {
  Tensor partials = mm.partials(splitK);
  std::vector<Tensor> arguments = mm.tensors();
  arguments.erase(arguments.begin(), arguments.begin() + 2);
  arguments.insert(arguments.begin(), partials);
  Shape shape = {kReduceRows, kReduceColumns};
  Layout layout{{1, kReduceColumns / kLanes},
                {kReduceRows, kLanes},
                {kReduceRows, kLanes}};
  KernelWriter w(
      "matmul_reduce", arguments,
      {ceilDiv(mm.n, kReduceColumns), ceilDiv(mm.m, kReduceRows), mm.batch},
      product(layout.sgLayout));

  Index batch = w.workgroupId(2);
  Place at{w.mul(w.workgroupId(1), kReduceRows),
           w.mul(w.workgroupId(0), kReduceColumns)};
  std::vector<Tile> total = w.loop(
      0, splitK, 1, {w.splat(0, partials.type, shape, layout)},
      [&](const Index &split, const std::vector<Tile> &carried) {
        Matrix part = w.matrix(partials, w.add(w.mul(batch, splitK), split));
        return std::vector{
            w.sum(carried[0], w.load(part, shape, layout, at.row, at.column))};
      });
  writeOutput(w, mm, batch, total[0], at);
  return w;
}

static KernelWriter::Level levelFor(const Matmul &mm, const Point &p) {
  MatmulLayouts layouts(mm, p);
  Shape a = {int64_t{p[SgLayoutM]} * p[SgM], p[KTile]};
  Shape b = {p[KTile], int64_t{p[SgLayoutN]} * p[SgN]};
  return mlirAcceptsSubgroupLevel(a, layouts.loadA) &&
                 mlirAcceptsSubgroupLevel(b, layouts.loadB)
             ? KernelWriter::Level::Workgroup
             : KernelWriter::Level::Subgroup;
}

KernelSource matmulSource(const Kernel &kernel, const Point &p) {
  Matmul mm(kernel.problem);
  MatmulTiling tiling(mm, p);
  // MLIR sees one round at a time, and so cannot check the whole tile.
  if (auto reason =
          whyNotDistributable({p[WgM], p[WgN]}, MatmulLayouts(mm, p).c))
    throw CandidateError(Status::CompileError, *reason);
  std::vector<Tensor> arguments = mm.tensors();
  if (p[SplitK] > 1)
    arguments = {arguments[0], arguments[1], mm.partials(p[SplitK])};
  KernelWriter product("matmul", arguments,
                       {tiling.tilesM * tiling.tilesN, p[SplitK], mm.batch},
                       tiling.subgroups, levelFor(mm, p));
  ProductWriter(product, mm, p).write();
  if (p[SplitK] == 1)
    return KernelWriter::finish({&product}, kernel.target, p[Grf]);

  KernelWriter reduction = writeReduction(mm, p[SplitK]);
  KernelSource source =
      KernelWriter::finish({&product, &reduction}, kernel.target, p[Grf]);
  source.scratch = {arguments.back()};
  return source;
}

} // namespace xetune
