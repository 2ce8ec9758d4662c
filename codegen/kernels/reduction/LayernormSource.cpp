// Layernorm in three passes: the mean, the variance about it, and the result.
// The one-pass formula would cancel when the mean is large beside the spread.
#include "codegen/kernels/Generate.h"
#include "codegen/kernels/reduction/RowWriter.h"

namespace xetune {
namespace {

class LayernormWriter : public RowWriter {
public:
  using RowWriter::RowWriter;

  void write() {
    for (size_t row = 0; row < height(); ++row)
      pivots.push_back(times(firstOfRow(row), -0.5));
    findMeans();
    fetchCentres();
    PerRow factors = inverseDeviations();
    if (!resident)
      fetchCentres();
    pass({}, [&](const RowTile &tile, std::vector<Tile> nothing) {
      for (size_t i = 0; i < tile.chunks.size(); ++i) {
        Tile gamma = loadGamma(tile.chunks[i]);
        Tile beta = loadVector(2, tile.chunks[i]);
        for (size_t row = 0; row < height(); ++row) {
          Tile normal =
              w.apply("arith.mulf", {centred(tile, row, i), factors[row]});
          store(row, tile.chunks[i],
                w.apply("math.fma", {normal, gamma, beta}));
        }
      }
      return nothing;
    });
  }

private:
  Tile times(const Tile &value, double factor) {
    return w.apply("arith.mulf", {value, w.splatLike(factor, value)});
  }

  /// Half the distance from the row's first element. That is exact for nearby
  /// values however large they are, and cannot overflow.
  Tile shifted(const RowTile &tile, size_t row, size_t i) {
    return w.let("shifted",
                 w.apply("math.fma",
                         {tile.x[row][i], lanes::scalar(w, 0.5), pivots[row]}));
  }

  /// The distance from the mean, times half of the row's scale.
  Tile centred(const RowTile &tile, size_t row, size_t i) {
    return w.let("centred", w.apply("math.fma", {shifted(tile, row, i),
                                                 scales[row], offsets[row]}));
  }

  /// Combines `term` of each chunk into `total`.
  template <typename Term>
  void accumulate(Tile &total, const lanes::Reduction &how, const RowTile &tile,
                  const Term &term) {
    std::vector<Tile> terms;
    terms.reserve(tile.chunks.size());
    for (size_t i = 0; i < tile.chunks.size(); ++i)
      terms.push_back(masked(tile.chunks[i], term(i), 0));
    total = w.let(cat("lane_", how.name),
                  w.apply(how.op, {total, withinLane(how, terms)}));
  }

  void findMeans() {
    // The square of an f16 always fits an f32, so only other types are
    // measured.
    bool mayOverflow = rows.dtype != ElementType::F16;
    std::vector<Tile> totals((mayOverflow ? 2 : 1) * height(), perLane(0));
    totals = pass(totals, [&](const RowTile &tile, std::vector<Tile> carried) {
      for (size_t row = 0; row < height(); ++row) {
        accumulate(carried[row], lanes::kSum, tile, [&](size_t i) {
          return times(shifted(tile, row, i), 1 / double(rows.length));
        });
        if (mayOverflow)
          accumulate(carried[height() + row], lanes::kMax, tile, [&](size_t i) {
            return w.apply("math.absf", {shifted(tile, row, i)});
          });
      }
      return carried;
    });

    auto middle = totals.begin() + long(height());
    fetchMeans = acrossRow(lanes::kSum, {totals.begin(), middle});
    if (mayOverflow)
      fetchWidest = acrossRow(lanes::kMax, {middle, totals.end()});
  }

  /// The scale keeps every distance below 2^46, so that 2^30 squares fit an
  /// f32.
  void fetchCentres() {
    scales.assign(height(), perLane(1));
    PerRow widest = fetchWidest ? fetchWidest() : PerRow();
    for (size_t row = 0; row < widest.size(); ++row) {
      Condition isHuge =
          w.compare("arith.cmpf ogt", widest[row], lanes::scalar(w, 0x1p40));
      scales[row] = w.select(isHuge, lanes::scalar(w, 0x1p-84), scales[row]);
    }
    offsets = fetchMeans();
    for (size_t row = 0; row < height(); ++row)
      offsets[row] =
          times(w.apply("arith.mulf", {offsets[row], scales[row]}), -1);
  }

  PerRow inverseDeviations() {
    PerRow totals(height(), perLane(0));
    totals = pass(totals, [&](const RowTile &tile, PerRow carried) {
      for (size_t row = 0; row < height(); ++row)
        accumulate(carried[row], lanes::kSum, tile, [&](size_t i) {
          Tile distance = centred(tile, row, i);
          return w.apply("arith.mulf", {distance, distance});
        });
      return carried;
    });
    // Each lane adds its share of epsilon, at the scale of the squares.
    double share = rows.epsilon / 4 / double(lanesAcross());
    for (size_t row = 0; row < height(); ++row) {
      Tile epsilon = times(scales[row], share);
      Tile variance = times(totals[row], 1 / double(rows.length));
      totals[row] = w.apply("math.fma", {epsilon, scales[row], variance});
    }
    totals = acrossRow(lanes::kSum, totals)();
    for (Tile &total : totals)
      total = w.let("inverse_deviation", w.apply("math.rsqrt", {total}));
    return totals;
  }

  PerRow pivots, scales, offsets;
  RowTotals fetchMeans, fetchWidest;
};

} // namespace

KernelSource layernormSource(const Kernel &kernel, const Point &p) {
  LayernormWriter writer(kernel, p);
  writer.write();
  return writer.finish();
}

} // namespace xetune
