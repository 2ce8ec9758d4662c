// Holds the cost model against published GPU results.
//
//   bench-model B60_TIMES.csv LIGHTHOUSE_WINNERS.csv B70_CONFIGS.csv [STRIDE]
#include "measure/Statistics.h"
#include "space/Ranking.h"
#include "space/SpaceBuilder.h"
#include "tests/Support.h"

#include "tests/bench/Table.h"

#include <cstdio>
#include <ranges>

namespace xetune {
using namespace std::string_literals;

/// Intel's report on a B580, in intel/mlir-extensions.
static void publishedB580() {
  auto kernel = onTarget(gemm(4096, 4096, 4096, {{"out", "f16"s}}));
  auto show = [&](const char *name, double published, int64_t distance,
                  int64_t rowsOfA, int64_t side) {
    Point point = completed(*kernel, classicTiles({{"prefetch_a_nb", distance},
                                                   {"prefetch_b_nb", distance},
                                                   {"load_a_m", rowsOfA},
                                                   {"load_a_k", side},
                                                   {"load_b_k", side},
                                                   {"load_b_n", side}}));
    double tflops = kernel->operations() / kernel->estimate(point).timeUs / 1e6;
    std::printf("  %-26s published %5.1f  model %5.1f  %+5.1f%%\n", name,
                published, tflops, 100 * (tflops / published - 1));
  };
  std::puts("B580, 4096^3, TFLOPS");
  show("no prefetch", 65.09, 0, 32, 32);
  show("prefetch, dpas-sized loads", 83.40, 3, 8, 16);
  show("prefetch, 32x32 loads", 89.66, 3, 32, 32);
}

/// No constant was fitted to these rows, but `dpas_efficiency` follows from the
/// fastest of them.
static void timesOnB60(const std::vector<Row> &rows, size_t stride) {
  const Target &gpu = findTarget("b60");
  struct Errors {
    std::vector<double> model, roofline, bias;
  };
  std::map<int64_t, Errors> bands;
  size_t withConfig = 0;
  for (size_t i = 0; i < rows.size(); i += stride) {
    auto [m, n, k] =
        std::tuple(rows[i].at("m"), rows[i].at("n"), rows[i].at("k"));
    auto kernel = bindKernel(
        gemm(int64_t(m), int64_t(n), int64_t(k),
             {{"dtype", "bf16"s}, {"out", "bf16"s}, {"transpose_b", true}}),
        gpu);
    Point best = defaultConfig(*kernel);
    withConfig += kernel->violations(best).empty();
    double measured = rows[i].at("time_ms") * 1e3;
    if (measured <= 100)
      continue;
    double roofline =
        std::max(kernel->operations() / gpu.peakOps(2) * 1e6,
                 2 * (m * k + k * n + m * n) / (gpu.memoryGbPerS * 1e3));
    double ratio = kernel->estimate(best).timeUs / measured;
    int64_t band = 16;
    while (double(band) < m)
      band *= 8;
    for (int64_t key : {band, INT64_MAX}) {
      Errors &errors = bands[key];
      errors.model.push_back(std::abs(ratio - 1));
      errors.bias.push_back(ratio - 1);
      errors.roofline.push_back(std::abs(roofline / measured - 1));
    }
  }
  std::printf("\nB60: %zu of %zu shapes have a legal config. Median error over "
              "100 us:\n",
              withConfig, (rows.size() + stride - 1) / stride);
  for (const auto &[key, errors] : bands)
    std::printf("  M <= %-6s %5zu shapes  model %4.1f%% (signed %+5.1f%%) "
                " roofline %4.1f%%\n",
                key == INT64_MAX ? "any" : std::to_string(key).c_str(),
                errors.model.size(), 100 * median(errors.model),
                100 * median(errors.bias), 100 * median(errors.roofline));
}

/// One GEMM in many configs, whose knobs are the table's columns.
static void configsOnB70(const std::vector<Row> &rows) {
  auto kernel = onTarget(
      gemm(8192, 4096, 1536, {{"dtype", "bf16"s}, {"transpose_b", true}}),
      "b70");
  std::vector<double> times, estimates, errors;
  std::multimap<double, double> timeByEstimate;
  for (Row row : rows) {
    times.push_back(row.extract("time_us").mapped());
    estimates.push_back(
        kernel->estimate(completed(*kernel, Config(row.begin(), row.end())))
            .timeUs);
    errors.push_back(std::abs(estimates.back() / times.back() - 1));
    timeByEstimate.emplace(estimates.back(), times.back());
  }
  std::printf(
      "\nB70, %zu configs: rank correlation %.3f, median error %.1f%%\n",
      rows.size(), rankCorrelation(estimates, times), 100 * median(errors));
  for (int first : {1, 5})
    std::printf("  the model's first %d reach %.3f of the best\n", first,
                std::ranges::min(times) /
                    std::ranges::min(timeByEstimate | std::views::values |
                                     std::views::take(first)));
}

/// The tilings among which Lighthouse chooses.
static std::vector<Config> lighthouseChoices(int64_t m, int64_t n, int64_t k) {
  auto sides = [](int64_t extent) {
    std::vector<std::pair<int64_t, int64_t>> all;
    for (int64_t wg : {64, 128, 256})
      for (int64_t sg : {16, 32, 64, 128})
        if (extent % wg == 0 && sg <= wg && (sg > 16 || extent < 256))
          all.emplace_back(wg, sg);
    return all;
  };
  std::vector<Config> choices;
  for (auto [wgM, sgM] : sides(m))
    for (auto [wgN, sgN] : sides(n))
      for (int64_t step : {16, 32, 64}) {
        int64_t subgroups = wgM / sgM * (wgN / sgN);
        if (k % step == 0 && subgroups >= 16 && subgroups <= 32 &&
            sgM / 8 * (sgN / 16) <= 16)
          choices.push_back({{"wg_m", wgM},
                             {"wg_n", wgN},
                             {"sg_m", sgM},
                             {"sg_n", sgN},
                             {"k_tile", step}});
      }
  return choices;
}

static void lighthouseRanks(const std::vector<Row> &rows) {
  std::puts(
      "\nRank of each Lighthouse winner's tiles among its choices, on a B70");
  double sum = 0;
  for (const Row &row : rows) {
    auto [m, n, k] = std::array{int64_t(row.at("m")), int64_t(row.at("n")),
                                int64_t(row.at("k"))};
    auto kernel = onTarget(gemm(m, n, k), "b70");
    auto cost = [&](const Config &tiles) {
      return kernel->estimate(completed(*kernel, tiles)).timeUs;
    };
    Config winner;
    for (const char *knob : {"wg_m", "wg_n", "sg_m", "sg_n", "k_tile"})
      winner[knob] = int64_t(row.at(knob));
    std::vector<Config> choices = lighthouseChoices(m, n, k);
    // A tie counts as half a place.
    double rank = 1;
    for (const Config &other : choices)
      if (other != winner)
        rank += cost(other) == cost(winner) ? 0.5 : cost(other) < cost(winner);
    std::printf("  %-48s %4.1f of %zu\n", describe(kernel->problem).c_str(),
                rank, choices.size());
    sum += rank;
  }
  std::printf("  mean %.1f\n", sum / double(rows.size()));
}

} // namespace xetune

int main(int argc, char **argv) {
  if (argc < 4) {
    std::puts("usage: bench-model B60_TIMES.csv LIGHTHOUSE_WINNERS.csv "
              "B70_CONFIGS.csv [STRIDE]");
    return 2;
  }
  xetune::publishedB580();
  xetune::timesOnB60(xetune::readTable(argv[1]),
                     argc > 4 ? std::stoul(argv[4]) : 1);
  xetune::configsOnB70(xetune::readTable(argv[3]));
  xetune::lighthouseRanks(xetune::readTable(argv[2]));
}
