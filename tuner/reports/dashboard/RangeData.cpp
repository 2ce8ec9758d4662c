#include "tuner/reports/dashboard/RangeData.h"

#include "space/Explain.h"
#include "space/Family.h"
#include "space/Ranges.h"
#include "tuner/reports/Evidence.h"
#include "tuner/reports/dashboard/KernelData.h"

#include <bit>

namespace xetune {

/// Both ends of each interval, and unless the kernel is slow to bind, eight
/// round sizes in each doubling.
static std::set<int64_t> sizesToPredict(const Dispatch &dispatch) {
  bool isCoarse = findFamily(dispatch.series.problem.kernel).hasUsersRules;
  std::set<int64_t> sizes;
  for (const auto &[from, to, config] : dispatch.table)
    sizes.insert({from, to});
  for (uint64_t size = 1; !isCoarse && int64_t(size) < *sizes.rbegin();
       size += std::max<uint64_t>(1, std::bit_floor(size) / 8))
    if (int64_t(size) > *sizes.begin())
      sizes.insert(int64_t(size));
  return sizes;
}

/// The cost model is of the target GPU, so it says nothing of another device.
static Json predictions(const Dispatch &dispatch, const Kernel &kernel,
                        const std::unique_ptr<Database> &database) {
  const Series &series = dispatch.series;
  Json all = Json::array();
  if (dispatch.recorded.empty() || !series.device.speaksForTarget() ||
      kernel.target.name != series.target ||
      !std::ranges::all_of(dispatch.table, [&](const DispatchEntry &entry) {
        return kernel.legalPoint(entry.config).has_value();
      }))
    return all;
  Answer answer{.source = Answer::Measured,
                .trial = Winner{.series = series},
                .dispatch = dispatch.table,
                .timesUs = dispatch.timesUs};
  for (DispatchEntry &entry : answer.dispatch)
    entry.config = kernel.toConfig(*kernel.legalPoint(entry.config));
  Evidence evidence(kernel, answer, {&database, 1});
  for (int64_t size : sizesToPredict(dispatch)) {
    auto at = bindKernel(pinnedAt(kernel.problem, size), kernel.target);
    Point point = kernel.toPoint(entryFor(answer.dispatch, size).config);
    if (const Trial *trial = evidence.nearest(*at, point))
      all.push_back({size, timeData(timeAfter(*trial, *at, point))});
  }
  return all;
}

Json rangeData(const Dispatch &dispatch,
               const std::unique_ptr<Database> &database) {
  std::unique_ptr<Kernel> kernel = tryBind(dispatch.series);
  std::vector<Config> configs = configsOf(dispatch.table);
  Json data = {{"predicted", kernel ? predictions(dispatch, *kernel, database)
                                    : Json::array()}};
  for (const auto &[from, to, config] : dispatch.table)
    data["table"].push_back(
        {{"from", from},
         {"to", to},
         {"kernel", std::ranges::find(configs, config) - configs.begin()}});
  for (const Config &config : configs) {
    std::optional<Point> point =
        kernel ? kernel->legalPoint(config) : std::nullopt;
    data["kernels"].push_back(
        {{"config", config},
         {"tiles", point ? summaryOf(*kernel, *point) : ""},
         {"layout", point ? layoutData(*kernel, config) : Json()}});
  }
  return data;
}

} // namespace xetune
