#include "tuner/history/Winners.h"

#include <algorithm>

namespace xetune {
namespace {

/// The best is first.
enum class Fit { Shipped, Own, SameKind, Estimated, Unrelated };

} // namespace

static Fit fitOf(const DeviceId &tunedOn, const DeviceId &device) {
  if (device.kind == DeviceId::Model && tunedOn.kind == DeviceId::Gpu)
    return Fit::Shipped;
  if (tunedOn == device)
    return Fit::Own;
  if (tunedOn.kind == device.kind)
    return Fit::SameKind;
  if (device.kind == DeviceId::Gpu && tunedOn.kind == DeviceId::Model)
    return Fit::Estimated;
  return Fit::Unrelated;
}

std::vector<StoredWinner>
winnersFor(const std::vector<StoredWinner> &stored,
           const std::function<DeviceId(const Series &)> &deviceFor) {
  std::map<Series, std::pair<Fit, const StoredWinner *>> best;
  bool anyRelated = false;
  for (const StoredWinner &winner : stored) {
    Series timed = winner.series;
    timed.device = deviceFor(winner.series);
    Fit fit = fitOf(winner.series.device, timed.device);
    anyRelated = anyRelated || fit != Fit::Unrelated;
    if (!best.contains(timed) || fit < best[timed].first)
      best[timed] = {fit, &winner};
  }
  std::vector<StoredWinner> chosen;
  for (const auto &[series, choice] : best)
    if (choice.first != Fit::Unrelated || !anyRelated)
      chosen.push_back({series, choice.second->config});
  return chosen;
}

} // namespace xetune
