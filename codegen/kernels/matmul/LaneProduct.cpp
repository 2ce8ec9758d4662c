// The products that MLIR 22 cannot bring down from workgroup level: those whose
// B is decoded, whose operand is a convolution's patches, whose rows are found
// at run time, or whose subgroups add up their slices of K.
#include "codegen/kernels/matmul/LaneProduct.h"

#include "codegen/kernels/Lanes.h"
#include "codegen/kernels/matmul/MatmulMainLoop.h"
#include "codegen/kernels/matmul/Patches.h"
#include "codegen/kernels/matmul/WeightDecoder.h"
#include "space/Error.h"

#include <cmath>

namespace xetune {
namespace {

using Tiles = KernelWriter::Tiles;

class LaneProductWriter : MatmulMainLoop {
public:
  LaneProductWriter(KernelWriter &w, const Matmul &mm, const Point &p)
      : MatmulMainLoop(w, mm, p) {
    Position own = w.subgroupOffsets({p[WgM], p[WgN]}, layouts.c);
    Index top = w.let("sg_row", origin.row + own[0]);
    Index left = w.let("sg_column", origin.column + own[1]);
    for (int64_t i = 0; i < tiling.roundsM; ++i)
      for (int64_t row = 0; row < p[SgM]; row += p[DpasM])
        rows.push_back(top + (i * round[0] + row));
    for (int64_t j = 0; j < tiling.roundsN; ++j)
      for (int64_t column = 0; column < p[SgN]; column += mm.dpas.columns)
        columns.push_back(left + (j * round[1] + column));
    if (mm.conv)
      patches.emplace(w, mm.factors().front(), *mm.conv, product.batch);
  }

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
  Tiles multiply() {
    prefetchPrologue();
    Tiles zeros(rows.size() * columns.size(),
                w.splat(0, ElementType::F32, {p[DpasM]}));
    if (!mm.weights)
      return loopOverK(zeros, std::bind_front(&LaneProductWriter::step, this));

    decoder.emplace(w, mm, *mm.weights, product.group, columns,
                    Loop{.from = first,
                         .to = first + tiling.steps * p[KTile],
                         .step = p[KTile]});
    auto withState = [&](Tiles sums) {
      sums.insert(sums.end(), decoder->state.begin(), decoder->state.end());
      return sums;
    };
    auto withoutState = [&](Tiles all) {
      decoder->state.assign(all.begin() + std::ssize(zeros), all.end());
      all.resize(zeros.size());
      return all;
    };
    Tiles sums = withoutState(
        loopOverK(withState(zeros), [&](const Index &k, const Tiles &carried) {
          return withState(step(k, withoutState(carried)));
        }));
    for (size_t i = 0; i < sums.size(); ++i)
      sums[i] = decoder->scaledSums(sums[i], i % columns.size());
    if (isMxfp4())
      sums[0] =
          w.select(decoder->lostWeights(), w.splatLike(NAN, sums[0]), sums[0]);
    return sums;
  }

  bool isMxfp4() const {
    return mm.weights && mm.weights->format == Weights::Mxfp4;
  }

