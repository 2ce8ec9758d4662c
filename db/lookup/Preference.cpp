#include "db/lookup/Preference.h"

#include <algorithm>
#include <array>

namespace xetune {

static bool answers(const DeviceId &device, const Query &query) {
  if (query.device && !query.device->isTarget())
    return device == *query.device;
  if (device.isTarget())
    return !query.device || device.identity == query.device->identity;
  return device.isEstimate();
}

std::optional<int> preference(const DeviceId &device, CacheMode cache,
                              const Query &query) {
  if (!answers(device, query))
    return std::nullopt;
  return (device.isEstimate() ? 2 : 0) + (cache != query.cache);
}

bool isStale(const Tools &tools) {
  return std::ranges::any_of(std::array{"lowering", "llvm"}, [&](auto tool) {
    auto found = tools.find(tool);
    return found == tools.end() || found->second != builtInTools().at(tool);
  });
}

/// Only the name of a series' target is stored, so a target file's results
/// serve that target alone.
static bool isSibling(const std::string &name, const Target &target) {
  auto found = std::ranges::find(builtInTargets(), name, &Target::name);
  return found != builtInTargets().end() &&
         found->architecture.name == target.architecture.name;
}

std::optional<double> penalty(const Series &series, const Target &target,
                              const Query &query) {
  constexpr double kSibling = 0.5, kEachPreference = 0.125;
  bool sameTarget = series.target == target.name;
  if (series.compiler != target.compiler.name ||
      (!sameTarget && !isSibling(series.target, target)))
    return std::nullopt;
  bool sameGpu = sameTarget && answers(series.device, query);
  Query wider = query;
  if (query.device && query.device->isTarget())
    wider.device.reset();
  std::optional<int> place = preference(series.device, series.cache, wider);
  if (!place)
    return std::nullopt;
  return (sameGpu ? 0 : kSibling) + kEachPreference * *place;
}

} // namespace xetune
