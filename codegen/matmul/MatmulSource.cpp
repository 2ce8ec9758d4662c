// A matmul as workgroup-level XeGPU.
#include "codegen/Activations.h"
#include "codegen/Generate.h"
#include "codegen/matmul/MatmulWalk.h"
#include "codegen/matmul/ScaledProduct.h"
#include "space/Error.h"

#include <algorithm>

namespace xetune {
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

namespace {

/// The first launch: the K loop, then the output or the partial sums.
class ProductWriter : MatmulWalk {
public:
  ProductWriter(KernelWriter &w, const Matmul &mm, const Point &p)
      : MatmulWalk(w, mm, p) {}

  void write() {
    start();
    // Each round of a round-robin layout has an accumulator of its own, since
    // MLIR 22 cannot deal one dimension while it replicates K.
    std::vector<Tile> sums(tiling.roundsM * tiling.roundsN,
                           w.splat(0, mm.accumulator(), round, layouts.c));
    sums = walk(sums, std::bind_front(&ProductWriter::step, this));

    for (int64_t i = 0; i < std::ssize(sums); ++i) {
      Place at{rowOf(i / tiling.roundsN), columnOf(i % tiling.roundsN)};
      if (p[SplitK] == 1)
        writeOutput(w, mm, batch, sums[i], at);
      else
        w.store(sums[i], partials(), at.row, at.column);
    }
  }

private:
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
    prefetchAhead(k);
    for (int64_t i = 0; i < std::ssize(sums); ++i)
      sums[i] = w.dpas(tilesOfA[i / tiling.roundsN],
                       tilesOfB[i % tiling.roundsN], sums[i]);
    return sums;
  }
};

} // namespace

/// The second launch of split-K. It adds in a fixed order, so that the result
/// does not depend on timing as it would with atomics.
static KernelWriter writeReduction(const Matmul &mm, int64_t splitK) {
  Tensor partials = mm.partials(splitK);
  std::vector<Tensor> arguments = mm.tensors();
  arguments.erase(arguments.begin(), arguments.begin() + mm.factors());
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

/// Writes the first launch with `writeProduct`, and the second of split-K.
static KernelSource
launches(const Kernel &kernel, const Matmul &mm, const Point &p,
         KernelWriter::Level level,
         void (*writeProduct)(KernelWriter &, const Matmul &, const Point &)) {
  MatmulTiling tiling(mm, p);
  // MLIR sees one round at a time, and so cannot check the whole tile.
  if (auto reason =
          whyNotDistributable({p[WgM], p[WgN]}, MatmulLayouts(mm, p).c))
    throw CandidateError(Status::CompileError, *reason);
  std::vector<Tensor> arguments = mm.tensors();
  if (p[SplitK] > 1) {
    arguments.resize(mm.factors());
    arguments.push_back(mm.partials(p[SplitK]));
  }
  KernelWriter product(kernel.problem.kernel, arguments,
                       {tiling.tilesM * tiling.tilesN, p[SplitK], mm.batch},
                       tiling.subgroups, level);
  writeProduct(product, mm, p);
  if (p[SplitK] == 1)
    return KernelWriter::finish({&product}, kernel.target, p[Grf]);

  KernelWriter reduction = writeReduction(mm, p[SplitK]);
  KernelSource source =
      KernelWriter::finish({&product, &reduction}, kernel.target, p[Grf]);
  source.scratch = {arguments.back()};
  return source;
}

KernelSource matmulSource(const Kernel &kernel, const Point &p) {
  Matmul mm(kernel.problem);
  return launches(kernel, mm, p, levelFor(mm, p), [](auto &...arguments) {
    ProductWriter(arguments...).write();
  });
}

KernelSource scaledMatmulSource(const Kernel &kernel, const Point &p) {
  return launches(kernel, Matmul(kernel.problem), p, KernelWriter::Level::Lane,
                  writeScaledProduct);
}

} // namespace xetune
