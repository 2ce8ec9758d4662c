#include "codegen/kernels/matmul/ProductWriter.h"

#include "codegen/kernels/matmul/MatmulMainLoop.h"
#include "codegen/kernels/matmul/Patches.h"
#include "codegen/kernels/matmul/SharedTiles.h"
#include "codegen/kernels/matmul/WeightDecoder.h"

namespace xetune {
namespace {

class ProductWriter : MatmulMainLoop {
public:
  ProductWriter(KernelWriter &w, const Matmul &mm, const Point &p);

  void write() {
    w.when(product.end ? origin.row < *product.end : Condition(), [&] {
      Tiles sums = multiply();
      if (p[KSlices] > 1)
        addSlices(sums);
      else
        finish(sums);
    });
  }

private:
  bool scalesPeriods() const {
    return mm.weights && Scaling(mm, p).when == Scaling::EachPeriod;
  }
  bool mayRedo() const {
    return mm.weights && mm.weights->format == Weights::Mxfp4 &&
           !scalesPeriods();
  }
  bool hasPixelRows() const { return mm.conv && mm.conv->channelsLast; }

  Tiles multiply();
  Tiles step(const Index &k, Tiles sums);
  Tiles stepByPeriods(const Index &k, Tiles sums);
  Tile dpasOf(const Tile &left, const Tile &right, const Tile &sums);
  Tile operandA(const Place &at, int64_t depth);
  Tile gatherRuns(const Place &at, int64_t run);
  Tile storedB(const Index &k, const Index &column, int64_t width);
  Tile operandB(size_t j, const Index &k);
  struct Sharing;
  Tiles shareWeights(Sharing &shared, const Index &k);
  void addSlices(const Tiles &sums);
  void finish(const Tiles &sums);
  void redoExactly(const Condition &isNeeded);
  void storeAll(const Tiles &sums);