  /// MXFP4's scales may span more than an operand can hold. A lane that meets
  /// this makes its first sum NaN, which also carries the news from the other
  /// slices of K. The subgroup then computes its tile again. That is rare, so
  /// it is a short loop over two fragments at a time.
  void finish(const Tiles &sums) {
    if (!isMxfp4())
      return storeAll(sums);
    Tile probe =
        lanes::acrossLanes(w, lanes::kSum, lanes::element(w, sums[0], 0));
    w.when(w.compare("arith.cmpf ord", probe, probe), [&] { storeAll(sums); });

    int64_t height = std::gcd(p[SgM] / p[DpasM], 2);
    Position counts = {tiling.roundsM, p[SgM] / p[DpasM] / height,
                       tiling.roundsN, p[SgN] / mm.dpas.columns};
    auto redo = [&](const Index &piece, Tiles nothing) {
      Position at = delinearize(narrow(piece), counts);
      Place corner{.row = rows[0] +
                          widen(at[0] * round[0] + at[1] * (height * p[DpasM])),
                   .column = columns[0] +
                             widen(at[2] * round[1] + at[3] * mm.dpas.columns)};
      for (const Tile &exact : w.loop(
               {.name = "k",
                .from = first,
                .to = first + tiling.steps * p[KTile] * p[KSlices],
                .step = mm.dpas.depth},
               Tiles(height, w.splatLike(0, sums[0])),
               std::bind_front(&LaneProductWriter::exactStep, this, corner))) {
        store(exact, corner);
        corner.row = corner.row + p[DpasM];
      }
      return nothing;
    };
    w.loop({.name = "piece",
            .to = zeroUnless(w.compare("arith.cmpf uno", probe, probe),
                             std::ssize(sums) / height)},
           {}, redo);
  }

  /// Multiplies by the codes alone, and scales the products in f32.
  Tiles exactStep(const Place &corner, const Index &k, Tiles sums) {
    Fragments left =
        loadFragments(w, a, {.row = corner.row, .column = k},
                      {.tile = {std::ssize(sums) * p[DpasM], mm.dpas.depth},
                       .message = {p[DpasM], mm.dpas.depth},
                       .fragmentRows = p[DpasM]});
    auto [operand, scale] = decoder->unscaledOperand(b, k, corner.column);
    for (size_t i = 0; i < sums.size(); ++i) {
      Tile part = w.dpas(left[i][0], operand, w.splatLike(0, sums[i]));
      sums[i] = w.let("acc", w.apply("math.fma", {part, scale, sums[i]}));
    }
    return sums;
  }

  /// A comes one message at a time, so that a tall tile needs few registers for
  /// it. Its rows then share the cost of decoding B.
  Tiles step(const Index &k, Tiles sums) {
    prefetchAhead(k);
    const Shape &message = layouts.loadA.instData;
    for (int64_t done = 0; done < p[KTile]; done += message[1]) {
      Fragments right;
      for (int64_t deeper = 0; deeper < message[1]; deeper += mm.dpas.depth)
        right.push_back(operandsOfB(k, done + deeper));
      for (size_t top = 0; top < rows.size(); top += message[0] / p[DpasM]) {
        Fragments left = loadA({.row = rows[top], .column = k + done});
        for (size_t depth = 0; depth < right.size(); ++depth)
          for (size_t j = 0; j < columns.size(); ++j)
            for (size_t i = 0; i < left.size(); ++i) {
              Tile &sum = sums[(top + i) * columns.size() + j];
              sum = w.let("acc", w.dpas(left[i][depth], right[depth][j], sum));
            }
      }
    }
    return sums;
  }

  Fragments loadA(const Place &at) {
    const Shape &message = layouts.loadA.instData;
    FragmentLoad how{
        .tile = message, .message = message, .fragmentRows = p[DpasM]};
    if (!patches || !mm.a.isImplicit)
      return loadFragments(w, a, at, how);
    if (mm.a.path == MatmulOperand::Block)
      return patches->loadRows(at, how);
    return {{patches->gatherRows(at, p[DpasM])}};
  }

  /// For each 16 columns, the operand that starts `done` values past `k`.
  Tiles operandsOfB(const Index &k, int64_t done) {
    Tiles operands;
    if (patches && mm.b.isImplicit) {
      for (const Index &column : columns)
        operands.push_back(patches->gatherColumns(
            {.row = k + done, .column = column}, mm.dpas.depth));
      return operands;
    }
    int64_t inMessage = done % layouts.loadB.instData[0];
    if (inMessage == 0)
      loadB(k / mm.b.packing + done / mm.b.packing);
    operands = loadedOfB[inMessage / mm.b.leastDepth()];
    return decoder ? decoder->decode(operands, k, done) : operands;
  }

