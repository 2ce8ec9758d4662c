#include "codegen/kernels/Generate.h"
#include "codegen/kernels/reduction/RowWriter.h"

#include <numbers>

namespace xetune {

static Tile expBelow(KernelWriter &w, const Tile &x, const Tile &max) {
  return w.let("exp", lanes::shiftedExp2(w, x, max, std::numbers::log2e));
}

/// A chunk past the end repeats elements of the row, which leaves the maximum
/// as it is.
static Tile laneMax(RowWriter &r, const RowTile &tile, size_t row,
                    const Tile &soFar) {
  return lanes::combine(r.w, lanes::kMax,
                        {r.withinLane(lanes::kMax, tile.x[row]), soFar});
}

static std::vector<Tile> exponentials(RowWriter &r, const RowTile &tile,
                                      size_t row, const Tile &max) {
  std::vector<Tile> all;
  all.reserve(tile.chunks.size());
  for (size_t i = 0; i < tile.chunks.size(); ++i)
    all.push_back(
        r.masked(tile.chunks[i], expBelow(r.w, tile.x[row][i], max), 0));
  return all;
}

static void normalize(RowWriter &r, const RowTile &tile, size_t row,
                      const std::vector<Tile> &values, const Tile &sum) {
  Tile factor = r.w.let("inverse_sum",
                        r.w.apply("arith.divf", {lanes::scalar(r.w, 1), sum}));
  for (size_t i = 0; i < values.size(); ++i)
    r.store(row, tile.chunks[i], r.w.apply("arith.mulf", {values[i], factor}));
}

/// Reads each element, and takes its exponential, once.
static void writeResident(RowWriter &r, const RowTile &tile) {
  PerRow maxima(r.height(), r.perLane(lanes::kMax.neutral));
  for (size_t row = 0; row < r.height(); ++row)
    maxima[row] = laneMax(r, tile, row, maxima[row]);
  maxima = r.acrossRow(lanes::kMax, maxima)();

  std::vector<std::vector<Tile>> values;
  PerRow sums;
  for (size_t row = 0; row < r.height(); ++row) {
    values.push_back(exponentials(r, tile, row, maxima[row]));
    sums.push_back(r.withinLane(lanes::kSum, values.back()));
  }
  sums = r.acrossRow(lanes::kSum, sums)();
  for (size_t row = 0; row < r.height(); ++row)
    normalize(r, tile, row, values[row], sums[row]);
}

/// Reads the row twice. On the way each lane keeps its own maximum, and a sum
/// relative to it, so that the lanes meet only between the passes.
static void writeStreaming(RowWriter &r) {
  KernelWriter &w = r.w;
  size_t height = r.height();
  std::vector<Tile> state(height, r.perLane(lanes::kMax.neutral));
  state.resize(2 * height, r.perLane(0));
  state = r.pass(state, [&](const RowTile &tile, std::vector<Tile> carried) {
    for (size_t row = 0; row < height; ++row) {
      Tile max = w.let("lane_max", laneMax(r, tile, row, carried[row]));
      Tile added = r.withinLane(lanes::kSum, exponentials(r, tile, row, max));
      Tile &sum = carried[height + row];
      sum = w.let(
          "lane_sum",
          w.apply("math.fma", {sum, expBelow(w, carried[row], max), added}));
      carried[row] = max;
    }
    return carried;
  });

  RowTotals fetchMaxima =
      r.acrossRow(lanes::kMax, {state.begin(), state.begin() + long(height)});
  PerRow maxima = fetchMaxima();
  PerRow sums;
  for (size_t row = 0; row < height; ++row)
    sums.push_back(
        w.apply("arith.mulf",
                {state[height + row], expBelow(w, state[row], maxima[row])}));
  sums = r.acrossRow(lanes::kSum, sums)();
  maxima = fetchMaxima();
  r.pass({}, [&](const RowTile &tile, std::vector<Tile> nothing) {
    for (size_t row = 0; row < height; ++row)
      normalize(r, tile, row, exponentials(r, tile, row, maxima[row]),
                sums[row]);
    return nothing;
  });
}

KernelSource softmaxSource(const Kernel &kernel, const Point &p) {
  RowWriter r(kernel, p);
  if (r.resident)
    writeResident(r, *r.resident);
  else
    writeStreaming(r);
  return r.finish();
}

} // namespace xetune