  /// Each accumulator has this shape, and starts at one of `rows` and one of
  /// `columns`. There is one for each round of a round-robin layout, since MLIR
  /// 22 cannot deal one dimension while it replicates K.
  Shape tile = round;
  Position rows, columns;
  NamedLayout loadA{layouts.loadA, "load_a"}, loadB{layouts.loadB, "load_b"};
  KernelWriter::DpasLayouts dpas{.a = {layouts.dpasA, "dpas_a"},
                                 .b = {layouts.dpasB, "dpas_b"},
                                 .c = {layouts.c, "c"}};
  std::optional<Patches> patches;
  /// One for each of `columns`.
  std::vector<WeightDecoder> decoders;
  /// With `shared_decode`, this one decodes for the whole workgroup, and those
  /// only scale the sums.
  struct Sharing {
    WeightDecoder decoder;
    SharedTiles weights;
  };
  std::optional<Sharing> sharing;
};

} // namespace

ProductWriter::ProductWriter(KernelWriter &w, const Matmul &mm, const Point &p)
    : MatmulMainLoop(w, mm, p) {
  checkNotReplicated({p[WgM], p[WgN]}, layouts.c);
  Place corner = origin;
  int64_t height = round[0];
  // These are at subgroup level, since subgroups have their own slice of K,
  // their own row of pixels, or their own reason to compute a tile again.
  if (p[KSlices] > 1 || hasPixelRows() || mayRedo()) {
    Position own = w.subgroupOffsets({p[WgM], p[WgN]}, layouts.c);
    corner = {.row = let("sg_row", origin.row + own[0]),
              .column = let("sg_column", origin.column + own[1])};
    height = p[SgM];
    tile = {hasPixelRows() ? loadA.instData[0] : height, p[SgN]};
    for (Layout *layout : {&loadA, &loadB, &dpas.a, &dpas.b, &dpas.c})
      *layout = withinSubgroup(*layout);
  }
  for (int64_t i = 0; i < tiling.roundsM; ++i)
    for (int64_t row = 0; row < height; row += tile[0])
      rows.push_back(corner.row + (i * round[0] + row));
  for (int64_t j = 0; j < tiling.roundsN; ++j)
    columns.push_back(corner.column + j * round[1]);
  if (mm.conv)
    patches.emplace(w, mm.factors().front(), *mm.conv, product.batch);
}

Tiles ProductWriter::multiply() {
  prefetchPrologue();
  size_t count = rows.size() * columns.size();
  if (mm.weights) {
    Loop steps{
        .from = first, .to = first + tiling.steps * p[KTile], .step = p[KTile]};
    for (const Index &column : columns)
      decoders.emplace_back(w, mm, p, product.group, column, tile[1], dpas.b,
                            steps);
    if (p[SharedDecode] == 1)
      sharing.emplace(WeightDecoder(w, mm, p, product.group, origin.column,
                                    p[WgN], loadB, steps),
                      SharedTiles(w, ElementType::I32, exchangeBytes(p) / 4,
                                  p[WgN], mm.dpas.depth / 2));
  }
  auto withState = [&](Tiles sums) {
    for (const WeightDecoder &decoder : decoders)
      llvm::append_range(sums, decoder.state);
    return sums;
  };
  auto withoutState = [&](Tiles all) {
    for (size_t next = count; WeightDecoder &decoder : decoders)
      for (Tile &value : decoder.state)
        value = all[next++];
    all.resize(count);
    return all;
  };
  ElementType type = scalesPeriods() ? mm.accumulator() : mm.productType();
  Tiles zeros(count, let("zero", splat(w.b, 0, type, tile)));
  Tiles sums = withoutState(
      loopOverK(withState(zeros), [&](const Index &k, const Tiles &carried) {
        return withState(step(k, withoutState(carried)));
      }));
  for (size_t i = 0; mm.weights && i < count; ++i)
    sums[i] = decoders[i % columns.size()].scaledSums(sums[i]);
  return sums;
}

Tiles ProductWriter::step(const Index &k, Tiles sums) {
  // A plain product has the registers to load all of a step's tiles at once.
  // The others prefetch first, so that each load can wait until it is needed.
  bool isPlain = mm.isPlain() && p[KSlices] == 1;
  if (!isPlain)
    prefetchAhead(k);
  if (scalesPeriods())
    return stepByPeriods(k, sums);
  int64_t depth = hasPixelRows() || (!isPlain && sums.size() > 1)
                      ? loadA.instData[1]
                      : p[KTile];
  Tiles right = sharing ? shareWeights(*sharing, k) : Tiles();
  for (int64_t done = 0; done < p[KTile]; done += depth) {
    Tiles left;
    for (const Index &row : rows)
      left.push_back(operandA({.row = row, .column = k + done}, depth));
    while (right.size() < columns.size())
      right.push_back(operandB(right.size(), k));
    if (isPlain)
      prefetchAhead(k);
    for (size_t i = 0; i < sums.size(); ++i)
      sums[i] =
          let("acc", dpasOf(left[i / columns.size()],
                            sliceOf(right[i % columns.size()], 0, done, depth),
                            sums[i]));
  }
  return sums;
}

/// Multiplies by the codes alone, and adds each period's sums times its scales.
Tiles ProductWriter::stepByPeriods(const Index &k, Tiles sums) {
  Scaling scaling(mm, p);
  int64_t run = scaling.run;
  int64_t depth = run ? mm.dpas.depth : scaling.period;
  Tiles loaded(rows.size());
  auto leftOf = [&](size_t i, int64_t done) {
    if (done % (run ? run * depth : p[KTile]) == 0) {
      Place at{.row = rows[i], .column = k + done};
      loaded[i] = run ? gatherRuns(at, run) : operandA(at, p[KTile]);
    }
    return run ? reshape(sliceOf(loaded[i], 2, done / depth % run, 1),
                         {tile[0], depth})
               : sliceOf(loaded[i], 1, done, depth);
  };
  Tiles codes;
  for (const Index &column : columns)
    codes.push_back(storedB(k, column, tile[1]));
  Tile ones = scaling.needsRowSums ? decoders[0].ones(depth) : Tile();
  for (int64_t start = 0; start < p[KTile]; start += scaling.period)
    for (size_t i = 0; i < rows.size(); ++i) {
      Tiles products(columns.size());
      Tile rowSums;
      for (int64_t done = start; done < start + scaling.period; done += depth) {
        Tile left = leftOf(i, done);
        for (auto [each, decoder, own] : llvm::zip(products, decoders, codes))
          each = let("products",
                     dpasOf(left, decoder.unscaled(own, done, depth), each));
        if (scaling.needsRowSums)
          rowSums = let("row_sums", dpasOf(left, ones, rowSums));
      }
      for (size_t j = 0; j < columns.size(); ++j) {
        Tile &total = sums[i * columns.size() + j];
        total = let("acc", decoders[j].addScaled(total, products[j], rowSums, k,
                                                 start, dpas.c));
      }
    }
  return sums;
}

Tile ProductWriter::dpasOf(const Tile &left, const Tile &right,
                           const Tile &sums) {
  KernelWriter::DpasLayouts deep = dpas;
  if (!deep.c.sgData.empty())
    deep.a.sgData[1] = deep.b.sgData[0] = left.shape()[1];
  return w.dpas(left, right, sums, deep);
}

/// The A of `run` dpas, as rows x lanes x `run`. Two neighbouring lanes have
/// places that are four apart, as the codes in the halves of a word are.
Tile ProductWriter::gatherRuns(const Place &at, int64_t run) {
  Shape shape = {tile[0], kLanes * run};
  NamedLayout spread{dpas.a, "runs_of_a"};
  spread.instData[1] = shape[1];
  spread.laneLayout = {1, kLanes};
  spread.laneData = {1, run};
  if (!spread.sgData.empty())
    spread.sgData[1] = shape[1];
  Index place = narrow(w.coordinates(shape, 1));
  if (run < 4) {
    Position digits = delinearize(place, {0, 4 / run, 2, run});
    place = digits[0] * 8 + digits[2] * 4 + digits[1] * run + digits[3];
  }
  Index column = at.column + widen(place);
  Condition inside = tiling.overhangs ? narrow(column) < mm.k : Condition();
  // No result is stored for a row past the end.
  Index row = minimum(narrow(at.row) + narrow(w.coordinates(shape, 0)),
                      narrow(a.shape[0]) - 1);
  int64_t together = a.strides[1].is(1) && !a.strides[0].variable
                         ? std::gcd(run, std::gcd(mm.k, a.strides[0].constant))
                         : 1;
  Tile values = gather(
      w, a.address, a.type,
      widen(row) * a.strides[0] + zeroUnless(inside, column) * a.strides[1],
      {.shape = shape, .layout = spread, .contiguity = together});
  return reshape(select(inside, let("A_runs", values), 0),
                 {tile[0], kLanes, run});
}

Tile ProductWriter::operandA(const Place &at, int64_t depth) {
  NamedLayout loaded = loadA;
  NamedLayout operand = dpas.a;
  if (!loaded.sgData.empty())
    loaded.sgData[1] = operand.sgData[1] = depth;
  Shape shape = {tile[0], depth};
  Tile left;
  if (!mm.a.isImplicit)
    left = (mm.transposeA ? loadTransposed : loadTile)(w, a, at, shape, loaded);
  else if (mm.a.path == MatmulOperand::Block)
    left = patches->loadRows(at, loaded);
  else
    left = patches->gatherTile(at, {.shape = shape, .layout = loaded});
  return let("A_operand", w.relayout(left, loaded, operand));
}

Tile ProductWriter::storedB(const Index &k, const Index &column,
                            int64_t width) {
  Place at{.row = storedDepth(mm.b, k), .column = column};
  Shape shape = {p[KTile] / mm.b.packing, width};
  auto load = mm.transposeB ? loadTransposed : loadTile;
  if (mm.weights) {
    NamedLayout codes = packedColumns(loadB, b.type);
    codes.instData[0] /= mm.b.packing;
    if (!codes.sgData.empty())
      codes.sgData[0] /= mm.b.packing;
    return load(w, b, at, shape, codes);
  }
  return mm.b.isImplicit
             ? patches->gatherTile(at, {.shape = shape, .layout = loadB})
             : load(w, b, at, shape, loadB);
}

Tile ProductWriter::operandB(size_t j, const Index &k) {
  Tile stored = storedB(k, columns[j], tile[1]);
  return mm.weights ? decoders[j].decode(stored, k)
                    : let("B_operand", w.relayout(stored, loadB, dpas.b));
}

/// Each subgroup decodes a part of the step's B, and then loads its own columns
/// of the whole. Steps take turns between two halves of SLM. So a subgroup that
/// is a step ahead disturbs no other, and one barrier is enough.
Tiles ProductWriter::shareWeights(Sharing &shared, const Index &k) {
  auto inWords = [](Layout layout) {
    layout.sgData[0] /= 2;
    return layout;
  };
  int64_t words = p[KTile] / 2;
  Index half = let("slm_half", narrow(k) / p[KTile] % 2 * (words * p[WgN]));
  Tile weights = shared.decoder.decode(storedB(k, origin.column, p[WgN]), k);
  shared.weights.store(bitcast(transpose(weights), ElementType::I32), half,
                       inWords(loadB));
  mlir::gpu::BarrierOp::create(w.b);
  Tiles operands;
  for (int64_t column = 0; column < p[WgN]; column += tile[1]) {
    Tile own =
        shared.weights.load(half, column, {tile[1], words}, inWords(dpas.b));
    operands.push_back(let("B_shared", transpose(bitcast(own, mm.dtype))));
  }
  return operands;
}

/// The other slices leave their sums in SLM, and the first adds them in order.
void ProductWriter::addSlices(const Tiles &sums) {
  int64_t size = int64_t{p[WgM]} * p[WgN];
  SharedTiles shared(w, mm.accumulator(), size * (p[KSlices] - 1), tile[1],
                     p[DpasM]);
  Index own = let("slm_offset", narrow(w.subgroupId()) % tiling.sliceSubgroups *
                                    (size / tiling.sliceSubgroups));
  auto startOf = [&](const Index &other, size_t i) {
    return (narrow(other) - 1) * size + own +
           int64_t(i) * xetune::product(tile);
  };
  w.when(0 < slice, [&] {
    for (size_t i = 0; i < sums.size(); ++i)
      shared.store(transpose(sums[i]), startOf(slice, i), dpas.c);
  });
  mlir::gpu::BarrierOp::create(w.b);
  auto add = [&](const Index &other, Tiles totals) {
    for (size_t i = 0; i < totals.size(); ++i)
      totals[i] =
          let("acc",
              totals[i] + transpose(shared.load(startOf(other, i), 0,
                                                {tile[1], tile[0]}, dpas.c)));
    return totals;
  };
  w.when(slice < 1, [&] {
    finish(w.loop({.name = "slice", .from = 1, .to = p[KSlices]}, sums, add));
  });
}

/// MXFP4's scales may span more than an operand can hold. The decoder then
/// makes a first sum NaN, which also carries the news from the other slices of
/// K.
void ProductWriter::finish(const Tiles &sums) {
  if (!mayRedo())
    return storeAll(sums);
  std::optional<Tile> probe;
  for (size_t j = 0; j < columns.size(); ++j)
    probe = reduce(kSum, sliceOf(sums[j], 0, 0, 1), {0, 1}, probe);
  w.when(compare(FloatTest::ORD, *probe, *probe), [&] { storeAll(sums); });
  redoExactly(compare(FloatTest::UNO, *probe, *probe));
}

/// Multiplies by the codes alone, and scales the products in f32. That is rare,
/// so it is a short loop over one or two dpas at a time.
void ProductWriter::redoExactly(const Condition &isNeeded) {
  Shape piece = {std::gcd(p[SgM] / p[DpasM], 2) * int64_t{p[DpasM]},
                 mm.dpas.columns};
  Shape counts = {tiling.roundsM, p[SgM] / piece[0], tiling.roundsN,
                  p[SgN] / piece[1]};
  Tile zero = splat(w.b, 0, ElementType::F32, piece);
  auto redo = [&](const Index &number, Tiles nothing) {
    Position at = delinearize(narrow(number), {counts.begin(), counts.end()});
    Place corner{.row = rows[0] + widen(at[0] * round[0] + at[1] * piece[0]),
                 .column =
                     columns[0] + widen(at[2] * round[1] + at[3] * piece[1])};
    auto exactStep = [&](const Index &k, const Tiles &sums) {
      Tile left = loadTile(w, a, {.row = corner.row, .column = k},
                           {piece[0], mm.dpas.depth}, dpas.a);
      auto [right, scales] = decoders[0].unscaledOperand(b, k, corner.column);
      return Tiles{
          let("acc", fma(w.dpas(left, right, zero, dpas), scales, sums[0]))};
    };
    store(w.loop({.name = "k",
                  .from = first,
                  .to = first + tiling.steps * p[KTile] * p[KSlices],
                  .step = mm.dpas.depth},
                 {zero}, exactStep)[0],
          dpas.c, corner);
    return nothing;
  };
  w.loop({.name = "piece", .to = zeroUnless(isNeeded, xetune::product(counts))},
         {}, redo);
}

void ProductWriter::storeAll(const Tiles &sums) {
  // Each row of pixels is a matrix of its own.
  int64_t height = hasPixelRows() ? p[DpasM] : tile[0];
  for (size_t i = 0; i < sums.size(); ++i)
    for (int64_t row = 0; row < tile[0]; row += height)
      store(sliceOf(sums[i], 0, row, height), dpas.c,
            {.row = rows[i / columns.size()] + row,
             .column = columns[i % columns.size()]});
}

void writeProduct(KernelWriter &w, const Matmul &mm, const Point &p) {
  ProductWriter(w, mm, p).write();
}

} // namespace xetune
