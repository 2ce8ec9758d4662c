// How `nearest` answers compare with the default config, on the cost model.
// Each seeded pair is a few winners of one kind, drawn from a database that was
// tuned on `model`, and a shape that is not among them.
#include "codegen/compiler/Toolchain.h"
#include "codegen/system/Files.h"
#include "db/lookup/Lookup.h"
#include "db/storage/Similarity.h"
#include "measure/model/Counter.h"
#include "space/Explain.h"
#include "space/Family.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

using namespace xetune;

constexpr int kPairs = 300;
constexpr size_t kMostTuned = 6;

/// Each size is kept, or moved by up to five doublings, to a multiple of 8 or
/// to a ragged value.
static Problem untunedShape(Problem problem, std::mt19937_64 &random) {
  auto move = [&](int64_t &size) {
    double doublings = std::normal_distribution(0.0, 2.0)(random);
    auto moved =
        int64_t(double(size) * std::exp2(std::clamp(doublings, -5., 5.)));
    int64_t step = random() % 4 ? 8 : 1;
    if (random() % 3)
      size = std::clamp<int64_t>(moved / step * step, 1, 32768);
  };
  for (auto &[key, value] : problem.keys)
    if (auto *shape = std::get_if<Shape>(&value))
      std::ranges::for_each(*shape, move);
    else if (std::holds_alternative<int64_t>(value) && key != "head_dim")
      move(std::get<int64_t>(value));
  return canonical(problem);
}

static void print(const char *what, const std::vector<double> &ratios) {
  fmt::print("{:32} mean {:.5f}, worst {:.3f}\n", what,
             std::reduce(ratios.begin(), ratios.end()) / double(ratios.size()),
             std::ranges::max(ratios));
}

int main(int argc, char **argv) try {
  std::unique_ptr<Database> pool =
      argc == 2 ? Database::openToRead(argv[1]) : nullptr;
  if (!pool)
    throw InputError("usage: bench-nearest DATABASE, as tuned by nearest.yaml");
  std::vector<Trial> winners;
  for (const Series &series : pool->allSeries())
    winners.push_back(pool->winner(series).value().trial);

  Toolchain compiler(Ocloc::find(), Cache::fromEnvironment());
  std::vector<double> before, after;
  std::mt19937_64 random(1);
  for (int pair = 0; pair < kPairs;) {
    std::ranges::shuffle(winners, random);
    const Series &first = winners.front().series;
    Problem problem = untunedShape(first.problem, random);
    if (!pool->seriesOf(problem).empty())
      continue;
    ++pair;
    TemporaryFolder folder;
    auto tuned = Database::openToWrite(folder / "tuned.db");
    size_t room = 1 + random() % kMostTuned;
    for (const Trial &winner : winners)
      if (room > 0 && kindOf(winner.series.problem) == kindOf(problem))
        room -= tuned->add(winner);

    auto kernel =
        bindKernel(problem, findTarget(random() % 4 ? first.target : "b60"));
    Answer answer = Lookup({folder / "tuned.db"}).find(*kernel);
    if (answer.source != Answer::Nearest)
      continue;
    Point fallback = defaultConfig(*kernel);
    before.push_back(kernel->estimate(answer.point).timeUs /
                     kernel->estimate(fallback).timeUs);
    if (!compiler.ocloc)
      continue;
    auto compiled = [&](const Point &point) {
      Cache cache = Cache::fromEnvironment();
      return kernel
          ->estimate(point, Counter().describe(
                                {*kernel, compiler.compile(*kernel, point),
                                 compiler.ocloc},
                                cache))
          .timeUs;
    };
    after.push_back(compiled(answer.point) / compiled(fallback));
  }

  fmt::print("{} of {} answers are `nearest`, and the others the default.\n"
             "Their estimated time over the default's:\n",
             before.size(), kPairs);
  if (!before.empty())
    print("  before compiling", before);
  if (!after.empty())
    print("  from Intel's machine code", after);
} catch (const std::exception &error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
