// Compares the tables in a database with a kernel of fixed sizes for each size,
// on the model and from their machine code. Usage: bench-ranges DATABASE
// [CONFIGS], where the best of CONFIGS (3) configs stands for each size. With
// 0, nothing is compiled, and the model's best of all configs does.
#include "space/Ranges.h"
#include "codegen/compiler/Toolchain.h"
#include "db/storage/Database.h"
#include "measure/model/Counter.h"
#include "space/Explain.h"
#include "space/Family.h"

#include <fmt/format.h>
#include <set>

using namespace xetune;

static size_t configsForEach = 3;

static std::optional<BinaryInfo> machineCode(const Kernel &kernel,
                                             const Point &point) {
  static Toolchain toolchain(Ocloc::find(), Cache::fromEnvironment());
  if (!toolchain.ocloc)
    throw InputError("this needs a recent ocloc");
  if (configsForEach == 0)
    return std::nullopt;
  static Cache cache = Cache::fromEnvironment();
  return Counter().describe(
      {kernel, toolchain.compile(kernel, point), toolchain.ocloc}, cache);
}

static double bestAlone(const Kernel &kernel) {
  double best = INFINITY;
  Space space = buildSpace(kernel).space;
  for (const Ranked &each : bestOfBlocks(space, modelCost(kernel),
                                         std::max<size_t>(configsForEach, 1)))
    best = std::min(
        best,
        kernel.estimate(each.point, machineCode(kernel, each.point)).timeUs);
  return best;
}

/// Half are uniform, and half uniform in their logarithm.
static std::set<int64_t> unseenSizes(const Dispatch &dispatch) {
  std::mt19937_64 random(0);
  auto low = double(dispatch.table.front().from);
  auto high = double(dispatch.table.back().to);
  std::set<int64_t> sizes;
  while (sizes.size() < 50) {
    double share = std::uniform_real_distribution()(random);
    auto size =
        std::llround(sizes.size() % 2 ? std::lerp(low, high, share)
                                      : low * std::pow(high / low, share));
    if (!dispatch.timesUs.contains(size))
      sizes.insert(size);
  }
  return sizes;
}

static void compareTimes(const Dispatch &dispatch, const Target &target) {
  double logs = 0;
  std::pair<double, int64_t> worst;
  std::set<int64_t> sizes = unseenSizes(dispatch);
  for (int64_t size : sizes) {
    auto kernel = bindKernel(pinnedAt(dispatch.series.problem, size), target);
    Point point = kernel->toPoint(entryFor(dispatch.table, size).config);
    double slowdown =
        kernel->estimate(point, machineCode(*kernel, point)).timeUs /
        bestAlone(*bindKernel(withFixedSizes(kernel->problem), target));
    logs += std::log(slowdown);
    worst = std::max(worst, {slowdown, size});
  }
  fmt::print("  {} kernels take {:.3f} times as long in the geometric mean, "
             "and {:.3f} at worst ({})\n",
             configsOf(dispatch.table).size(),
             std::exp(logs / double(sizes.size())), worst.first, worst.second);
}

static void compareCounts(const Dispatch &dispatch, const Target &target) {
  double worst = 0;
  int64_t spilled = 0;
  for (const Config &config : configsOf(dispatch.table)) {
    int64_t size =
        std::ranges::find(dispatch.table, config, &DispatchEntry::config)->to;
    auto kernel = bindKernel(pinnedAt(dispatch.series.problem, size), target);
    Point point = kernel->toPoint(config);
    BinaryInfo dynamic = *machineCode(*kernel, point);
    BinaryInfo fixed = *machineCode(
        *bindKernel(withFixedSizes(kernel->problem), target), point);
    worst = std::max(worst, double(dynamic.total().instructions) /
                                double(fixed.total().instructions));
    spilled += dynamic.spillBytes;
  }
  fmt::print("  they run at most {:.3f} times the instructions; {} "
             "bytes spilled\n",
             worst, spilled);
}

int main(int argc, char **argv) {
  if (argc > 2)
    configsForEach = std::stoul(argv[2]);
  for (const Dispatch &dispatch :
       Database::openToWrite(argc > 1 ? argv[1] : "xetune.db")->tables()) {
    const Target &target = findTarget(dispatch.series.target);
    fmt::print("{}\n", describe(dispatch.series.problem));
    compareTimes(dispatch, target);
    if (configsForEach > 0)
      compareCounts(dispatch, target);
  }
}