  /// Gives each lane 32 bytes of its column in each fragment.
  void loadB(const Index &row) {
    Shape message = layouts.loadB.instData;
    message[0] /= mm.b.packing;
    loadedOfB = Fragments(message[0] / mm.b.narrowest());
    for (size_t j = 0; j < columns.size(); j += message[1] / mm.dpas.columns) {
      Fragments part = loadFragments(w, b, {.row = row, .column = columns[j]},
                                     {.tile = message,
                                      .message = message,
                                      .fragmentRows = mm.b.narrowest(),
                                      .packed = mm.b.bits() < 32,
                                      .transposed = mm.transposeB});
      for (size_t depth = 0; depth < part.size(); ++depth)
        std::ranges::move(part[depth], std::back_inserter(loadedOfB[depth]));
    }
  }

  /// The other slices leave their sums in SLM, and the first adds them in
  /// order.
  void addSlices(const Tiles &sums) {
    int64_t size = int64_t{p[WgM]} * p[WgN];
    std::string type = cat("memref<", size * (p[KSlices] - 1), "xf32, 3>");
    std::string shared = w.define("memref.alloca() : " + type, "slm");
    Index own =
        w.let("slm_lane",
              w.subgroupId() % tiling.sliceSubgroups * kLanes + w.laneId());
    auto slot = [&](const Index &other, size_t sum, int64_t row) {
      int64_t element =
          (int64_t(sum) * p[DpasM] + row) * tiling.sliceSubgroups * kLanes;
      return cat(shared, "[", w.valueOf((other - 1) * size + own + element),
                 "] : ", type);
    };
    w.when(0 < slice, [&] {
      for (size_t i = 0; i < sums.size(); ++i)
        for (int64_t row = 0; row < p[DpasM]; ++row) {
          Tile value = lanes::element(w, sums[i], row);
          w.line(cat("memref.store ", value.name, ", ", slot(slice, i, row)));
        }
    });
    w.line("gpu.barrier");
    auto add = [&](const Index &other, Tiles totals) {
      for (size_t i = 0; i < totals.size(); ++i) {
        Tiles part;
        for (int64_t row = 0; row < p[DpasM]; ++row)
          part.push_back(
              {.name = w.define("memref.load " + slot(other, i, row)),
               .type = ElementType::F32});
        totals[i] = w.let("acc", w.sum(totals[i], lanes::vectorOf(w, part)));
      }
      return totals;
    };
    w.when(slice < 1, [&] {
      finish(w.loop({.name = "slice", .from = 1, .to = p[KSlices]}, sums, add));
    });
  }

  void storeAll(const Tiles &sums) {
    for (size_t i = 0; i < sums.size(); ++i)
      store(sums[i], {.row = rows[i / columns.size()],
                      .column = columns[i % columns.size()]});
  }

  /// Where each of the subgroup's fragments of C starts.
  Position rows, columns;
  std::optional<Patches> patches;
  std::optional<WeightDecoder> decoder;
  Fragments loadedOfB;
};

} // namespace

void writeLaneProduct(KernelWriter &w, const Matmul &mm, const Point &p) {
  MatmulLayouts layouts(mm, p);
  auto holdsWhole = [](const Layout &layout, const Shape &least) {
    return std::ranges::all_of(Shape{0, 1}, [&](int64_t dim) {
      return layout.sgData[dim] % layout.instData[dim] == 0 &&
             layout.instData[dim] % least[dim] == 0;
    });
  };
  if (!mm.suitsLanes() ||
      !holdsWhole(layouts.loadA, {p[DpasM], mm.dpas.depth}) ||
      !holdsWhole(layouts.loadB, {mm.b.leastDepth(), mm.dpas.columns}))
    throw CandidateError(Status::CompileError,
                         "the tiles do not divide into instructions");
  checkNotReplicated({p[WgM], p[WgN]}, layouts.c);
  LaneProductWriter(w, mm, p).write();
}

} // namespace xetune
