// What `auto` itself costs on full matmul spaces. No device is involved: the
// times that it is told are the cost model's, distorted so that it must learn.
#include "space/Family.h"
#include "space/SpaceBuilder.h"
#include "tuner/search/Strategy.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>

using namespace xetune;

constexpr size_t kProposals = 300;

static double cpuMilliseconds() {
  return 1e3 * double(std::clock()) / CLOCKS_PER_SEC;
}

/// Each value of each knob changes the time by up to a tenth.
static double distorted(double time, const Point &point) {
  for (size_t knob = 0; knob < point.size(); ++knob)
    time *= 1 + std::sin(double(knob + 1) * point[knob]) / 10;
  return time;
}

static std::vector<Ranked> randomTrials(const Space &space,
                                        const CostFunction &prior, size_t count,
                                        uint64_t seed) {
  std::vector<Ranked> trials;
  for (Shuffle shuffle(space.size(), seed); trials.size() < count;) {
    Point point = space.at(shuffle.next().value_or(0));
    trials.push_back({distorted(prior(point), point), point});
  }
  std::ranges::sort(trials, {}, &Ranked::cost);
  return trials;
}

static void printRow(const Shape &mnk, size_t related, size_t stored) {
  Problem problem{
      "matmul",
      {{"m", mnk[0]}, {"n", mnk[1]}, {"k", mnk[2]}, {"dtype", "f16"}}};
  auto kernel = bindKernel(canonical(problem), findTarget("b580"));
  Space space = buildSpace(*kernel).space;
  CostFunction prior = modelCost(*kernel);
  SearchSetup setup{space, prior, {}, 0};
  for (size_t i = 1; i <= related; ++i)
    setup.related.push_back({double(i), randomTrials(space, prior, 1000, i)});
  std::vector<Ranked> earlier = randomTrials(space, prior, stored, 0);

  double start = cpuMilliseconds();
  auto strategy = makeStrategy("auto", setup);
  for (const Ranked &trial : earlier)
    strategy->report(trial.point, trial.cost);
  double setupMs = cpuMilliseconds() - start;
  double total = 0;
  double most = 0;
  for (size_t i = 0; i < kProposals; ++i) {
    start = cpuMilliseconds();
    Point point = strategy->propose().value_or(Point{});
    strategy->report(point, distorted(prior(point), point));
    double spent = cpuMilliseconds() - start;
    total += spent;
    most = std::max(most, spent);
  }
  fmt::print(
      "| {}×{}×{} | {:.1e} | {} | {} | {} | {:.0f} | {:.1f} | {:.1f} |\n",
      mnk[0], mnk[1], mnk[2], double(space.size()), space.blocks().size(),
      related, stored, setupMs, total / kProposals, most);
}

int main() try {
  fmt::print("| Matmul | Configs | Blocks | Related searches | Stored trials | "
             "Setup, ms | Proposal, mean ms | Slowest, ms |\n"
             "|---|---|---|---|---|---|---|---|\n");
  printRow({4096, 4096, 4096}, 0, 0);
  printRow({512, 512, 8192}, 0, 0);
  printRow({4096, 4096, 4096}, 3, 0);
  printRow({4096, 4096, 4096}, 3, 5000);
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
